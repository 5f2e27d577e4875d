import MediaPrimitives
import SystemSupport

/// An HLS playlist, checked and then served to FFmpeg from memory.
///
/// A live playlist is closed where it stands, so that no job waits for segments that may never come.
final class Playlist: ByteSource {
    private static let byteLimit = 32 << 20
    private let origin: any ByteSource
    private let text: [UInt8]
    let hasDiscontinuities: Bool

    /// Nil if the source is no playlist.
    init?(reading source: any ByteSource, interrupt: Interrupt) throws {
        let head = try source.bytes(at: 0, count: 10, interrupt: interrupt)
        guard head.trimmingPrefix([0xEF, 0xBB, 0xBF]).starts(with: "#EXTM3U".utf8) else { return nil }
        guard source.length <= Self.byteLimit else {
            throw MediaError(.limitExceeded, "The playlist \(source.name) is over 32 MiB. Split it.")
        }
        var lines = String(textFile: try source.bytes(at: 0, count: Self.byteLimit, interrupt: interrupt))
            .split(whereSeparator: \.isNewline).map(\.trimmed)
        if lines.contains(where: { $0.hasPrefix("#EXT-X-KEY:") && !$0.contains("METHOD=NONE") }) {
            throw MediaError(protected: source.name)
        }
        if lines.contains(where: { $0.hasPrefix("#EXTINF") }), !lines.contains("#EXT-X-ENDLIST") {
            lines.append("#EXT-X-ENDLIST")
        }
        origin = source
        hasDiscontinuities = lines.contains("#EXT-X-DISCONTINUITY")
        text = Array((lines.joined(separator: "\n") + "\n").utf8)
    }

    var name: String { origin.name }
    var length: Int64 { Int64(text.count) }
    var identity: FileStatus.Identity? { origin.identity }
    var playlistAddress: String? { origin.playlistAddress }

    func read(into buffer: UnsafeMutableRawBufferPointer, at offset: Int64, interrupt: Interrupt) -> Int {
        let part = text.dropFirst(Int(offset)).prefix(buffer.count)
        buffer.copyBytes(from: part)
        return part.count
    }

    func openReference(_ address: String, interrupt: Interrupt) throws -> any ByteSource {
        try origin.openReference(address, interrupt: interrupt)
    }
}

extension MediaError {
    package init(protected name: String) {
        self.init(.protectedContent, "The content of \(name) is encrypted. Use a copy without protection.")
    }
}
