import MediaPrimitives
import SystemSupport

/// An HLS playlist, checked and then served to FFmpeg from memory.
///
/// A live playlist is closed where it stands, so that no job waits for segments that may never come.
final class Playlist: ByteSource {
    private let origin: any ByteSource
    private let text: [UInt8]
    let hasDiscontinuities: Bool

    /// Nil if the source is no playlist.
    init?(reading source: any ByteSource, interrupt: Interrupt) throws {
        guard var lines = try source.playlistLines(interrupt) else { return nil }
        if lines.contains(where: { $0.hasPrefix("#EXT-X-KEY:") && !$0.contains("METHOD=NONE") }) {
            throw MediaError(protected: source.name)
        }
        if Set(lines.filter { $0.hasPrefix("#EXT-X-MAP:") }).count > 1 {
            throw MediaError(
                .unsupportedCodec,
                "The playlist \(source.name) joins separate MP4 streams, which is not supported. Pass its parts one by one."
            )
        }
        if lines.contains(where: { $0.hasPrefix("#EXTINF") }), !lines.contains("#EXT-X-ENDLIST") {
            lines.append("#EXT-X-ENDLIST")
        }
        origin = source
        hasDiscontinuities = lines.contains("#EXT-X-DISCONTINUITY")
        text = Array((lines.joined(separator: "\n") + "\n").utf8)
    }

    /// FFmpeg passes over a segment that is empty or cut short, which would shift or freeze the picture.
    static func checkIsWhole(segment: any ByteSource, interrupt: Interrupt) throws {
        let head = try segment.bytes(at: 0, count: 189, interrupt: interrupt)
        var isWhole = !head.isEmpty && (head[0] != 0x47 || head.last != 0x47 || segment.length % 188 == 0)
        var offset: Int64 = 0
        for _ in 0..<8 where isWhole && offset < segment.length {
            let box = try segment.bytes(at: offset, count: 8, interrupt: interrupt)
            let size = box.prefix(4).reduce(Int64(0)) { $0 << 8 | Int64($1) }
            guard size >= 8,
                ["styp", "sidx", "moof", "mdat"].contains(String(decoding: box.dropFirst(4), as: UTF8.self))
            else { break }
            offset += size
            isWhole = offset <= segment.length
        }
        if !isWhole {
            throw MediaError(.damagedInput, "The playlist's segment \(segment.name) is cut short. Restore it.")
        }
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

extension ByteSource {
    /// The trimmed lines of an HLS playlist; nil if the source is none.
    package func playlistLines(_ interrupt: Interrupt) throws -> [Substring]? {
        let byteLimit = 32 << 20
        guard try bytes(at: 0, count: 10, interrupt: interrupt).startsLikePlaylist else { return nil }
        guard length <= byteLimit else {
            throw MediaError(.limitExceeded, "The playlist \(name) is over 32 MiB. Split it.")
        }
        return String(textFile: try bytes(at: 0, count: byteLimit, interrupt: interrupt))
            .split(whereSeparator: \.isNewline).map(\.trimmed)
    }
}

extension Collection<UInt8> {
    package var startsLikePlaylist: Bool { trimmingPrefix([0xEF, 0xBB, 0xBF]).starts(with: "#EXTM3U".utf8) }
}
