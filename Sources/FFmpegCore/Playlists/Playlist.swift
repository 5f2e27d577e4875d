import MediaPrimitives
import Synchronization
import SystemSupport

/// An HLS input: the playlist that was named and all that it leads to, read once for every demuxer of a job.
package final class Playlist: Sendable {
    /// What a master playlist says of a sound or a picture.
    struct Label: Sendable {
        let language: String?
        let isDefault: Bool
    }

    /// One media playlist, in its role.
    struct Entry: Sendable {
        enum Role: Sendable {
            case variant(audioGroup: String?, videoGroup: String?)
            case rendition(type: String, group: String)
        }

        let role: Role
        let media: MediaPlaylist
        var soundLabel: Label?
    }

    let entries: [Entry]
    let name: String
    private let notes: Mutex<[String]>

    /// Nil if the source is no playlist, or is not named as one.
    package init?(reading source: any ByteSource, limits: MediaLimits, interrupt: Interrupt) throws {
        guard source.mayBePlaylist, let file = try PlaylistFile(reading: source, interrupt: interrupt) else {
            return nil
        }
        name = source.name
        var reader = MasterPlaylistReader(limit: limits.maximumTracks, interrupt: interrupt)
        entries = try reader.entries(of: file)
        notes = Mutex(reader.failures.prefix(3).map { "A part of \(source.name) is passed over. \($0.message)" })
        if !isSplitAlike, let joined = entries.first(where: \.media.hasSeveralMaps) {
            throw MediaError(
                .unsupportedCodec,
                "The playlist \(joined.media.name) joins MP4 streams at other places than its siblings do. Pass it alone."
            )
        }
    }

    /// Flaws that do not stop a job.
    package var warnings: [String] { notes.withLock { $0 } }

    /// Whether any tag says that the clock starts anew.
    package var hasDiscontinuities: Bool { entries.contains { $0.media.partStarts.count > 1 } }

    /// How many parts are demuxed one after another. Playlists that disagree are each read as one.
    package var partCount: Int { isSplitAlike ? entries[0].media.partStarts.count : 1 }

    var hasGaps: Bool { entries.contains(where: \.media.hasGaps) }

    var statedDuration: MediaTime? {
        let variant = entries.first { if case .variant = $0.role { true } else { false } }
        return variant.flatMap { $0.media.seconds > 0 ? MediaTime(seconds: $0.media.seconds) : nil }
    }

    func warn(_ text: String) { notes.withLock { if !$0.contains(text) { $0.append(text) } } }

    private var isSplitAlike: Bool { Set(entries.map(\.media.partStarts.count)).count == 1 }
}

extension MediaError {
    package init(protected name: String) {
        self.init(.protectedContent, "The content of \(name) is encrypted. Use a copy without protection.")
    }
}
