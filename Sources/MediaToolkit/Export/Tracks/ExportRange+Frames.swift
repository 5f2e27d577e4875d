import FFmpegCore

extension ExportRange {
    /// Hands over a stretch of frames, each with its time in the output.
    /// - Parameters:
    ///   - ticks: The source ticks, from one at which the first frame is on screen.
    ///   - reader: A reader, which may already be at the first frame.
    ///   - emit: Takes a frame, its output tick and its duration.
    /// - Throws: What the reader and `emit` throw.
    func forEachFrame(
        in ticks: ClosedRange<Int64>, reader: FrameReader, _ emit: (DecodedFrame, Int64, Int64) throws -> Void
    ) throws {
        var current = try reader.frame(at: ticks.lowerBound, upcoming: nil)
        var tick = placement(of: current.tick)
        while true {
            // The frame after the last may be missing from a cut file, so it is not read if the packets say that it is late.
            let isKnownLast = ticks.upperBound < 1 << 59 && reader.answerAtHand(for: ticks.upperBound) != nil
            guard !isKnownLast, let next = try reader.nextFrame(), next.tick <= ticks.upperBound else { break }
            // Frames whose times repeat or run backwards are kept, each a tick after the one before.
            let nextTick = max(tick + 1, outputTick(next.tick))
            try emit(current, tick, nextTick - tick)
            (current, tick) = (next, nextTick)
        }
        let natural = current.tick + timeline.ticks(lasting: current.frame.duration)
        let closing = ticks.upperBound < lastTick ? outputTick(ticks.upperBound + 1) : closingTick(natural: natural)
        try emit(current, tick, max(1, closing - tick))
    }
}
