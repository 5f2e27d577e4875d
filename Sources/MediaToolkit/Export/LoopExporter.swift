import FFmpegCore
public import FoundationEssentials
import SystemSupport

/// Makes, from a video or a still, a clip of whole closed GOPs that can be looped into a live stream by stream copy.
///
/// The clip is constant-rate H.264 with no B-frames, and always has stereo AAC-LC of exactly its length.
public struct LoopExporter: Sendable {
    /// What was written.
    public struct Report: Hashable, Sendable {
        /// The number of frames, a whole number of GOPs.
        public let frameCount: Int
        /// The length of the clip.
        public let duration: MediaTime
        /// The size of the picture.
        public let size: PixelSize
        /// The size of the file.
        public let bytes: Int64
        /// Flaws of the source that did not stop the job.
        public let warnings: [String]
    }

    /// The source.
    public let asset: MediaAsset
    /// The time from one frame to the next. The default is 1/30 s.
    public var frameDuration = MediaTime(value: 1, timescale: 30)
    /// The time from one keyframe to the next, rounded to whole frames. The default is 2 s.
    public var keyframeInterval = MediaTime(value: 2, timescale: 1)
    /// Whether a last partial GOP is dropped. By default the last frame repeats to fill it.
    public var trimsRemainder = false
    /// A box to shrink the picture into. The default is 1920x1080, or 1080x1920 for a portrait source.
    public var maximumSize: PixelSize?
    /// The video's bits a second. By default quality is constant, under a ceiling of 6 Mb/s.
    public var bitRate: Int64?
    /// The threads to work on. The default, nil, is the cores that the process may use.
    public var threadCount: Int?

    /// Creates an exporter with settings that live ingest accepts.
    public init(asset: MediaAsset) { self.asset = asset }

    /// Writes the MP4, whole or not at all. `progress` is called with the share that is done, on no particular thread.
    @discardableResult
    public func export(to destination: URL, progress: @escaping @Sendable (Double) -> Void = { _ in })
        async throws(MediaError) -> Report
    {
        guard (1.0 / 240...1).contains(frameDuration.seconds), frameDuration.timescale <= 1_000_000 else {
            throw MediaError(.usage, "The frame rate must be from 1 to 240, like 30, 29.97 or 30000/1001.")
        }
        guard keyframeInterval >= frameDuration, keyframeInterval.seconds <= 60 else {
            throw MediaError(.usage, "The keyframe interval must be from one frame to 60 s.")
        }
        if let bitRate, bitRate < 1000 {
            throw MediaError(.usage, "A bit rate of \(bitRate) b/s is too low. Write it like 2M or 800k.")
        }
        return try await runBlocking { try write(to: FilePath(local: destination), progress: progress, interrupt: $0) }
    }

    package static func frameCount(source: Int, gop: Int, trims: Bool) -> Int {
        max(1, (trims ? source : source + gop - 1) / gop) * gop
    }

    private func write(to path: FilePath, progress: (Double) -> Void, interrupt: Interrupt) throws -> Report {
        try path.checkNameHoldsMP4()
        let file = try asset.file(interrupt)
        let (timeline, threads) = (try file.timeline(interrupt), max(1, threadCount ?? usableCoreCount))
        // The picture sets the start and the length: a moment more of sound must not cost a whole GOP.
        let start = timeline.time(ofTick: timeline.firstFrame)
        let range = try ExportRange(start: .time(start), end: nil, file: file, interrupt: interrupt)
        let gop = Int(keyframeInterval.count(of: frameDuration, rounding: .nearest))

        let last = try FrameReader(file: file, interrupt: interrupt).frame(at: timeline.tick(at: range.end))
        let length =
            timeline.stream.isCover
            ? range.end
            : min(range.end, timeline.time(ofTick: last.tick + timeline.ticks(lasting: last.frame.duration)))
        guard length.seconds <= 86400 else {
            throw MediaError(.limitExceeded, "\(file.name) is over 24 hours long. Trim it first.")
        }
        let sourceCount = max(
            1, Int((length - start).count(of: frameDuration, rounding: .nearest)))
        let count = Self.frameCount(source: sourceCount, gop: gop, trims: trimsRemainder)

        let first = try FrameReader(file: file, interrupt: interrupt).frame(at: timeline.firstFrame).frame
        let renderer = file.makeRenderer(for: timeline)
        let shown = renderer.shownSize(of: first)
        let fullHD = PixelSize(width: 1920, height: 1080)
        let size = ExportPlanner.evenSize(
            shown.fitting(maximumSize ?? (shown.height > shown.width ? fullHD.transposed : fullHD)), shorterSide: nil)
        let canvas = Canvas(size: size, source: renderer.color(of: first), keepsHDR: false)

        let scale = frameDuration.timescale * ((9999 + frameDuration.timescale) / frameDuration.timescale)
        var settings = VideoEncoderSettings(
            size: size, color: canvas.color, timeBase: MediaTime(value: 1, timescale: scale),
            frameInterval: frameDuration,
            speed: EncoderSpeed.veryfast.rawValue,
            rate: bitRate.map { .average(bitsPerSecond: $0) } ?? .quality(crf: 23), threads: threads)
        settings.peakBitsPerSecond = bitRate ?? 6_000_000
        settings.tuning = [
            "keyint=\(gop)", "min-keyint=\(gop)", "scenecut=0", "bframes=0", "open-gop=0", "force-cfr=1",
        ]
        let step = frameDuration.count(of: settings.timeBase)
        let video = try VideoEncoding(
            settings: settings,
            pictures: pictures(
                count: count, step: step, through: last.tick, canvas: canvas, file: file, interrupt: interrupt))

        let duration = frameDuration * count
        let decodable = file.audioStreams.filter { $0.codec.hasDecoder && $0.codec.channelCount > 0 }
        let stream = decodable.first(where: \.isDefault) ?? decodable.first
        let sound = try SoundEncoding(
            stream: stream, format: SoundFormat(sampleRate: 48000, channelCount: 2), bitRate: 128_000,
            loopLength: duration, file: file,
            range: range, interrupt: interrupt)
        let output = try OutputFile(path: path, sparing: file.source.identity)
        _ = try MovieWriter(file: file, output: output, keepsMetadata: false, interrupt: interrupt)
            .write([(video, timeline.stream), (sound, stream)]) { progress($0.seconds / duration.seconds) }
        try output.commit()

        var warnings = file.warnings(isDamaged: video.hasMetDamage || sound.hasMetDamage)
        if stream == nil, !file.audioStreams.isEmpty {
            warnings.append("The sound of \(file.name) cannot be decoded, so the loop is silent.")
        }
        return Report(
            frameCount: count, duration: duration, size: size, bytes: output.descriptor.status.size, warnings: warnings)
    }

    /// The frame on screen at each step, with the last one held.
    private func pictures(
        count: Int, step: Int64, through lastTick: Int64, canvas: Canvas, file: MediaFile, interrupt: Interrupt
    ) -> Prefetcher<TimedPicture> {
        Prefetcher(depth: 4, interrupt: interrupt) { interrupt, emit in
            let reader = try FrameReader(file: file, interrupt: interrupt)
            reader.threads = threadCount ?? usableCoreCount
            let (timeline, renderer) = (reader.timeline, file.makeRenderer(for: reader.timeline))
            // Looking a quarter of a frame late keeps uneven timestamps from repeating one frame and dropping the next.
            let lateness = min(frameDuration, timeline.stream.time(ofTick: timeline.frameTicks)).scaled(by: 1, over: 4)
            let start = timeline.time(ofTick: timeline.firstFrame) + lateness
            var drawn: (tick: Int64, picture: Frame)?
            for place in 0..<count {
                let time = start + frameDuration * place
                let decoded = try reader.frame(at: min(timeline.tick(at: time), lastTick), upcoming: nil)
                let picture =
                    try drawn.flatMap { $0.tick == decoded.tick ? $0.picture : nil }
                    ?? canvas.draw(decoded.frame, with: renderer)
                drawn = (decoded.tick, picture)
                try emit(
                    TimedPicture(
                        picture: picture, tick: Int64(place) * step, duration: step, isDamaged: decoded.isDamaged))
            }
        }
    }
}
