import Foundation

/// A program that runs in the background, and ends with the last reference to it or with the test process.
package final class Daemon: Sendable {
    private let lifeline = Pipe()

    /// `script` is one shell command, which runs in the folder. Its errors go to the file `errors` there.
    package init(_ script: String, in folder: Scratch) throws {
        let process = Process()
        _ = fcntl(lifeline.fileHandleForWriting.fileDescriptor, F_SETFD, FD_CLOEXEC)
        process.executableURL = URL(filePath: "/bin/sh")
        process.arguments = [
            "-c", "PATH=$PATH:/usr/sbin; cd \"$1\"; \(script) >/dev/null 2>errors & read -r _; kill -9 $! 2>/dev/null",
            "sh", folder.url.path,
        ]
        process.standardInput = lifeline
        try process.run()
    }

    deinit { stop() }

    package func stop() { try? lifeline.fileHandleForWriting.close() }
}

/// A port of loopback that was free a moment ago.
package func freePort() throws -> Int { try Listener().port }

/// Blocks until the condition holds, for a minute at most.
package func waitUntil(_ what: String, _ condition: () throws -> Bool) throws {
    let deadline = ContinuousClock.now + .seconds(60)
    while .now < deadline {
        if try condition() { return }
        usleep(20_000)
    }
    throw TestFailure("It never happened that \(what)")
}
