import Dispatch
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

/// Runs `work` on a thread of its own. A private queue gets one, where a global queue would share the pool's.
package func startThread(_ work: @escaping @Sendable () -> Void) {
    DispatchQueue(label: "mediatool.blocking").async(execute: work)
}

/// Awaits blocking work off the cooperative pool. Cancelling the task raises the interrupt.
package func runBlocking<Value: Sendable>(
    _ work: @escaping @Sendable (Interrupt) throws -> Value
) async throws(MediaError) -> Value {
    let interrupt = Interrupt()
    let outcome: Result<Value, any Error> = await withTaskCancellationHandler {
        await withCheckedContinuation { continuation in
            startThread {
                continuation.resume(
                    returning: Result {
                        try interrupt.check()
                        return try work(interrupt)
                    })
            }
        }
    } onCancel: {
        interrupt.raise()
    }
    return try outcome.mapError(MediaError.init).get()
}
