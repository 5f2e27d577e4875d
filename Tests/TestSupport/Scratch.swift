import Foundation

/// A temporary folder that goes when the last reference to it does. Keep it in a property of the suite.
package final class Scratch: Sendable {
    package let url: URL

    package init() throws {
        url = FileManager.default.temporaryDirectory.appending(path: "mediatool-test-\(UUID())")
        try FileManager.default.createDirectory(at: url, withIntermediateDirectories: true)
    }

    deinit { try? FileManager.default.removeItem(at: url) }

    package subscript(path: String) -> URL { url.appending(path: path) }

    @discardableResult package func write(_ bytes: some Sequence<UInt8>, to path: String) throws -> URL {
        try FileManager.default.createDirectory(
            at: self[path].deletingLastPathComponent(), withIntermediateDirectories: true)
        try Data(bytes).write(to: self[path])
        return self[path]
    }

    /// The names in a folder, hidden ones too, in order. Empty if there is no such folder.
    package func names(in path: String = ".") -> [String] {
        ((try? FileManager.default.contentsOfDirectory(atPath: self[path].path)) ?? []).sorted()
    }

    /// Runs the tool in this folder, with a cache of its own.
    package func mediatool(_ arguments: [String]) throws -> ProcessResult {
        try run([Project.tool.path] + arguments, in: url, environment: ["MEDIATOOL_CACHE_DIR": self["cache"].path])
    }

    /// Runs a bash script in this folder, where `$tool` is the tool and `$media` the TestMedia folder.
    package func bash(_ script: String) throws -> ProcessResult {
        let variables = [
            "tool": Project.tool.path, "media": Project.media("").path, "MEDIATOOL_CACHE_DIR": self["cache"].path,
        ]
        return try run(["bash", "-c", script], in: url, environment: variables)
    }
}
