import MediaPrimitives

/// A value that is computed once, however many threads ask. If the computing thread is cancelled, another takes over.
package final class Once<Value: Sendable>: Sendable {
    package enum State: Sendable {
        case idle, running
        case done(Value)
        case failed(MediaError)
    }

    private let monitor = Monitor(State.idle)

    package init() {}

    package var state: State { monitor.read { $0 } }

    package func value(_ interrupt: Interrupt, compute: () throws -> Value) throws(MediaError) -> Value {
        var hasWaited = false
        func look(_ state: inout State) -> State? {
            switch state {
            case .running:
                hasWaited = true
                return nil
            case .done: return state
            // The network may be back, a descriptor free or the file whole by now, so a new caller tries again.
            case .failed where hasWaited: return state
            case .idle, .failed:
                state = .running
                return .running
            }
        }
        var found = try monitor.wait(interrupt, until: .now + Interrupt.stallPatience, for: look)
        if found == nil {
            interrupt.noteStall()
            found = try monitor.wait(interrupt, for: look)
        }
        if case .done(let value) = found { return value }
        if case .failed(let error) = found { throw error }
        do {
            let value = try compute()
            monitor.update { $0 = .done(value) }
            return value
        } catch {
            let error = MediaError(error)
            monitor.update { $0 = error.code == .cancelled ? .idle : .failed(error) }
            throw error
        }
    }
}
