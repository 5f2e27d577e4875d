import FFmpegCore
import Synchronization
import SystemSupport

/// An HLS playlist on a web server, as FFmpeg sees it: with a numbered stand-in for each URL.
///
/// So no signature reaches FFmpeg's log, references resolve against the playlist's place after redirects, and
/// whatever a playlist names, only `http` and `https` URLs are ever opened.
final class RemotePlaylist: ByteSource {
    let name: String
    let references: PlaylistReferences
    private let text: [UInt8]

    init(name: String, text: [UInt8], references: PlaylistReferences) {
        (self.name, self.text, self.references) = (name, text, references)
    }

    /// The source's text with stand-ins; nil if it is no playlist.
    static func text(of source: RemoteSource, references: PlaylistReferences, interrupt: Interrupt) throws -> [UInt8]? {
        guard let lines = try source.playlistLines(interrupt) else { return nil }
        let base = source.file.location
        let standIn = { (written: Substring) in references.standIn(for: WebAddress(String(written), relativeTo: base)) }
        return lines.filter { !$0.isEmpty }.flatMap { line -> [UInt8] in
            guard line.hasPrefix("#") else { return Array(standIn(line).utf8) + [0x0A] }
            // FFmpeg logs the lines that it skips, and comments and these tags may hold signed URLs.
            let skipped = ["#EXT-X-DATERANGE", "#EXT-X-DEFINE", "#EXT-X-SESSION-DATA", "#EXT-X-CONTENT-STEERING"]
            guard line.hasPrefix("#EXT"), !skipped.contains(where: line.hasPrefix) else { return [] }
            return Array((replacingURIs(in: line, with: standIn) + "\n").utf8)
        }
    }

    /// The tag with the value of each `URI` attribute replaced. FFmpeg also takes values that are not quoted.
    private static func replacingURIs(in tag: Substring, with standIn: (Substring) -> String) -> String {
        guard let colon = tag.firstIndex(of: ":") else { return String(tag) }
        var isQuoted = false
        let attributes = tag[colon...].dropFirst().split(omittingEmptySubsequences: false) { character in
            if character == "\"" { isQuoted.toggle() }
            return character == "," && !isQuoted
        }
        let replaced = attributes.map { attribute in
            guard attribute.trimmed.hasPrefix("URI=") else { return String(attribute) }
            return "URI=\"\(standIn(attribute.trimmed.dropFirst(4).trimmingPrefix("\"").prefix { $0 != "\"" }))\""
        }
        return tag[...colon] + replaced.joined(separator: ",")
    }

    var length: Int64 { Int64(text.count) }
    var identity: FileStatus.Identity? { nil }
    var playlistAddress: String? { PlaylistReferences.folder + "playlist.m3u8" }

    func read(into buffer: UnsafeMutableRawBufferPointer, at offset: Int64, interrupt: Interrupt) -> Int {
        let part = text.dropFirst(Int(offset)).prefix(buffer.count)
        buffer.copyBytes(from: part)
        return part.count
    }

    func openReference(_ address: String, interrupt: Interrupt) throws -> any ByteSource {
        try references.open(address, for: name, interrupt: interrupt)
    }
}
