import MediaPrimitives
import Synchronization

/// Admits a bounded number of jobs, first come first served. The others wait as tasks, with no thread and no memory.
package final class WorkLimiter: Sendable {
    /// For jobs that hold decoders and encoders. Each uses all the cores, so more at once would only take memory.
    package static let heavy = WorkLimiter(capacity: max(4, usableCoreCount / 2))
    /// For jobs that mostly wait for a disk or a server. They do not queue behind heavy ones.
    package static let light = WorkLimiter(capacity: 64)

    private struct State {
        var lastTicket = 0
        var admitted: Set<Int> = []
        var line: ArraySlice<Int> = []
        var waiting: [Int: CheckedContinuation<Void, Never>] = [:]
    }

    private let capacity: Int
    private let state = Mutex(State())

    package init(capacity: Int) { self.capacity = capacity }

    /// Awaits blocking work on a thread of its own. Cancelling the task raises the interrupt, and so does `other`.
    ///
    /// A job that stalls on a server or a lock gives up its place, so that it cannot hold up the rest.
    package func run<Value: Sendable>(
        alsoEndedBy other: Interrupt? = nil, _ work: @escaping @Sendable (Interrupt) throws -> Value
    ) async throws(MediaError) -> Value {
        let ticket = state.withLock { state in
            state.lastTicket += 1
            return state.lastTicket
        }
        let interrupt = Interrupt(parents: other.map { [$0] } ?? []) { self.release(ticket) }
        let observation = interrupt.observe { self.state.withLock { $0.waiting.removeValue(forKey: ticket) }?.resume() }
        defer { observation.end() }
        let outcome: Result<Value, any Error> = await withTaskCancellationHandler {
            await admission(ticket, interrupt: interrupt)
            if interrupt.isRaised {
                release(ticket)
                return .failure(MediaError.cancelled)
            }
            return await withCheckedContinuation { continuation in
                startThread {
                    let outcome = Result { try work(interrupt) }
                    self.release(ticket)
                    continuation.resume(returning: outcome)
                }
            }
        } onCancel: {
            interrupt.raise()
        }
        return try outcome.mapError(MediaError.init).get()
    }

    private func admission(_ ticket: Int, interrupt: Interrupt) async {
        await withCheckedContinuation { continuation in
            let mayGo = state.withLock { state in
                if interrupt.isRaised { return true }
                if state.admitted.count < capacity { return state.admitted.insert(ticket).inserted }
                state.line.append(ticket)
                state.waiting[ticket] = continuation
                return false
            }
            if mayGo { continuation.resume() }
        }
    }

    private func release(_ ticket: Int) {
        let next: CheckedContinuation<Void, Never>? = state.withLock { state in
            guard state.admitted.remove(ticket) != nil else { return nil }
            while let ticket = state.line.popFirst() {
                guard let waiter = state.waiting.removeValue(forKey: ticket) else { continue }
                state.admitted.insert(ticket)
                return waiter
            }
            state.line = []
            return nil
        }
        next?.resume()
    }
}

/// Awaits light blocking work off the cooperative pool. Cancelling the task raises the interrupt.
package func runBlocking<Value: Sendable>(_ work: @escaping @Sendable (Interrupt) throws -> Value)
    async throws(MediaError) -> Value
{
    try await WorkLimiter.light.run(work)
}
