import FFmpegCore
import MediaPrimitives
import MediaReading
import SystemSupport

/// The frames of a stretch of a file, and where each falls in the output.
package struct VideoRange: Sendable {
    /// An MP4 stores how far each frame is reordered in 32 bits, of which FFmpeg's readers take 28.
    private static let longestReordering: Int64 = 1 << 28
    private static let largestOutputTick: Int64 = 1 << 58

    package let stretch: FileRange
    package let timeline: VideoTimeline
    /// The output's video tick.
    package var timeBase: MediaTime
    /// Where in the output the stretch starts.
    package var offset = MediaTime.zero
    /// The source tick at which the track ends by its own sample table, whatever its last packet says.
    private let statedEndTick: Int64?

    package init(_ stretch: FileRange, of file: MediaFile, interrupt: Interrupt) throws {
        self.stretch = stretch
        timeline = try file.timeline(interrupt)
        let stream = timeline.stream
        timeBase = Self.fineTimeBase(dividing: stream.timeBase)
        statedEndTick = file.container.hasSampleTables ? stream.duration.map { (stream.startTime ?? 0) + $0 } : nil
        if stretch.duration.count(of: timeBase) > Self.longestReordering, !timeline.isCounted {
            let account = try TrackAccount(of: file, ticks: ticks, interrupt: interrupt)
            timeBase = Self.coarsened(timeBase, toHold: max(account.longestGap, timeline.frameInterval))
        }
    }

    /// A tick that goes evenly into another, and is fine enough to place a cut within a tenth of a millisecond.
    package static func fineTimeBase(dividing tick: MediaTime) -> MediaTime {
        let scale = tick.timescale
        return MediaTime(value: 1, timescale: scale > 240_000 ? 120_000 : scale * ((9999 + scale) / scale))
    }

    private static func coarsened(_ timeBase: MediaTime, toHold gap: MediaTime) -> MediaTime {
        let reach = gap.seconds * Double(CodecParameters.reorderLimit + 2)
        var scale = timeBase.timescale
        while scale > 1, reach * Double(scale) > Double(longestReordering) { scale = max(1, scale / 10) }
        return MediaTime(value: 1, timescale: scale)
    }

    /// The first kept frame is the one on screen at this source tick.
    package var firstTick: Int64 { timeline.tick(at: stretch.start) }

    /// No frame after this source tick is kept.
    package var lastTick: Int64 {
        guard stretch.cutsEnd else { return .endOfTime }
        let end = timeline.zero + stretch.end - timeline.slack
        return max(firstTick, end.count(of: timeline.stream.timeBase, rounding: .up) - 1)
    }

    package var ticks: ClosedRange<Int64> { firstTick...lastTick }

    /// When a source tick is in the output, on the output's grid.
    package func outputTime(_ tick: Int64) -> MediaTime { onGrid(timeline.stream.time(ofTick: tick) - stretch.origin) }

    /// When a kept frame shows. The one that is on screen at the start shows from there, and so does a first frame
    /// whose own time comes only after the end.
    package func placement(of tick: Int64) -> MediaTime {
        let time = timeline.time(ofTick: tick)
        let isOnScreenAtStart = time <= stretch.start + timeline.slack
        let isLateFirstFrame = tick == timeline.firstFrame && time >= stretch.end
        return isOnScreenAtStart || isLateFirstFrame ? onGrid(.zero) : outputTime(tick)
    }

    /// When the last kept frame, which lasts until source tick `natural`, goes off screen.
    package func closingTime(natural: Int64) -> MediaTime {
        let own = outputTime(max(natural, statedEndTick ?? natural))
        let end = onGrid(stretch.duration)
        let closing = stretch.cutsEnd || own <= offset ? end : min(end, own)
        return max(closing, offset + timeBase)
    }

    private func onGrid(_ timeFromStart: MediaTime) -> MediaTime {
        let tick = (offset + timeFromStart).count(of: timeBase, rounding: .nearest)
        return timeBase * Int(min(max(tick, -Self.largestOutputTick), Self.largestOutputTick))
    }
}
