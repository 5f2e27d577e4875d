import Foundation
import MediaPipeline
import MediaToolkit
import SystemSupport

/// A clock that goes only as far as the test lets it and waits for every source, so that a busy machine changes nothing.
final class SteppedClock: PipelineClock {
    private struct State {
        var now = MediaTime.zero
        var limit: MediaTime
        var isHeld = false
    }

    private let state: Monitor<State>
    private let pace: Double

    /// A second of the stream takes at least `pace` seconds.
    init(limit: Double = 1e6, pace: Double = 0) {
        state = Monitor(State(limit: seconds(limit)))
        self.pace = pace
    }

    var now: MediaTime { state.read(\.now) }

    func wait(until time: MediaTime, interrupt: Interrupt) throws {
        try interrupt.sleep(for: .seconds(max(0, (time - now).seconds * pace)))
        state.update { $0.isHeld = time >= $0.limit }
        try state.wait(interrupt) { time < $0.limit ? () : nil }
        state.update { $0.now = max($0.now, time) }
    }

    func deadline(for time: MediaTime) -> ContinuousClock.Instant? { nil }

    func begin() {}

    /// Lets everything before this time be made.
    func run(until limit: Double) async throws {
        try await state.suspend { $0.isHeld ? () : nil }
        release(until: limit)
        try await state.suspend { $0.isHeld ? () : nil }
    }

    func release(until limit: Double = 1e6) {
        state.update { state in
            state.limit = seconds(limit)
            state.isHeld = false
        }
    }
}
