import MediaPrimitives

/// A bounded queue from a producer to a consumer. Either may be a thread that blocks or a task that suspends.
package final class Handoff<Element: Sendable>: Sendable {
    private enum Taken {
        case element(Element)
        case end(Result<Void, any Error>)

        func get() throws -> Element? {
            switch self {
            case .element(let element): element
            case .end(let ending): try ending.map { nil }.get()
            }
        }
    }

    private struct State {
        let depth: Int
        var ready: [Element] = []
        var ending: Result<Void, any Error>?

        mutating func take() -> Taken? { ready.isEmpty ? ending.map(Taken.end) : .element(ready.removeFirst()) }

        /// Nil while there is no room.
        mutating func put(_ element: Element) -> Result<Void, any Error>? {
            if let ending { return ending.flatMap { .failure(MediaError.cancelled) } }
            guard ready.count < depth else { return nil }
            ready.append(element)
            return .success(())
        }
    }

    private let state: Monitor<State>

    package init(depth: Int) { state = Monitor(State(depth: depth)) }

    /// Throws once the queue has ended.
    package func put(_ element: Element, interrupt: Interrupt) throws {
        try state.wait(interrupt) { $0.put(element) }.get()
    }

    /// Makes the element just as it gets its place, so that `make` sees the elements of all tasks in their final order.
    package func put(_ make: () throws -> Element) async throws {
        try await state.suspend { state -> Result<Void, any Error>? in
            guard state.ending != nil || state.ready.count < state.depth else { return nil }
            return Result { try make() }.flatMap { state.put($0) ?? .success(()) }
        }.get()
    }

    /// Nil after the last element. Throws what the queue ended with.
    package func take(_ interrupt: Interrupt) throws -> Element? { try state.wait(interrupt) { $0.take() }.get() }
    package func take() async throws -> Element? { try await state.suspend { $0.take() }.get() }

    /// Ends the queue, from either side. What is in it can still be taken.
    package func end(_ ending: Result<Void, any Error> = .success(())) {
        state.update { $0.ending = $0.ending ?? ending }
    }

    /// Puts whatever `next` gives, and then ends the queue as that ended. Blocks.
    package func fill(interrupt: Interrupt, from next: () throws -> Element?) {
        end(Result { while let element = try next() { try put(element, interrupt: interrupt) } })
    }
}
