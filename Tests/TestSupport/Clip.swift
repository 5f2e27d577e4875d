import Foundation
import Synchronization

/// A recipe for a video whose frames show their own numbers (see `Scripts/stamp-filter`). It is encoded on demand.
package struct Clip: Sendable, CustomStringConvertible {
    package static let toBT709 = "scale=out_color_matrix=bt709:out_range=tv,format=yuv420p"
    package static let bt709Tags = "-colorspace bt709 -color_primaries bt709 -color_trc bt709"
    package static let x264 = "-c:v libx264 -preset fast -crf 20 -g 30 -sc_threshold 0"
    package static let x265 = "-c:v libx265 -preset ultrafast -crf 22 -x265-params log-level=none:keyint=30:bframes=4"

    /// The extension picks the container.
    package let name: String
    package let frames: Int
    package let rate: String
    private let arguments: [String]
    private let hasSound: Bool

    private static let folder = Project.tool.deletingLastPathComponent().appending(path: "test-clips")
    private static let encoding = Mutex(())

    package init(
        _ name: String, _ options: String = x264, filters: String = toBT709, tags: String = bt709Tags,
        frames: Int = 120,
        rate: String = "30", hasSound: Bool = false
    ) {
        (self.name, self.frames, self.rate, self.hasSound) = (name, frames, rate, hasSound)
        arguments = ["-filter:v:0", filters] + tags.words + options.words
    }

    package var description: String { name }

    /// The file, which is shared between tests and runs: copy it before changing it.
    package func url() throws -> URL {
        let recipe = "\(arguments) \(frames) \(rate) \(hasSound)"
        let digest = recipe.utf8.reduce(UInt64(5381)) { $0 &* 33 ^ UInt64($1) }
        let file = Self.folder.appending(path: "\(String(digest, radix: 36))-\(name)")
        try Self.encoding.withLock { _ in
            guard !FileManager.default.fileExists(atPath: file.path) else { return }
            try FileManager.default.createDirectory(at: Self.folder, withIntermediateDirectories: true)
            let graph = try run([Project.root.appending(path: "Scripts/stamp-filter").path, "\(frames)", rate]).text
            let sound = hasSound ? ["-f", "lavfi", "-i", "aevalsrc='0.3*sin(2*PI*330*t)':s=48000:d=\(seconds)"] : []
            let draft = Self.folder.appending(path: "draft-\(name)")
            try ffmpeg(
                ["-f", "lavfi", "-i", graph.trimmingCharacters(in: .newlines)] + sound + arguments + [draft.path])
            try FileManager.default.moveItem(at: draft, to: file)
        }
        return file
    }

    /// The MP4 with the (a, b, c, d) of its track's display matrix replaced, as a phone sets it.
    package func bytes(displayMatrix matrix: [Int32]) throws -> [UInt8] {
        var bytes = try Array(Data(contentsOf: url()))
        guard let header = bytes.ranges(of: Array("tkhd".utf8)).last else { throw TestFailure("\(name) is no MP4") }
        for (cell, value) in zip([0, 1, 3, 4], matrix) {
            let start = header.upperBound + 40 + 4 * cell
            withUnsafeBytes(of: (value << 16).bigEndian) { bytes.replaceSubrange(start..<start + 4, with: $0) }
        }
        return bytes
    }

    /// The length of the source frames.
    package var seconds: Double {
        let parts = rate.split(separator: "/").compactMap { Double($0) } + [1]
        return Double(frames) / parts[0] * parts[1]
    }
}
