import MediaPrimitives
import SystemSupport

/// Sets the pace of a pipeline.
package protocol PipelineClock: Sendable {
    /// The time of the output that it is now.
    var now: MediaTime { get }
    /// Blocks until it is this time.
    func wait(until time: MediaTime, interrupt: Interrupt) throws
}

/// As fast as the work goes.
package struct OfflineClock: PipelineClock {
    package init() {}

    package var now: MediaTime { .zero }

    package func wait(until time: MediaTime, interrupt: Interrupt) throws { try interrupt.check() }
}

/// One second a second, from when it was made.
package struct RealTimeClock: PipelineClock {
    private let start = ContinuousClock.now

    package init() {}

    package var now: MediaTime { MediaTime(value: Int64((.now - start) / .microseconds(1)), timescale: 1_000_000) }

    package func wait(until time: MediaTime, interrupt: Interrupt) throws {
        try interrupt.sleep(for: start + Duration(clampingSeconds: time.seconds) - .now)
    }
}
