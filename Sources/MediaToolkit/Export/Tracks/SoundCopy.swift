import FFmpegCore
import SystemSupport

/// Copies sound or data packets. Those before time 0 stay, as priming that the edit list hides.
final class SoundCopy: TrackSource {
    let track: OutputTrack
    private let feed: StreamFeed
    private let end: Int64
    /// How far the timestamps may stray from the count of samples before the sound must be encoded; nil to keep them.
    private let allowedDrift: Int64?
    private let keepsTimestamps: Bool
    private var opening: ArraySlice<Packet> = []
    private var counted: Int64?
    private var last = Int64.min
    /// The profile, rate and channels in the first ADTS header.
    private var adtsFormat: [UInt8]?

    init(stream: StreamInfo, file: MediaFile, range: ExportRange, allowsGaps: Bool, interrupt: Interrupt) throws {
        feed = try StreamFeed(stream: stream, file: file, range: range, interrupt: interrupt)
        let rate = stream.kind == .audio ? Int64(max(1, stream.codec.sampleRate)) : 1000
        track = OutputTrack(codec: stream.codec, timeBase: MediaTime(value: 1, timescale: rate), original: stream)
        end = range.duration.count(of: track.timeBase, rounding: .nearest)
        // Phones stamp their sound a little unevenly, which an MP4 can keep. Other containers only round.
        keepsTimestamps = file.format.isMP4 || allowsGaps
        allowedDrift = allowsGaps ? nil : rate / 100
        if file.format.isMP4, !allowsGaps { try closeOpeningGap() }
    }

    /// Android's recorder leaves a short gap after the first packet, which holds only priming and so can be moved up.
    private func closeOpeningGap() throws {
        opening = try [feed.next(), feed.next()].compactMap(\.self)[...]
        guard opening.count == 2, let first = opening[0].pts, let second = opening[1].pts else { return }
        let length = (track.timeBase * Int(aacSamples)).count(of: feed.stream.timeBase, rounding: .nearest)
        let moved = second.saturatingSubtracting(length)
        if moved > first, feed.stream.time(ofTick: moved - first).seconds < 0.1 { opening[0].pts = moved }
    }

    private var aacSamples: Int64 { Int64(track.codec.packetSamples > 0 ? track.codec.packetSamples : 1024) }

    var hasMetDamage: Bool { feed.hasMetDamage }

    func next() throws -> Packet? {
        while let packet = try opening.popFirst() ?? feed.next() {
            guard try isWholeAndUnchanged(packet) else { continue }
            let stated = feed.stream.time(ofTick: packet.duration).count(of: track.timeBase, rounding: .nearest)
            let samples =
                track.codec.name == "aac"
                ? aacSamples : min(stated, 1 << 30)
            let stamped = (packet.pts ?? packet.dts).map {
                feed.outputTime($0).count(of: track.timeBase, rounding: .nearest)
            }
            guard let tick = (stamped ?? counted).map({ min(max($0, -1 << 58), 1 << 58) }) else { continue }
            // AAC needs one packet before the first that is heard, and other codecs up to 80 ms.
            let priming =
                track.codec.name == "aac" ? samples : feed.stream.kind == .audio ? track.timeBase.timescale / 12 : 0
            if counted == nil, tick + samples + priming <= 0 { continue }
            if tick >= end { return nil }
            if let counted, let allowedDrift, abs(tick - counted) > allowedDrift {
                throw CopyObstacle(subject: .sound, reason: "it has gaps or overlaps, which are evened out")
            }
            // Timestamps that are only rounded give way to the count.
            let expected = counted ?? tick
            let isRounded = abs(tick - expected) <= track.timeBase.timescale / 1000
            let pts = max(last + 1, keepsTimestamps && !isRounded ? tick : expected)
            (packet.pts, packet.dts, last) = (pts, pts, pts)
            packet.duration = max(1, min(samples, end - pts))
            counted = (allowedDrift == nil ? pts : expected) + samples
            return packet
        }
        return nil
    }

    /// An MP4 states the format once, while ADTS and FLV can change it on the way.
    private func isWholeAndUnchanged(_ packet: Packet) throws -> Bool {
        var hasChanged = packet.newConfiguration.map { $0 != track.codec.configuration } == true && counted != nil
        let bytes = packet.bytes
        if track.codec.name == "aac", bytes.count > 6, bytes[0] == 0xFF, bytes[1] & 0xF6 == 0xF0 {
            guard Int(bytes[3] & 3) << 11 | Int(bytes[4]) << 3 | Int(bytes[5]) >> 5 <= bytes.count else { return false }
            let format = [bytes[2] & 0xFD, bytes[3] & 0xC0]
            hasChanged = format != adtsFormat ?? format
            adtsFormat = format
        }
        if hasChanged { throw CopyObstacle(subject: .sound, reason: "its rate or channels change on the way") }
        return true
    }
}
