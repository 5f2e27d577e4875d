import FFmpegCore
import FoundationEssentials
import Glibc
import SystemSupport

extension MediaAsset {
    /// Stands for the input in a key that has no id, and changes whenever the input does.
    func fingerprint(for kind: CacheEntry.Kind, interrupt: Interrupt) throws -> [String] {
        let file = try file(interrupt)
        // A playlist can stay the same while its segments change.
        if file.format.isPlaylist {
            return ["packets", try file.packetDigest(ofOpeningOnly: kind == .placeholder, interrupt: interrupt)]
        }
        if let version = file.source.origin?.version { return ["url", url.absoluteString, version] }
        var hash = SHA256()
        try hash.update(reading: file.source, interrupt: interrupt)
        return ["content", hash.hexDigest]
    }

    /// Stays the same until a local file is written to or replaced, and so spares hashing it again.
    ///
    /// Nil for a file that changed a moment ago, because a second change might get the same timestamp.
    func settledStamp(_ interrupt: Interrupt) throws -> String? {
        let file = try file(interrupt)
        var status = stat()
        guard !isRemote, !file.format.isPlaylist, FilePath(url).withCString({ stat($0, &status) }) == 0,
            FilePath(url).status?.identity == file.source.identity, status.st_size == file.source.length,
            status.st_ctim.tv_sec < time(nil) - 2
        else { return nil }
        let times = [status.st_mtim, status.st_ctim].map { "\($0.tv_sec).\($0.tv_nsec)" }
        return "\(status.st_dev) \(status.st_ino) \(status.st_size) \(times)"
    }

    /// What `cache list` shows for an entry that has no id.
    var cacheLabel: String {
        isRemote ? WebAddress(url.absoluteString)?.label ?? "" : FilePath(url).name.text.printable
    }
}

extension MediaFile {
    /// A demuxer for the picture and the sound that goes with it.
    func openPlaybackDemuxer(_ interrupt: Interrupt) throws -> Demuxer {
        try openDemuxer(
            selecting: Set((audioStreams + [videoStream].compactMap(\.self)).map(\.index)), interrupt: interrupt)
    }

    /// The opening is all that the first frame can depend on: up to the most frames that can overtake a keyframe.
    fileprivate func packetDigest(ofOpeningOnly: Bool, interrupt: Interrupt) throws -> String {
        var (hash, framesSinceKey) = (SHA256(), 0)
        let demuxer = try openPlaybackDemuxer(interrupt)
        while !ofOpeningOnly || framesSinceKey <= 16, let packet = try demuxer.read() {
            if packet.stream == videoStream?.index, packet.isKey || framesSinceKey > 0 { framesSinceKey += 1 }
            let fields = [Int64(packet.stream), packet.pts ?? .min, packet.dts ?? .min, Int64(packet.bytes.count)]
            fields.withUnsafeBytes { hash.update($0) }
            hash.update(packet.bytes)
        }
        return hash.hexDigest
    }
}

extension MediaCache {
    /// The key of what `recipe` makes of an asset. With an id, the asset is not opened.
    func key(_ kind: CacheEntry.Kind, for asset: MediaAsset, id: String?, recipe: String, interrupt: Interrupt) throws
        -> (key: CacheKey, alias: String?)
    {
        if id?.isEmpty == true { throw MediaError(.usage, "A cache id cannot be empty. Give one, or none at all.") }
        let options = [recipe, asset.options.videoTrackID.map(String.init) ?? ""]
        if let id { return (CacheKey(kind, ["id", id] + options), nil) }

        try files.prepare()
        let stamp = try asset.settledStamp(interrupt)
        let alias = stamp.map { CacheKey(kind, ["file", $0] + options).digest }
        if let alias, let row = try withIndex(interrupt, { try $0.rows("WHERE alias = ?", [.text(alias)]).first }) {
            return (row.key, alias)
        }
        let key = CacheKey(kind, try asset.fingerprint(for: kind, interrupt: interrupt) + options)
        return (key, try asset.settledStamp(interrupt) == stamp ? alias : nil)
    }
}
