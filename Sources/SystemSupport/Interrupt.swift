import Glibc
import MediaPrimitives
import Synchronization

/// Task cancellation for code that blocks: a flag that loops and FFmpeg's callbacks look at, and that ends any wait.
package final class Interrupt: Sendable {
    /// A wish to be woken, until it is ended.
    final class Observation: Sendable {
        fileprivate let wake: @Sendable () -> Void
        private let lineage: [Interrupt]

        fileprivate init(of lineage: [Interrupt], wake: @escaping @Sendable () -> Void) {
            self.lineage = lineage
            self.wake = wake
            for interrupt in lineage { interrupt.observers.withLock { $0[ObjectIdentifier(self)] = self } }
        }

        func end() {
            for interrupt in lineage { interrupt.observers.withLock { $0[ObjectIdentifier(self)] = nil } }
        }
    }

    /// A wait on something outside this process that lasts longer than this is a stall.
    package static let stallPatience = Duration.seconds(2)

    private let flag = Atomic(false)
    private let parents: [Interrupt]
    private let observers = Mutex<[ObjectIdentifier: Observation]>([:])
    private let didStall: (@Sendable () -> Void)?

    /// A child is raised with its parent, and can also be raised alone.
    package convenience init(parent: Interrupt? = nil) { self.init(parents: parent.map { [$0] } ?? [], didStall: nil) }

    package convenience init(parents first: Interrupt, _ second: Interrupt) {
        self.init(parents: [first, second], didStall: nil)
    }

    init(parents: [Interrupt], didStall: (@Sendable () -> Void)?) {
        self.parents = parents
        self.didStall = didStall
    }

    package var isRaised: Bool { flag.load(ordering: .sequentiallyConsistent) || parents.contains(where: \.isRaised) }

    package func raise() {
        flag.store(true, ordering: .sequentiallyConsistent)
        for observer in observers.withLock({ Array($0.values) }) { observer.wake() }
    }

    package func check() throws(MediaError) {
        if isRaised { throw .cancelled }
    }

    /// Says that the job is only waiting, so that others need not wait for it.
    package func noteStall() {
        for interrupt in lineage { interrupt.didStall?() }
    }

    /// Runs a wait that `wake` can end. The wait must look at `isRaised` first, and `wake` may come late.
    package func waking<Value, Failure>(
        with wake: @escaping @Sendable () -> Void, _ wait: () throws(Failure) -> Value
    ) throws(Failure) -> Value {
        let observation = observe(wake)
        defer { observation.end() }
        return try wait()
    }

    func observe(_ wake: @escaping @Sendable () -> Void) -> Observation { Observation(of: lineage, wake: wake) }

    /// Blocks for this long, unless the interrupt is raised first.
    package func sleep(for duration: Duration) throws(MediaError) {
        _ = try Monitor(()).wait(self, until: .now + duration) { _ in Never?.none }
    }

    /// Blocks until a descriptor has bytes or has ended. False if the deadline comes first.
    package func waitUntilReadable(_ descriptor: Int32, until deadline: ContinuousClock.Instant? = nil)
        throws(MediaError) -> Bool
    {
        var alone = pollfd(fd: descriptor, events: Int16(POLLIN), revents: 0)
        try check()
        if poll(&alone, 1, 0) > 0 { return true }
        let (bell, rope) = try Channel.pair()
        return try waking(with: rope.hangUp) { () throws(MediaError) in
            var watched = [descriptor, bell.socket.number].map { pollfd(fd: $0, events: Int16(POLLIN), revents: 0) }
            while watched[0].revents == 0 {
                try check()
                let left = deadline.map { max(0, ($0 - .now) / .milliseconds(1)) }
                let ready = poll(&watched, 2, left.map { Int32(min($0.rounded(.up), 1e9)) } ?? -1)
                if ready == 0, left == 0 { return false }
            }
            return true
        }
    }

    private var lineage: [Interrupt] { [self] + parents.flatMap(\.lineage) }
}
