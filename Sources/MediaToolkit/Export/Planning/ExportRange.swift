import FFmpegCore
import SystemSupport

/// The part of the source that an export keeps, and the clock of the output.
struct ExportRange: Sendable {
    let start: MediaTime
    let end: MediaTime
    let cutsStart: Bool
    let cutsEnd: Bool
    let timeline: VideoTimeline
    /// The output's video tick.
    private(set) var timeBase: MediaTime
    /// The source tick at which the track ends by its own sample table, whatever its last packet says.
    private let statedEndTick: Int64?

    init(start: TimePosition?, end: TimePosition?, file: MediaFile, interrupt: Interrupt) throws {
        timeline = try file.timeline(interrupt)
        timeBase = Self.fineTimeBase(for: timeline.stream)
        let stream = timeline.stream
        statedEndTick = file.hasSampleTables ? stream.duration.map { (stream.startTime ?? 0) + $0 } : nil
        let duration = try file.duration(interrupt)
        let (from, to) = (max(.zero, start?.time(in: duration) ?? .zero), end?.time(in: duration) ?? duration)
        if start != nil, end != nil, to <= from {
            throw MediaError(.usage, "The end, \(to), is not after the start, \(from).")
        }
        for time in [from, to] {
            if let error = try file.rangeError(for: time, timeline: timeline, interrupt: interrupt) { throw error }
        }
        (cutsStart, cutsEnd) = (from > .zero, to < duration - timeline.slack)
        (self.start, self.end) = (from, cutsEnd ? to : duration)
        if cutsStart || cutsEnd, self.end <= from {
            throw MediaError(
                cutsEnd ? .usage : .timeOutOfRange,
                "Nothing of \(file.name) lies from \(from) to \(to). Choose a longer stretch.")
        }
        if self.duration.count(of: timeBase) > Self.longestReordering, !timeline.isCounted {
            let account = try TrackAccount(of: file, ticks: ticks, interrupt: interrupt)
            timeBase = Self.coarsened(timeBase, toHold: max(account.longestGap, timeline.frameInterval))
        }
    }

    var duration: MediaTime { end - start }
    var isTrim: Bool { cutsStart || cutsEnd }
    /// The output's zero on the source container's clock.
    var origin: MediaTime { timeline.zero + start }

    /// The source's video tick, made fine enough to place a cut within a tenth of a millisecond.
    private static func fineTimeBase(for stream: StreamInfo) -> MediaTime {
        let scale = stream.timeBase.timescale
        return MediaTime(value: 1, timescale: scale > 240_000 ? 120_000 : scale * ((9999 + scale) / scale))
    }

    /// An MP4 stores how far each frame is reordered in 32 bits, of which FFmpeg's readers take 28.
    private static let longestReordering: Int64 = 1 << 28
    private static func coarsened(_ timeBase: MediaTime, toHold gap: MediaTime) -> MediaTime {
        let reach = gap.seconds * Double(PacketCursor.reorderLimit + 2)
        var scale = timeBase.timescale
        while scale > 1, reach * Double(scale) > Double(longestReordering) { scale = max(1, scale / 10) }
        return MediaTime(value: 1, timescale: scale)
    }

    var ticks: ClosedRange<Int64> { firstTick...lastTick }

    /// The first kept frame is the one on screen at this source tick.
    var firstTick: Int64 { timeline.tick(at: start) }

    /// No frame after this source tick is kept.
    var lastTick: Int64 {
        guard cutsEnd else { return 1 << 59 }
        return max(
            firstTick, (timeline.zero + end - timeline.slack).count(of: timeline.stream.timeBase, rounding: .up) - 1)
    }

    /// A source tick on the output's clock.
    func outputTick(_ tick: Int64) -> Int64 {
        min(
            max((timeline.stream.time(ofTick: tick) - origin).count(of: timeBase, rounding: .nearest), -1 << 58),
            1 << 58)
    }

    /// The output tick of a kept frame. The one that is on screen at the start shows from 0, and so does a first
    /// frame whose own time comes only after the end.
    func placement(of tick: Int64) -> Int64 {
        let time = timeline.time(ofTick: tick)
        return time <= start + timeline.slack || tick == timeline.firstFrame && time >= end ? 0 : outputTick(tick)
    }

    /// The output tick at which the last kept frame, which lasts until source tick `natural`, goes off screen.
    func closingTick(natural: Int64) -> Int64 {
        let natural = max(natural, statedEndTick ?? natural)
        let end = duration.count(of: timeBase, rounding: .nearest)
        return max(1, cutsEnd || outputTick(natural) <= 0 ? end : min(end, outputTick(natural)))
    }
}
