import FFmpegCore
import Synchronization
import SystemSupport

/// An HLS playlist on a web server, as FFmpeg sees it: with a numbered stand-in for each URL.
///
/// So no signature reaches FFmpeg's log, references resolve against the playlist's place after redirects, and
/// whatever a playlist names, only `http` and `https` URLs are ever opened.
final class RemotePlaylist: ByteSource {
    private static let byteLimit = 32 << 20
    let name: String
    let references: PlaylistReferences
    private let text: [UInt8]

    init(name: String, text: [UInt8], references: PlaylistReferences) {
        (self.name, self.text, self.references) = (name, text, references)
    }

    /// The source's text with stand-ins; nil if it is no playlist.
    static func text(of source: RemoteSource, references: PlaylistReferences, interrupt: Interrupt) throws -> [UInt8]? {
        let head = try source.bytes(at: 0, count: 10, interrupt: interrupt)
        guard head.trimmingPrefix([0xEF, 0xBB, 0xBF]).starts(with: "#EXTM3U".utf8) else { return nil }
        guard source.length <= byteLimit else {
            throw MediaError(.limitExceeded, "The playlist \(source.name) is over 32 MiB. Split it.")
        }
        let base = source.file.location
        let standIn = { (written: Substring) in references.standIn(for: WebAddress(String(written), relativeTo: base)) }
        let lines = String(textFile: try source.bytes(at: 0, count: byteLimit, interrupt: interrupt))
            .split(whereSeparator: \.isNewline).map(\.trimmed).filter { !$0.isEmpty }
        return lines.flatMap { line -> [UInt8] in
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

/// The URLs behind a playlist's stand-ins. Each is validated once, so that all demuxers of a job see one version.
final class PlaylistReferences: Sendable {
    static let folder = "file:/remote-playlist/"
    /// A long playlist has more segments than a process may have open files.
    private static let openLimit = 32

    private enum Target {
        case playlist([UInt8])
        case segment(RemoteFile)
    }

    private struct State {
        var standIns: [WebAddress: String] = [:]
        var targets: [String: (address: WebAddress, once: Once<Target>)] = [:]
        var open: [RemoteSource] = []
    }

    private let session: RemoteSession
    private let state = Mutex(State())

    init(session: RemoteSession) { self.session = session }

    func standIn(for address: WebAddress?) -> String {
        guard let address else { return Self.folder + "refused.ts" }
        return state.withLock { state in
            if let known = state.standIns[address] { return known }
            // FFmpeg takes a hint from the extension.
            let suffix = FilePath(address.fileName).fileExtension.filter { $0.isASCII && ($0.isLetter || $0.isNumber) }
            let standIn = "\(Self.folder)\(state.targets.count).\(suffix.isEmpty ? "ts" : suffix.prefix(8))"
            state.standIns[address] = standIn
            state.targets[standIn] = (address, Once())
            return standIn
        }
    }

    func open(_ standIn: String, for playlist: String, interrupt: Interrupt) throws -> any ByteSource {
        guard let (address, once) = state.withLock({ $0.targets[standIn] }) else {
            throw MediaError(
                .notMedia,
                "The playlist \(playlist) refers to something that is no http or https URL, which is never read. "
                    + "Serve its segments from a web server too.")
        }
        let target = try once.value(interrupt) {
            let source = try RemoteSource.open(address, in: session, interrupt: interrupt)
            if let text = try RemotePlaylist.text(of: source, references: self, interrupt: interrupt) {
                return .playlist(text)
            }
            return .segment(keepOpen(source).file)
        }
        switch target {
        case .playlist(let text): return RemotePlaylist(name: address.name, text: text, references: self)
        case .segment(let file):
            let source = state.withLock { $0.open.last { $0.file === file } }
            return keepOpen(source ?? RemoteSource(file, interrupt: interrupt))
        }
    }

    func allowEviction() {
        for source in state.withLock({ $0.open }) { source.store.allowEviction() }
    }

    private func keepOpen(_ source: RemoteSource) -> RemoteSource {
        // Closing a source writes to the cache's index, so the old list outlives the lock.
        _ = state.withLock { state in
            let old = state.open
            state.open = old.filter { $0 !== source }.suffix(Self.openLimit - 1) + [source]
            return old
        }
        return source
    }
}
