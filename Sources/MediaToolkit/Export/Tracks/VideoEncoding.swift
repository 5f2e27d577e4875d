import FFmpegCore
import SystemSupport

/// A picture ready for the encoder, and its place on the output's clock.
struct TimedPicture: Sendable {
    let picture: Frame
    let tick: Int64
    let duration: Int64
    let isDamaged: Bool
}

/// Encodes pictures that another thread decodes and scales meanwhile.
final class VideoEncoding: TrackSource {
    private(set) var track: OutputTrack
    private(set) var closingTick: Int64?
    private(set) var hasMetDamage = false
    private let encoder: Encoder
    private let pictures: Prefetcher<TimedPicture>
    private var ready: ArraySlice<Packet> = []
    private var durations: [Int64: Int64] = [:]
    private var (pictureCount, isFlushed) = (0, false)

    init(settings: VideoEncoderSettings, pictures: Prefetcher<TimedPicture>) throws {
        self.pictures = pictures
        encoder = try Encoder(video: settings)
        track = OutputTrack(codec: try encoder.parameters(), timeBase: settings.timeBase)
    }

    func next() throws -> Packet? {
        while ready.isEmpty, !isFlushed {
            guard let next = try pictures.next() else {
                (ready, isFlushed) = (try encoder.encode(nil)[...], true)
                break
            }
            durations[next.tick] = next.duration
            pictureCount += 1
            (closingTick, hasMetDamage) = (next.tick + next.duration, hasMetDamage || next.isDamaged)
            ready = try encoder.encode(picture: next.picture, at: next.tick)[...]
        }
        guard let packet = ready.popFirst() else { return nil }
        // x265 leaves decode times uninitialised until it has had three frames. Two cannot be reordered.
        if isFlushed, pictureCount <= 2 { packet.dts = packet.pts }
        packet.duration = packet.pts.flatMap { durations.removeValue(forKey: $0) } ?? 1
        return packet
    }
}

extension VideoEncoding {
    /// The range's frames, through the same picture pipeline as thumbnails.
    convenience init(
        file: MediaFile, range: ExportRange, planner: ExportPlanner, settings: ExportSettings, threads: Int,
        interrupt: Interrupt
    ) throws {
        let timeline = range.timeline
        let reader = try FrameReader(file: file, interrupt: interrupt)
        reader.threads = threads
        let first = try reader.frame(at: range.firstTick, upcoming: nil).frame
        let color = file.makeRenderer(for: timeline).color(of: first)
        let canvas = Canvas(size: planner.plan.size, source: color, keepsHDR: settings.preset == .hevc)

        var encoding = VideoEncoderSettings(
            size: canvas.size, color: canvas.color, timeBase: range.timeBase, frameInterval: timeline.encoderInterval,
            speed: settings.speed.rawValue, rate: planner.videoRate, threads: threads)
        (encoding.isHEVC, encoding.format) = (settings.preset == .hevc, canvas.format)
        encoding.tuning = canvas.color.isHDR ? first.hdrTuning(in: timeline.stream) : []

        // The reader passes to the other thread for good.
        nonisolated(unsafe) let started = reader
        let pictures = Prefetcher<TimedPicture>(depth: 4, interrupt: interrupt) { interrupt, emit in
            let reader = started
            reader.interrupt = interrupt
            let renderer = file.makeRenderer(for: timeline)
            try range.forEachFrame(in: range.firstTick...range.lastTick, reader: reader) { decoded, tick, duration in
                let picture = try canvas.draw(decoded.frame, with: renderer)
                try emit(TimedPicture(picture: picture, tick: tick, duration: duration, isDamaged: reader.hasMetDamage))
            }
        }
        try self.init(settings: encoding, pictures: pictures)
        track.sideData = timeline.stream.portableSideData.filter(\.isProjection)
    }
}

extension VideoTimeline {
    /// The frame interval to tell an encoder. Some files claim a thousand frames a second, which would raise the level.
    var encoderInterval: MediaTime {
        let interval = stream.frameInterval ?? .zero
        return (1.0 / 241...10).contains(interval.seconds) ? interval : MediaTime(value: 1, timescale: 30)
    }
}
