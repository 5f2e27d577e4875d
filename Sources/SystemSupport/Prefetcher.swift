import MediaPrimitives

/// Runs a producer on a thread of its own, a bounded way ahead of its consumer. Letting go of it stops the producer.
package final class Prefetcher<Element: Sendable> {
    private struct State {
        var ready: [Element] = []
        var ending: Result<Void, any Error>?
    }

    private let state = Monitor(State())
    private let interrupt: Interrupt

    /// `produce` is given an interrupt to heed, and a function to hand each element to.
    package init(
        depth: Int, interrupt parent: Interrupt,
        produce: @escaping @Sendable (Interrupt, _ emit: (Element) throws -> Void) throws -> Void
    ) {
        interrupt = Interrupt(parent: parent)
        startThread { [state, interrupt] in
            let ending = Result {
                try produce(interrupt) { element in
                    try state.wait(interrupt) { $0.ready.count < depth ? $0.ready.append(element) : nil }
                }
            }
            state.update { $0.ending = ending }
        }
    }

    deinit { interrupt.raise() }

    /// The next element; nil after the last. Throws what the producer threw.
    package func next() throws -> Element? {
        try state.wait(interrupt) { state -> Result<Element?, any Error>? in
            state.ready.isEmpty ? state.ending?.map { nil } : .success(state.ready.removeFirst())
        }.get()
    }
}
