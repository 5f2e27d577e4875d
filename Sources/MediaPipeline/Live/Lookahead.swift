import MediaPrimitives
import SystemSupport

/// Works out numbered pieces of a file, such as its frames, on a thread of its own and a little before they are due.
/// A slow file is then only late, and never holds the broadcast up. Letting go of this stops the thread.
package final class Lookahead<Value: Sendable> {
    package struct Piece: Sendable {
        package let number: Int
        package let value: Value
    }

    private struct State {
        var wanted: Int
        var ready: [Piece] = []
        var failure: (any Error)?

        /// Keeps the newest piece that is due, and those to come.
        mutating func forgetPast() {
            ready.removeFirst(ready.lastIndex { $0.number <= wanted } ?? 0)
        }
    }

    /// How long after its time a piece is still waited for.
    package static var patience: MediaTime { MediaTime(value: 3, timescale: 10) }

    private let state: Monitor<State>
    private let interrupt: Interrupt

    /// With `skips`, pieces that are overdue are not made. Whatever `produce` uses passes to the other thread for good.
    package init(from first: Int, depth: Int, skips: Bool, in scope: JobScope, produce: @escaping (Int) throws -> Value)
    {
        state = Monitor(State(wanted: first))
        interrupt = Interrupt(parent: scope.interrupt)
        nonisolated(unsafe) let produce = produce
        scope.threads.start { [state, interrupt] in
            do {
                var number = first
                while true {
                    let wanted = try state.wait(interrupt) { number < $0.wanted + depth ? $0.wanted : nil }
                    if skips { number = max(number, wanted) }
                    let piece = Piece(number: number, value: try produce(number))
                    state.update { state in
                        state.ready.append(piece)
                        state.forgetPast()
                    }
                    number += 1
                }
            } catch {
                state.update { $0.failure = error }
            }
        }
    }

    deinit { interrupt.raise() }

    /// That piece, or the newest one before it if it is not there by the deadline. Throws what making it threw.
    package func piece(_ number: Int, by deadline: ContinuousClock.Instant?) throws -> Piece? {
        state.update { state in
            state.wanted = max(state.wanted, number)
            state.forgetPast()
        }
        func isThere(_ state: State) -> Bool { state.ready.last.map { $0.number >= number } ?? false }
        _ = try state.wait(interrupt, until: deadline) { isThere($0) || $0.failure != nil ? () : nil }
        if let failure = state.read({ isThere($0) ? nil : $0.failure }) { throw failure }
        return state.read { $0.ready.last { $0.number <= number } }
    }
}
