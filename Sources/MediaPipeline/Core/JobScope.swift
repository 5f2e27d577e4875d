import MediaReading
import Synchronization
import SystemSupport

/// What the stages of one run share. When the run ends, however it ends, all their threads have ended too.
package final class JobScope: Sendable {
    package let interrupt: Interrupt
    /// The threads that a decoder or an encoder may use.
    package let threadCount: Int
    package let threads = ThreadGroup()
    private let notes = Mutex<[String]>([])

    private init(interrupt: Interrupt, threadCount: Int) {
        self.interrupt = interrupt
        self.threadCount = threadCount
    }

    /// With no `threadCount`, the run uses the cores that the process may use.
    package static func run<Value>(_ parent: Interrupt, threadCount: Int? = nil, _ body: (JobScope) throws -> Value)
        throws -> Value
    {
        let scope = JobScope(
            interrupt: Interrupt(parent: parent), threadCount: min(max(1, threadCount ?? usableCoreCount), 1024))
        defer {
            scope.interrupt.raise()
            scope.threads.join()
        }
        return try body(scope)
    }

    /// Flaws that did not stop the run, each once.
    package var warnings: [String] { notes.withLock { $0 } }

    package func warn(_ text: String) { notes.withLock { if !$0.contains(text) { $0.append(text) } } }

    package func noteFlaws(of file: MediaFile, isDamaged: Bool) {
        for text in file.warnings(isDamaged: isDamaged) { warn(text) }
    }
}
