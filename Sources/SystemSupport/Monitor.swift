import Glibc
import MediaPrimitives

/// State under a lock, on which threads can block, and tasks suspend, until it changes.
package final class Monitor<State>: @unchecked Sendable {
    private var state: State
    private var suspended: [CheckedContinuation<Void, Never>] = []
    private let mutex = UnsafeMutablePointer<pthread_mutex_t>.allocate(capacity: 1)
    private let changed = UnsafeMutablePointer<pthread_cond_t>.allocate(capacity: 1)

    package init(_ state: State) {
        self.state = state
        pthread_mutex_init(mutex, nil)
        var attributes = pthread_condattr_t()
        pthread_condattr_init(&attributes)
        pthread_condattr_setclock(&attributes, CLOCK_MONOTONIC)
        pthread_cond_init(changed, &attributes)
        pthread_condattr_destroy(&attributes)
    }

    deinit {
        pthread_cond_destroy(changed)
        pthread_mutex_destroy(mutex)
        changed.deallocate()
        mutex.deallocate()
    }

    /// Looks at the state, and wakes nobody.
    package func read<Value>(_ body: (State) -> Value) -> Value {
        pthread_mutex_lock(mutex)
        defer { pthread_mutex_unlock(mutex) }
        return body(state)
    }

    /// Changes the state, and wakes the waiters.
    package func update<Value>(_ body: (inout State) -> Value) -> Value {
        pthread_mutex_lock(mutex)
        defer { unlockAndWake() }
        return body(&state)
    }

    /// Blocks until `attempt` gives a value, or the interrupt is raised.
    package func wait<Value>(_ interrupt: Interrupt, for attempt: (inout State) -> Value?) throws(MediaError) -> Value {
        guard let value = try wait(interrupt, until: nil, for: attempt) else { throw .cancelled }
        return value
    }

    /// The same, but nil once the deadline has passed.
    package func wait<Value>(
        _ interrupt: Interrupt, until deadline: ContinuousClock.Instant?, for attempt: (inout State) -> Value?
    ) throws(MediaError) -> Value? {
        try interrupt.check()
        if let value = tryOnce(attempt) { return value }
        let value: Value? = interrupt.waking(with: wakeAll) {
            pthread_mutex_lock(mutex)
            while !interrupt.isRaised {
                if let value = attempt(&state) {
                    unlockAndWake()
                    return value
                }
                guard block(until: deadline) else { break }
            }
            pthread_mutex_unlock(mutex)
            return nil
        }
        if value == nil { try interrupt.check() }
        return value
    }

    /// Blocks until the condition holds. False if the deadline comes first.
    package func wait(
        _ interrupt: Interrupt, until deadline: ContinuousClock.Instant, holding condition: (State) -> Bool
    ) throws(MediaError) -> Bool {
        try wait(interrupt, until: deadline, for: { condition($0) ? true : nil }) ?? false
    }

    /// Blocks until the condition holds. Nothing interrupts this, so it is for joining work that has been told to stop.
    package func wait(until condition: (State) -> Bool) {
        _ = try? wait(Interrupt()) { condition($0) ? () : nil }
    }

    /// Suspends, holding no thread, until `attempt` gives a value or the task is cancelled.
    package func suspend<Value>(for attempt: (inout State) -> Value?) async throws(MediaError) -> Value {
        var value: Value?
        while value == nil, !Task.isCancelled {
            await withTaskCancellationHandler {
                await withCheckedContinuation { continuation in
                    pthread_mutex_lock(mutex)
                    value = attempt(&state)
                    suspended.append(continuation)
                    if value != nil || Task.isCancelled { unlockAndWake() } else { pthread_mutex_unlock(mutex) }
                }
            } onCancel: {
                wakeAll()
            }
        }
        guard let value else { throw .cancelled }
        return value
    }

    @Sendable private func wakeAll() { update { _ in } }

    private func tryOnce<Value>(_ attempt: (inout State) -> Value?) -> Value? {
        pthread_mutex_lock(mutex)
        let value = attempt(&state)
        if value != nil { unlockAndWake() } else { pthread_mutex_unlock(mutex) }
        return value
    }

    /// False if the deadline has passed already.
    private func block(until deadline: ContinuousClock.Instant?) -> Bool {
        guard let deadline else { return pthread_cond_wait(changed, mutex) == 0 }
        let left = deadline - .now
        guard left > .zero else { return false }
        var now = timespec()
        clock_gettime(CLOCK_MONOTONIC, &now)
        let (seconds, attoseconds) = (.seconds(now.tv_sec) + .nanoseconds(now.tv_nsec) + left).components
        var end = timespec(tv_sec: Int(seconds), tv_nsec: Int(attoseconds / 1_000_000_000))
        pthread_cond_timedwait(changed, mutex, &end)
        return true
    }

    private func unlockAndWake() {
        let tasks = suspended
        suspended = []
        pthread_cond_broadcast(changed)
        pthread_mutex_unlock(mutex)
        for task in tasks { task.resume() }
    }
}
