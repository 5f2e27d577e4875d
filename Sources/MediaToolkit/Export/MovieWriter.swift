import FFmpegCore
import SystemSupport

/// Interleaves tracks into a fast-start MP4.
struct MovieWriter {
    /// Tags that describe the work, not the person, place or device.
    private static let harmlessTags: Set = [
        "title", "artist", "album", "genre", "copyright", "description", "language",
    ]

    let file: MediaFile
    let output: OutputFile
    let keepsMetadata: Bool
    let interrupt: Interrupt
    var willGrow: (Int64) throws -> Void = { _ in }

    /// Writes the video, which comes first, and the other tracks, each with the source stream that it stands for.
    /// - Returns: The length of the movie, and the source streams that it has.
    func write(_ tracks: [(source: any TrackSource, stream: StreamInfo?)], progress: (MediaTime) -> Void) throws -> (
        duration: MediaTime, videoEnd: MediaTime, streams: [Int]
    ) {
        var upcoming = try tracks.map { try $0.source.next() }
        guard upcoming[0] != nil else { throw file.lossError(at: nil) }
        // A track with nothing in the range would only confuse players.
        let kept = tracks.indices.filter { upcoming[$0] != nil }
        let described = kept.map { place in
            var track = tracks[place].source.track
            track.metadata = tags(tracks[place].stream?.metadata ?? [:])
            return track
        }
        try output.empty()
        let muxer = try Muxer(
            output: output, tracks: described, metadata: tags(file.metadata), keepsAnyTag: keepsMetadata
        ) { size in
            try interrupt.check()
            try willGrow(size)
        }

        func seconds(_ slot: Int) -> Double {
            upcoming[kept[slot]].map { Double($0.dts ?? 0) * described[slot].timeBase.seconds } ?? .infinity
        }
        var soundEnd = MediaTime.zero
        var shownEnd = Int64.min
        let reorderDelay = (upcoming[0]?.pts ?? 0) - (upcoming[0]?.dts ?? 0)
        while let slot = kept.indices.min(by: { seconds($0) < seconds($1) }), let packet = upcoming[kept[slot]] {
            try interrupt.check()
            let end = described[slot].timeBase * Int((packet.pts ?? 0) + packet.duration)
            if slot == 0 { progress(end) } else { soundEnd = max(soundEnd, end) }
            upcoming[kept[slot]] = try tracks[kept[slot]].source.next()
            if slot == 0 { shownEnd = max(shownEnd, (packet.pts ?? 0) + packet.duration) }
            if slot == 0, upcoming[0] == nil, let closing = tracks[0].source.closingTick {
                packet.extendTrack(to: closing - reorderDelay)
                if shownEnd < closing { packet.duration = max(packet.duration, closing - (packet.pts ?? 0)) }
            }
            try muxer.write(packet, track: slot)
        }
        try muxer.finish()
        let closing = tracks[0].source.closingTick ?? 0
        try endVideo(at: closing)
        let videoEnd = described[0].timeBase * Int(closing)
        return (max(soundEnd, videoEnd), videoEnd, kept.compactMap { tracks[$0].stream?.index })
    }

    private func tags(_ all: [String: String]) -> [String: String] {
        // These describe the old file, and would be false of the new one.
        let stale: Set = ["major_brand", "minor_version", "compatible_brands", "duration", "rotate"]
        var all = all
        if let language = all["language"], language.count != 3 { all["language"] = LanguageTag(language)?.threeLetters }
        return all.filter {
            keepsMetadata ? !stale.contains($0.key.lowercased()) : Self.harmlessTags.contains($0.key.lowercased())
        }
    }

    /// Sets where the video's edit list ends. The muxer would show frames that are stored only for others to refer to.
    private func endVideo(at tick: Int64) throws {
        let written = StructureReader(source: output.source, interrupt: interrupt)
        guard let list = try written.box(at: ["moov", "trak", "edts", "elst"], in: 0..<written.length) else { return }
        let fields = try written.fields(at: list.content.lowerBound, count: 48)
        let size = fields.number(at: 0, size: 1) == 1 ? 8 : 4
        let hasDelay = fields.number(at: 4, size: 4) == 2
        let offset = 8 + (hasDelay ? 2 * size + 4 : 0)
        let length = tick - (hasDelay ? fields.number(at: 8, size: size) : 0)
        guard length > 0, length < fields.number(at: offset, size: size) else { return }
        try output.write(
            Array(withUnsafeBytes(of: length.bigEndian, Array.init).suffix(size)),
            at: list.content.lowerBound + Int64(offset))
    }
}

extension Packet {
    /// Players take a track's length from its decode times, which lag behind where frames are reordered. So a long frame
    /// near the end is lost, unless the last packet makes up for it.
    fileprivate func extendTrack(to decodeEnd: Int64) {
        guard let shown = pts, let decoded = dts, decoded + duration < decodeEnd else { return }
        let delayed = max(decoded, min(shown, decodeEnd - duration))
        dts = delayed
        duration = decodeEnd - delayed
    }
}
