import FFmpegCore
import Synchronization

/// Counts of work, which tests and benchmarks hold the reader to.
package final class DecodeStatistics: Sendable {
    package struct Counts: Equatable, Sendable {
        package var seeks: Int
        package var decodedFrames: Int
        package var skippedFrames: Int

        package init(seeks: Int = 0, decodedFrames: Int = 0, skippedFrames: Int = 0) {
            self.seeks = seeks
            self.decodedFrames = decodedFrames
            self.skippedFrames = skippedFrames
        }
    }

    private let state = Mutex(Counts())

    package var counts: Counts { state.withLock { $0 } }

    func record(_ change: (inout Counts) -> Void) { state.withLock { change(&$0) } }
}
