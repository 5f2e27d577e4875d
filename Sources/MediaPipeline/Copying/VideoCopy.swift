import FFmpegCore
import MediaPrimitives
import MediaReading

/// The packets of whole GOPs, moved to the output's clock and checked for whatever would make a copy wrong.
///
/// They have no decode times yet, which a `Splice` gives them.
final class VideoCopy: PacketSource {
    private struct Shown {
        let first: Int64
        let last: Int64
        let end: Int64
    }

    let track: OutputTrack
    let parameterSets: ParameterSets?
    private(set) var position: MediaTime
    private(set) var end: MediaTime?

    private let file: MediaFile
    private let range: VideoRange
    private let span: CopySpan
    private let rules: CopyRules
    private let cursor: PacketCursor
    private let scope: JobScope
    private var upcoming: Packet?
    private var shown: Shown?
    /// Frames that the source's edit list hides after its first shown frame. The output can hide only those at the end.
    private var earliestHidden: Int64?

    init(_ span: CopySpan, of range: VideoRange, in file: MediaFile, rules: CopyRules, scope: JobScope) throws {
        self.file = file
        self.range = range
        self.span = span
        self.rules = rules
        self.scope = scope
        position = range.offset
        cursor = try file.cursor(scope.interrupt)
        if let first = span.first { try cursor.moveToKeyframe(by: first, for: first) } else { try cursor.rewind() }
        while upcoming == nil, let packet = try cursor.pop() {
            if packet.isKey, span.first == nil || packet.pts == span.first { upcoming = packet }
        }
        guard let upcoming else { throw CopyObstacle.noKeyframe }
        let stream = range.timeline.stream
        parameterSets = try cursor.syntax.map {
            try ParameterSets(codec: stream.codec, keyframe: upcoming, syntax: $0, keepsUserData: rules.keepsUserData)
        }
        let codec = try parameterSets?.completedConfiguration.map(stream.codec.replacing) ?? stream.codec
        var track = OutputTrack(codec: codec, timeBase: range.timeBase, original: stream)
        track.hasInBandParameterSets = rules.allowsNewPictureSets
        self.track = track
    }

    var syntax: NALSyntax? { cursor.syntax }

    func advance() throws -> [Packet]? {
        guard let packet = try upcoming.take() ?? cursor.pop() else { return try finish(isAtStop: false) }
        guard let tick = packet.pts ?? (track.codec.reorderDelay == 0 ? packet.dts : nil) else {
            throw CopyObstacle.someUntimedFrames
        }
        if packet.isKey, tick == span.stop { return try finish(isAtStop: true) }
        if packet.isEncrypted { throw MediaError(protected: file.name) }
        if packet.bytes.isEmpty { return [] }
        try checkParameters(of: packet)
        // Only decoding can tell whether the damage is small enough to conceal.
        if isMalformed(packet) { throw CopyObstacle.damagedFrames }
        guard let time = try place(packet, at: tick).map(onBeat) else { return [] }

        let natural = range.outputTime(tick + range.timeline.ticks(lasting: packet.duration))
        packet.pts = track.ticks(in: time)
        packet.duration = max(1, track.ticks(in: natural - time))
        position = max(position, time)
        return [rules.keepsUserData ? packet : try syntax?.removingUserData(from: packet) ?? packet]
    }

    /// The packet's time in the output; nil to leave it out.
    private func place(_ packet: Packet, at tick: Int64) throws(CopyObstacle) -> MediaTime? {
        let timeline = range.timeline
        if packet.isHidden, range.stretch.isTrim || !rules.allowsHiddenFrames { throw .hiddenFramesInTrim }
        if tick < (span.first ?? timeline.firstFrame) {
            if span.first != nil { throw .openGOP }
            // What precedes the first frame is either undecodable or hidden by an edit list, which a time below 0 keeps up.
            guard packet.isHidden else { return nil }
            let time = range.outputTime(tick)
            if time >= .zero { throw .hiddenOpening }
            return time
        }
        if packet.isHidden {
            earliestHidden = min(earliestHidden ?? tick, tick)
        } else if tick >= (span.stop ?? range.lastTick + 1) {
            throw .openGOP
        } else if tick >= shown?.last ?? .min {
            shown = Shown(first: shown?.first ?? tick, last: tick, end: tick + timeline.ticks(lasting: packet.duration))
        }
        if let earliestHidden, let shown, earliestHidden <= shown.last { throw .hiddenMiddle }
        return range.placement(of: tick)
    }

    private func onBeat(_ time: MediaTime) throws(CopyObstacle) -> MediaTime {
        guard let beat = rules.beat else { return time }
        let nearest = beat * Int(time.count(of: beat, rounding: .nearest))
        guard abs((time - nearest).seconds) <= CopyRules.beatSlack else { throw .offBeat }
        return nearest
    }

    private func isMalformed(_ packet: Packet) -> Bool {
        if let syntax { return syntax.units(in: packet.bytes).isEmpty }
        let usesStartCodes = ["mpeg4", "mpeg2video"].contains(track.codec.name)
        let opening = packet.bytes.prefix(64)
        return opening.count == 64 && (usesStartCodes ? !opening.contains([0, 0, 1]) : opening.allSatisfy { $0 == 0 })
    }

    private func checkParameters(of packet: Packet) throws(CopyObstacle) {
        guard let parameterSets else {
            if let new = packet.newConfiguration, new != track.codec.configuration { throw .changingFormat }
            return
        }
        switch parameterSets.change(in: packet) {
        case .format: throw .changingSizeOrFormat
        case .pictureSets where !rules.allowsNewPictureSets: throw .changingPictureSets
        case .pictureSets, .none: break
        }
    }

    private func finish(isAtStop: Bool) throws -> [Packet]? {
        if !isAtStop, file.container.isTruncated(range.timeline.stream) { throw file.container.truncationError }
        guard let shown, isAtStop || span.stop == nil else { throw CopyObstacle.misplacedKeyframes }
        if let gap = cursor.feed.gaps.first(where: { $0.overlaps(shown.first..<shown.last) }) {
            throw file.container.lossError(at: range.timeline.time(ofTick: gap.lowerBound))
        }
        end = range.closingTime(natural: min(shown.end, earliestHidden ?? .max))
        scope.noteFlaws(of: file, isDamaged: cursor.feed.hasMetDamage)
        return nil
    }
}

/// What a copy may hold.
package struct CopyRules: Sendable {
    /// Whether makers' notes stay in the stream.
    package var keepsUserData = false
    /// Whether picture sets may change on the way. The track is then tagged so, which fewer players take.
    package var allowsNewPictureSets = false
    /// Whether the output has an edit list, to hide what the source's hides.
    package var allowsHiddenFrames = true
    /// How many frames may overtake another. If that proves too few, the copy fails with `timesOutOfOrder`.
    package var reorderDepth: Int
    package var maximumBitRate: Int64?
    /// A time of which every frame's must be a multiple, but for its container's rounding.
    package var beat: MediaTime?
    package static let beatSlack = 0.0011

    package init(for codec: CodecParameters) {
        reorderDepth = min(max(codec.reorderDelay, 0), CodecParameters.reorderLimit)
    }
}
