import FFmpegCore
import SystemSupport

/// The packets of whole GOPs, moved to the output's clock and checked for whatever would make a copy wrong.
final class VideoCopy: TrackSource {
    private(set) var track: OutputTrack
    let parameterSets: ParameterSets?
    private(set) var closingTick: Int64?
    var clock: DecodeClock
    /// Whether picture sets may change on the way. The track is then tagged so, which fewer players take.
    var allowsNewPictureSets: Bool {
        get { track.hasInBandParameterSets }
        set { track.hasInBandParameterSets = newValue }
    }

    private let file: MediaFile
    private let range: ExportRange
    private let span: CopySpan
    private let cursor: PacketCursor
    private let keepsUserData: Bool
    private var upcoming: Packet?
    private var shown: (first: Int64, last: Int64, end: Int64)?
    /// Frames that the source's edit list hides after its first shown frame. The output can hide only those at the end.
    private var earliestHidden: Int64?

    init(file: MediaFile, range: ExportRange, span: CopySpan, depth: Int, keepsUserData: Bool, interrupt: Interrupt)
        throws
    {
        self.keepsUserData = keepsUserData
        (self.file, self.range, self.span) = (file, range, span)
        let stream = range.timeline.stream
        clock = DecodeClock(depth: depth, frameTicks: range.outputTick(range.timeline.frameTicks) - range.outputTick(0))
        cursor = try file.cursor(interrupt)
        if let first = span.first {
            try cursor.moveToKeyframe(by: first, for: first, in: file)
        } else {
            try cursor.rewind(in: file)
        }
        repeat {
            upcoming = try cursor.pop()
        } while upcoming.map { !$0.isKey || span.first != nil && $0.pts != span.first } == true
        guard let upcoming else { throw CopyObstacle(subject: .video, reason: "it has no keyframe") }

        parameterSets = try cursor.syntax.map {
            try ParameterSets(codec: stream.codec, keyframe: upcoming, syntax: $0, keepsUserData: keepsUserData)
        }
        let codec = try parameterSets?.completedConfiguration.map(stream.codec.replacing) ?? stream.codec
        track = OutputTrack(codec: codec, timeBase: range.timeBase, original: stream)
    }

    var hasMetDamage: Bool { cursor.feed.hasMetDamage }

    func next() throws -> Packet? {
        while let packet = try upcoming.take() ?? cursor.pop() {
            guard let tick = packet.pts ?? (track.codec.reorderDelay == 0 ? packet.dts : nil) else {
                throw obstacle("some of its frames have no stored times")
            }
            if packet.isKey, tick == span.stop { return try finish(isAtStop: true) }
            if packet.isEncrypted { throw MediaError(protected: file.name) }
            try checkParameters(of: packet)
            // Only decoding can tell whether the damage is small enough to conceal.
            if !packet.bytes.isEmpty, isMalformed(packet) { throw obstacle("some of its frames are damaged") }
            guard !packet.bytes.isEmpty, let pts = try place(packet, at: tick) else { continue }
            packet.duration = max(1, range.outputTick(tick + range.timeline.ticks(lasting: packet.duration)) - pts)
            try clock.stamp(packet, pts: pts)
            return keepsUserData ? packet : try cursor.syntax?.removingUserData(from: packet) ?? packet
        }
        return try finish(isAtStop: false)
    }

    /// The packet's time in the output; nil to leave it out.
    private func place(_ packet: Packet, at tick: Int64) throws -> Int64? {
        let (timeline, pts) = (range.timeline, range.outputTick(tick))
        if packet.isHidden, range.isTrim { throw obstacle("its edit list hides frames, which a trim must not store") }
        if tick < span.first ?? timeline.firstFrame {
            if span.first != nil { throw obstacle("frames reach back across its keyframes") }
            // What precedes the first frame is either undecodable or hidden by an edit list, which a time below 0 keeps up.
            guard packet.isHidden else { return nil }
            if pts >= 0 { throw obstacle("its edit list hides frames that a copy would show") }
            return pts
        }
        if tick >= span.stop ?? range.lastTick + 1, !packet.isHidden {
            throw obstacle("frames reach back across its keyframes")
        }
        if packet.isHidden {

            earliestHidden = min(earliestHidden ?? tick, tick)
        } else if tick >= shown?.last ?? .min {
            shown = (shown?.first ?? tick, tick, tick + timeline.ticks(lasting: packet.duration))
        }
        if let earliestHidden, let shown, earliestHidden <= shown.last {
            throw obstacle("its edit list hides frames in the middle")
        }
        return range.placement(of: tick)
    }

    private func isMalformed(_ packet: Packet) -> Bool {
        if let syntax = cursor.syntax { return syntax.units(in: packet.bytes).isEmpty }
        let usesStartCodes = ["mpeg4", "mpeg2video"].contains(track.codec.name)
        let opening = packet.bytes.prefix(64)
        return opening.count == 64 && (usesStartCodes ? !opening.contains([0, 0, 1]) : opening.allSatisfy { $0 == 0 })
    }

    private func checkParameters(of packet: Packet) throws {
        guard let parameterSets, let syntax = cursor.syntax else {
            if let new = packet.newConfiguration, new != track.codec.configuration {
                throw obstacle("its format changes on the way")
            }
            return
        }
        switch parameterSets.change(in: packet, syntax: syntax) {
        case .format: throw obstacle("its size or format changes on the way")
        case .pictureSets where !allowsNewPictureSets:
            throw CopyObstacle(subject: .pictureSets, reason: "its parameter sets change on the way")
        case .pictureSets, .none: break
        }
    }

    private func finish(isAtStop: Bool) throws -> Packet? {
        if !isAtStop, file.isTruncated(range.timeline.stream) { throw file.truncationError }
        guard let shown, isAtStop || span.stop == nil else {
            throw obstacle("its keyframes are not where its index says")
        }
        if let gap = cursor.feed.gaps.first(where: { $0.overlaps(shown.first..<shown.last) }) {
            throw file.lossError(at: range.timeline.time(ofTick: gap.lowerBound))
        }
        closingTick = range.closingTick(natural: min(shown.end, earliestHidden ?? .max))
        return nil
    }

    private func obstacle(_ reason: String) -> CopyObstacle { CopyObstacle(subject: .video, reason: reason) }
}
