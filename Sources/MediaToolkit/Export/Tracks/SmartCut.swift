import FFmpegCore
import SystemSupport

/// An H.264 trim whose partial GOPs are encoded and whose whole GOPs are copied.
///
/// The encoded ends use parameter sets with an id of their own, and all sets are listed in `avcC`, so the result is
/// one conforming stream.
final class SmartCut: TrackSource {
    /// Encoded packets, and the pictures next to the join that the result is checked against.
    private struct End: Sendable {
        var packets: [Packet] = []
        var configuration: [UInt8] = []
        var pictures: (first: TimedPicture, last: TimedPicture)?
    }

    let track: OutputTrack
    private let file: MediaFile
    private let range: ExportRange
    private let span: CopySpan
    private let middle: VideoCopy
    private let syntax: NALSyntax
    private var (head, tail) = (End(), End())
    private var isMiddleFinished = false

    init(
        file: MediaFile, range: ExportRange, span: CopySpan, settings: ExportSettings, depth: Int, threads: Int,
        interrupt: Interrupt
    ) throws {
        (self.file, self.range, self.span) = (file, range, span)
        let stream = range.timeline.stream
        middle = try VideoCopy(
            file: file, range: range, span: span, depth: depth, keepsUserData: settings.keepsMetadata,
            interrupt: interrupt)
        guard let syntax = NALSyntax(codec: stream.codec), let sets = middle.parameterSets, let id = sets.unusedID
        else {
            throw Self.obstacle("it has no free parameter set id")
        }
        self.syntax = syntax

        var encoding = VideoEncoderSettings(
            size: stream.codec.size, color: stream.codec.color, timeBase: range.timeBase,
            frameInterval: range.timeline.encoderInterval,
            speed: settings.speed.rawValue, rate: .quality(crf: settings.crf ?? 20), threads: threads)
        encoding.pixelAspect = stream.codec.pixelAspect ?? encoding.pixelAspect
        encoding.tuning = ["sps-id=\(id)", "stitchable=1", "bframes=0", "scenecut=0"]
        let stretches = [
            span.hasHead ? span.first.map { range.firstTick...max(range.firstTick, $0 - 1) } : nil,
            span.hasTail ? span.stop.map { min($0, range.lastTick)...range.lastTick } : nil,
        ]
        let jobs = stretches.map { [encoding] ticks in
            Prefetcher<End>(depth: 1, interrupt: interrupt) { interrupt, emit in
                if let ticks {
                    try emit(Self.encode(ticks, of: file, range: range, settings: encoding, interrupt: interrupt))
                }
            }
        }
        (head, tail) = (try jobs[0].next() ?? End(), try jobs[1].next() ?? End())
        let configurations = Set([head.configuration, tail.configuration]).subtracting([[]])
        guard configurations.count == 1, let added = configurations.first else {
            throw Self.obstacle("its two ends differ in format")
        }
        let codec = try stream.codec.replacing(
            configuration: sets.adding(configuration: added).avcRecord(lengthSize: 4))
        track = OutputTrack(codec: codec, timeBase: range.timeBase, original: stream)
        head.packets.reverse()
        tail.packets.reverse()
    }

    var closingTick: Int64? { tail.pictures.map { $0.last.tick + $0.last.duration } ?? middle.closingTick }
    var hasMetDamage: Bool { middle.hasMetDamage || [head, tail].contains { $0.pictures?.last.isDamaged == true } }

    func next() throws -> Packet? {
        if let packet = head.packets.popLast() { return try stamped(packet) }
        if !isMiddleFinished, let packet = try middle.next() {
            return syntax.lengthSize == 4 ? packet : try packet.holding(syntax.units(in: packet.bytes), lengthSize: 4)
        }
        isMiddleFinished = true
        return try tail.packets.popLast().map(stamped)
    }

    /// Decodes the finished file straight through each join. Copied frames must be the source's exactly.
    func verifyJoins(in output: any ByteSource, interrupt: Interrupt) throws {
        let (file, range) = (file, range)
        let joins = [
            head.pictures.flatMap { pictures in span.first.map { (encoded: pictures.last, copied: $0, isHead: true) } },
            tail.pictures.flatMap { pictures in
                span.stop.map { (encoded: pictures.first, copied: $0 - 1, isHead: false) }
            },
        ].compactMap(\.self)
        let result = try MediaFile(source: output, limits: file.limits, track: nil, interrupt: interrupt)
        let checks = joins.map { join in
            Prefetcher<Bool>(depth: 1, interrupt: interrupt) { interrupt, emit in
                let reader = try FrameReader(file: result, interrupt: interrupt)
                let before = try reader.frame(
                    at: join.isHead ? join.encoded.tick : join.encoded.tick - 1, upcoming: nil)
                guard let after = try reader.nextFrame(), !after.isDamaged else { return try emit(false) }
                let (encoded, copied) = join.isHead ? (before, after) : (after, before)
                // The copy before the tail was decoded before the join, so only the one after the head can have suffered.
                let source =
                    join.isHead ? try FrameReader(file: file, interrupt: interrupt).frame(at: join.copied) : nil
                let isCopyExact = source.map {
                    copied.tick == range.outputTick($0.tick) && copied.frame.difference(from: $0.frame) == 0
                }
                try emit(
                    isCopyExact != false && encoded.tick == join.encoded.tick
                        && encoded.frame.difference(from: join.encoded.picture) < 10)
            }
        }
        for check in checks where try check.next() != true { throw Self.obstacle("a join did not decode as it should") }
    }

    private func stamped(_ packet: Packet) throws -> Packet {
        try middle.clock.stamp(packet, pts: packet.pts ?? 0)
        return packet
    }

    private static func encode(
        _ ticks: ClosedRange<Int64>, of file: MediaFile, range: ExportRange, settings: VideoEncoderSettings,
        interrupt: Interrupt
    ) throws -> End {
        let encoder = try Encoder(video: settings)
        var end = End(configuration: try encoder.parameters().configuration)
        var (packets, durations) = ([Packet](), [Int64]())
        try range.forEachFrame(in: ticks, reader: FrameReader(file: file, interrupt: interrupt)) {
            decoded, tick, duration in
            let frame = decoded.frame
            guard frame.size == settings.size, frame.format.isEightBit420, !frame.isInterlaced else {
                throw obstacle("its size or format changes on the way")
            }
            // The ends wait in memory, and ends this long would save no time.
            guard durations.count < 3600 else { throw obstacle("its keyframes are too far apart") }
            let picture = TimedPicture(picture: frame, tick: tick, duration: duration, isDamaged: decoded.isDamaged)
            end.pictures = (end.pictures?.first ?? picture, picture)
            durations.append(duration)
            packets += try encoder.encode(picture: frame, at: tick)
        }
        end.packets = try zip(packets + encoder.encode(nil), durations).map { packet, duration in
            packet.duration = duration
            return try packet.holding(NALSyntax.unitsBetweenStartCodes(in: packet.bytes), lengthSize: 4)
        }
        return end
    }

    private static func obstacle(_ reason: String) -> CopyObstacle { CopyObstacle(subject: .smartCut, reason: reason) }
}
