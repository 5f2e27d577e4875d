import Synchronization

/// Tells a caller's closure of events one at a time and in order, with no lock held, so that it may call us back.
package final class Announcer<Event: Sendable>: Sendable {
    private struct State {
        var pending: [Event] = []
        var isAnnouncing = false
    }

    private let state = Mutex(State())
    private let listener: @Sendable (Event) -> Void

    package init(to listener: @escaping @Sendable (Event) -> Void) { self.listener = listener }

    /// Fixes the event's place in the order. This may be called under a lock.
    package func post(_ event: Event) { state.withLock { $0.pending.append(event) } }

    /// Tells of what has been posted, unless another thread is doing so already.
    package func flush() {
        var isOurs = false
        while true {
            let events: [Event] = state.withLock { state in
                guard isOurs || !state.isAnnouncing else { return [] }
                defer { state.pending = [] }
                state.isAnnouncing = !state.pending.isEmpty
                return state.pending
            }
            if events.isEmpty { return }
            isOurs = true
            events.forEach(listener)
        }
    }
}
