import Glibc
import MediaPrimitives
import SystemSupport

/// A hold on one byte of the cache's lock file. The kernel drops it when the process ends, however it ends.
package final class CacheLock: Sendable {
    enum Slot {
        /// Held while the index is open, and while entries are added or removed.
        case index
        /// Held by whoever makes this entry.
        case making(CacheKey)
        /// Shared by the entry's users, and taken only under `index`.
        case using(CacheKey)

        var byte: Int64 {
            switch self {
            case .index: 0
            case .making(let key): key.number * 2 + 1
            case .using(let key): key.number * 2 + 2
            }
        }
    }

    private let file: FileDescriptor
    private let slot: Slot

    fileprivate init(file: FileDescriptor, slot: Slot) {
        self.file = file
        self.slot = slot
    }

    deinit { release() }

    func release() { file.unlock(byte: slot.byte) }

    /// Whether anyone, in any process, is using the entry.
    func seesUsers(of key: CacheKey) -> Bool {
        let byte = Slot.using(key).byte
        defer { file.unlock(byte: byte) }
        return (try? file.tryLock(byte: byte, isExclusive: true)) == false
    }
}

extension CacheFolder {
    /// Waits for a lock. Nil if someone else still has it after `patience`.
    func lock(_ slot: CacheLock.Slot, patience: Duration?, interrupt: Interrupt) throws(MediaError) -> CacheLock? {
        var isExclusive = true
        if case .using = slot { isExclusive = false } else { try prepare() }
        let file: FileDescriptor
        do {
            file = try openForWriting(lockFile)
        } catch {
            throw MediaError(writing: lockFile, errno: error.code)
        }
        let start = ContinuousClock.now
        while true {
            do {
                if try file.tryLock(byte: slot.byte, isExclusive: isExclusive) {
                    return CacheLock(file: file, slot: slot)
                }
            } catch {
                throw MediaError(writing: lockFile, errno: error.code)
            }
            // A blocking wait could not be cancelled.
            let waited = ContinuousClock.now - start
            if let patience, waited >= patience { return nil }
            if waited > Interrupt.stallPatience { interrupt.noteStall() }
            try interrupt.sleep(for: min(.microseconds(200) + waited / 8, .milliseconds(20)))
        }
    }
}
