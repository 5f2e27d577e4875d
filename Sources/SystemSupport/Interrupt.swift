import Glibc
import MediaPrimitives
import Synchronization

/// Task cancellation for code that blocks: a flag that loops and FFmpeg's callbacks look at.
package final class Interrupt: Sendable {
    private let flag = Atomic(false)
    private let parents: [Interrupt]

    /// A child is raised with its parent, and can also be raised alone.
    package init(parent: Interrupt? = nil) { parents = parent.map { [$0] } ?? [] }

    package init(parents first: Interrupt, _ second: Interrupt) { parents = [first, second] }

    package var isRaised: Bool { flag.load(ordering: .relaxed) || parents.contains(where: \.isRaised) }

    package func raise() { flag.store(true, ordering: .relaxed) }

    package func check() throws(MediaError) {
        if isRaised { throw .cancelled }
    }

    /// Blocks for this long, unless the interrupt is raised first.
    package func sleep(for duration: Duration) throws(MediaError) {
        let end = ContinuousClock.now + duration
        while case let left = end - .now, left > .zero {
            try check()
            usleep(useconds_t(min(left, .milliseconds(20)) / .microseconds(1)))
        }
        try check()
    }
}
