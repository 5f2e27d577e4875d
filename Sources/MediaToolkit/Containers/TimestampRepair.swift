import FFmpegCore
import SystemSupport

/// Joins the pieces of a broadcast-style stream whose clock jumps, so that its time runs on as a player's does.
package struct TimestampRepair: Sendable {
    /// What was added to the picture's timestamps in each later piece. Sound reuses them, and so stays in step.
    private var offsets: [MediaTime] = []
    private var tracks: [Int: (offset: Int64, expected: Int64, last: Int64)] = [:]

    /// Nil if the clock seems steady. Otherwise the whole file is read once, to find every jump.
    static func ifNeeded(for stream: StreamInfo, in file: MediaFile, interrupt: Interrupt) throws -> TimestampRepair? {
        guard file.format.mayJump,
            try file.announcesDiscontinuities || seemsToJump(stream, in: file, interrupt: interrupt)
        else { return nil }
        let demuxer = try file.openDemuxer(selecting: [stream.index], interrupt: interrupt)
        var repair = TimestampRepair()
        while let packet = try demuxer.read() { repair.apply(to: packet, of: stream) }
        repair.tracks = [:]
        return repair.offsets.isEmpty ? nil : repair
    }

    /// Takes the packets of a stream in order, from its start.
    package mutating func apply(to packet: Packet, of stream: StreamInfo) {
        var offset = tracks[stream.index]?.offset ?? 0
        if let dts = packet.dts ?? packet.pts {
            var step = packet.duration
            if let track = tracks[stream.index] {
                let gap = stream.time(ofTick: dts + offset - track.last).seconds
                if gap < (stream.kind == .video ? 0 : -0.25) || gap > 10 {
                    offset = self.offset(nearest: track.expected - dts, for: stream)
                } else if step == 0 {
                    step = dts + offset - track.last
                }
            }
            tracks[stream.index] = (offset, min(dts + offset + step, 1 << 59), dts + offset)
        }
        (packet.pts, packet.dts) = (packet.pts.map { $0 + offset }, packet.dts.map { $0 + offset })
    }

    private mutating func offset(nearest seamless: Int64, for stream: StreamInfo) -> Int64 {
        if stream.kind == .video {
            if offsets.count < 100_000 { offsets.append(stream.time(ofTick: seamless)) }
            return seamless
        }
        let known = offsets.lazy.map { $0.count(of: stream.timeBase, rounding: .nearest) }
        let nearest = known.min {
            $0.saturatingSubtracting(seamless).magnitude < $1.saturatingSubtracting(seamless).magnitude
        }
        return nearest.flatMap { abs(stream.time(ofTick: $0.saturatingSubtracting(seamless)).seconds) < 2 ? $0 : nil }
            ?? seamless
    }

    /// Samples the clock along the file: it must rise throughout, and nowhere far faster than elsewhere.
    private static func seemsToJump(_ stream: StreamInfo, in file: MediaFile, interrupt: Interrupt) throws -> Bool {
        guard !file.format.isPlaylist else { return false }
        let length = file.source.length
        let isLocal = file.source.identity != nil
        if isLocal, length < 4 << 20 { return true }
        let demuxer = try file.openDemuxer(selecting: [stream.index], interrupt: interrupt)
        let pieces: Int64 = isLocal ? 32 : 6
        var clock: [Double] = []
        for piece in 0...pieces {
            guard try demuxer.seek(toByte: max(0, length - 200_000) / pieces * piece) else { return true }
            for _ in 0..<30 {
                guard let packet = try demuxer.read() else { break }
                guard let dts = packet.dts else { continue }
                clock.append(stream.time(ofTick: dts).seconds)
                break
            }
        }
        let steps = zip(clock, clock.dropFirst()).map { $1 - $0 }.sorted()
        guard let least = steps.first, let most = steps.last else { return false }
        return least < 0 || most > 10 + 10 * steps[steps.count / 2]
    }
}
