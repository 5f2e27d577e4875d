import Foundation

/// What a finished process left.
package struct ProcessResult: Sendable {
    package let exitCode: Int32
    package let output: Data
    package let errors: String

    package var text: String { String(decoding: output, as: UTF8.self) }
    /// Standard output as a JSON object; empty if it is none.
    package var json: [String: Any] { (try? JSONSerialization.jsonObject(with: output)) as? [String: Any] ?? [:] }
    package var errorCode: String? { (json["error"] as? [String: Any])?["code"] as? String }
}

package struct TestFailure: Error, CustomStringConvertible {
    package let description: String

    package init(_ description: String) { self.description = description }
}

package enum Project {
    package static let root = URL(filePath: #filePath).deletingLastPathComponent().appending(path: "../..").standardized
    /// The tool that was built beside the running tests.
    package static let tool = URL(filePath: "/proc/self/exe").resolvingSymlinksInPath()
        .deletingLastPathComponent().appending(path: "mediatool")

    package static func media(_ name: String) -> URL { root.appending(path: "TestMedia/\(name)") }
}

/// Runs a program to its end. A signal shows as 128 plus its number, as in a shell.
package func run(_ command: [String], in folder: URL? = nil, environment: [String: String] = [:]) throws
    -> ProcessResult
{
    // Files, unlike pipes, cannot fill up or be held open by another test's child.
    let logs = try Scratch()
    let script = #"out=$1 err=$2; cd "$3" || exit; shift 3; "$@" <"/dev/null" >"$out" 2>"$err""#
    let words =
        ["sh", "-c", script, "sh", logs["out"].path, logs["err"].path, folder?.path ?? "."]
        + ["env"] + environment.map { "\($0)=\($1)" } + command
    let arguments = words.map { strdup($0) }
    defer { for argument in arguments { free(argument) } }

    // Worker threads block signals, and a child would inherit that.
    var (attributes, none) = (posix_spawnattr_t(), sigset_t())
    posix_spawnattr_init(&attributes)
    defer { posix_spawnattr_destroy(&attributes) }
    sigemptyset(&none)
    posix_spawnattr_setsigmask(&attributes, &none)
    posix_spawnattr_setflags(&attributes, Int16(POSIX_SPAWN_SETSIGMASK))
    var (child, status) = (pid_t(), Int32())
    guard posix_spawn(&child, "/bin/sh", nil, &attributes, arguments + [nil], environ) == 0 else {
        throw TestFailure("Cannot start \(command)")
    }
    while waitpid(child, &status, 0) < 0, errno == EINTR {}
    return try withExtendedLifetime(logs) {
        ProcessResult(
            exitCode: status & 0x7F == 0 ? status >> 8 : 128 + status & 0x7F, output: try Data(contentsOf: logs["out"]),
            errors: String(decoding: try Data(contentsOf: logs["err"]), as: UTF8.self))
    }
}

/// Runs ffmpeg, which must succeed, and gives its standard output.
@discardableResult package func ffmpeg(_ arguments: [String]) throws -> Data {
    let result = try run(["ffmpeg", "-v", "error", "-nostdin", "-y"] + arguments)
    guard result.exitCode == 0 else { throw TestFailure("ffmpeg \(arguments.suffix(12)): \(result.errors)") }
    return result.output
}

/// One field of each section that ffprobe lists, such as `frame=pts_time`, for the chosen streams.
package func ffprobe(_ entry: String, of file: URL, streams: String? = nil, options: [String] = []) throws -> [String] {
    let selection = streams.map { ["-select_streams", $0] } ?? []
    let result = try run(
        ["ffprobe", "-v", "error", "-of", "default=nw=1:nk=1", "-show_entries", entry] + selection + options + [
            file.path
        ])
    guard result.exitCode == 0 else { throw TestFailure("ffprobe \(file.path): \(result.errors)") }
    return result.text.split(separator: "\n").map(String.init)
}

extension String {
    /// The words of a command line that needs no quoting.
    package var words: [String] { split(separator: " ").map(String.init) }
}
