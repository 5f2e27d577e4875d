import MediaPrimitives

/// Lets a few threads at a time do heavy work, first come first served.
package final class Turnstile: Sendable {
    private struct State {
        var lastTicket = 0
        var waiting: [Int] = []
        var entries: [Int: ContinuousClock.Instant] = [:]
    }

    private let state = Monitor(State())
    private let patience: Duration

    /// A thread that stays longer than `patience` no longer counts, so that one stalled server cannot stop the rest.
    package init(patience: Duration) { self.patience = patience }

    /// Blocks until fewer than `limit` threads are inside, and then runs `work`.
    package func pass<Value>(limit: Int, interrupt: Interrupt, _ work: () throws -> Value) throws -> Value {
        let ticket = state.update { state in
            state.lastTicket += 1
            state.waiting.append(state.lastTicket)
            return state.lastTicket
        }
        defer {
            state.update { state in
                if state.entries.removeValue(forKey: ticket) == nil { state.waiting.removeAll { $0 == ticket } }
            }
        }
        func enter(_ state: inout State) -> Void? {
            let now = ContinuousClock.now
            guard state.waiting.first == ticket, state.entries.values.count(where: { now - $0 < patience }) < limit
            else { return nil }
            state.entries[state.waiting.removeFirst()] = now
            return ()
        }
        // Nobody wakes us when a thread inside has merely stayed too long.
        while try state.wait(interrupt, until: .now + patience, for: enter) == nil {}
        return try work()
    }
}
