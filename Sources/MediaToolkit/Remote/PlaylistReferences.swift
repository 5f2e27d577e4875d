import MediaPrimitives
import Synchronization
import SystemSupport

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
