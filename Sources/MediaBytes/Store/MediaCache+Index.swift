import FFmpegCore
import MediaPrimitives
import SystemSupport

extension MediaCache {
    /// Runs `body` in a transaction. If the index proves damaged it is rebuilt, and `body` runs again.
    ///
    /// The index is opened anew each time, so a long-lived process follows a rebuilt or deleted cache.
    func withIndex<Value>(_ interrupt: Interrupt, _ body: (CacheIndex) throws -> Value) throws -> Value {
        guard let lock = try files.lock(.index, patience: .seconds(120), interrupt: interrupt) else {
            throw MediaError(
                .cannotWrite, "Another process has held the cache \(files.root) for 2 minutes. Resume it or end it.")
        }
        var events: [Event] = []
        defer {
            lock.release()
            for event in events { onEvent?(event) }
        }
        func attempt() throws -> Value {
            let index = try CacheIndex(folder: files, policy: policy, lock: lock)
            let outcome = Result { try body(index) }
            if case .failure(let failure as Database.Failure) = outcome { throw failure }
            // Files that were removed before a refusal stay removed, so their rows must go too.
            try index.commit()
            events += index.events
            return try outcome.get()
        }
        do {
            do {
                return try attempt()
            } catch let failure as Database.Failure where failure.isDamage {
                FilePath(bytes: files.indexFile.bytes + "-journal".utf8).remove()
                files.indexFile.remove()
                events.append(.indexRebuilt)
                return try attempt()
            }
        } catch let failure as Database.Failure {
            throw MediaError(
                failure.isDiskFull ? .insufficientStorage : .cannotWrite,
                advising:
                    "Cannot use \(files.indexFile): \(failure.message). Check the disk, or choose another \(.cacheFolder)."
            )
        }
    }
}
