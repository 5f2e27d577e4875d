import Glibc
import SystemSupport

/// An entry that was found or made, held against eviction.
struct HeldEntry<Value> {
    let entry: CacheEntry
    /// What the entry's record and file were read as.
    let value: Value
    let isHit: Bool
    let hold: CacheLock?
}

extension MediaCache {
    /// The asset, with whatever it downloads kept here and under this policy, unless it is to keep nothing.
    func adopting(_ asset: MediaAsset) -> MediaAsset {
        guard asset.isRemote, let own = asset.options.cache, own.folder != folder || own.policy != policy else {
            return asset
        }
        var options = asset.options
        options.cache = self
        return MediaAsset(url: asset.url, options: options)
    }
    /// Finds an entry, or makes it. Of all who ask at once, in any process, one makes it and the rest wait.
    /// - Parameters:
    ///   - kind: What is made.
    ///   - asset: What it is made of.
    ///   - id: Stands for the asset's content, which is otherwise looked at.
    ///   - recipe: All else that affects the result.
    ///   - interrupt: Ends the wait and the work.
    ///   - read: Gives the value of a stored entry, or nil if it cannot be used.
    ///   - make: Writes the entry's file, and gives its value and the report to store.
    /// - Returns: The entry, which stays until its hold is released.
    /// - Throws: What `make` throws, `insufficientStorage` or `cannotWrite`.
    func findOrMake<Value>(
        _ kind: CacheEntry.Kind, of asset: MediaAsset, id: String?, recipe: String, interrupt: Interrupt,
        read: (_ report: String, _ file: FilePath) -> Value?, make: (CacheDraft) throws -> (Value, report: String)
    ) throws -> HeldEntry<Value> {
        let (key, alias) = try key(kind, for: asset, id: id, recipe: recipe, interrupt: interrupt)
        if let hit = try withIndex(interrupt, { try find(key, alias: alias, in: $0, read: read) }) { return hit }
        let making = try files.lock(.making(key), patience: nil, interrupt: interrupt)
        defer { making?.release() }
        let madeMeanwhile = try withIndex(interrupt) { index -> HeldEntry<Value>? in
            if let hit = try find(key, alias: alias, in: index, read: read) { return hit }
            try index.add(1, to: .misses)
            index.events.append(.miss)
            files.removeAbandonedDrafts()
            try index.keepFreeSpace(adding: 0)
            return nil
        }
        if let madeMeanwhile { return madeMeanwhile }

        defer { files.removeDraft(of: key) }
        try files.makeFolder(files.drafts)
        try files.makeFolder(files.draftFolder(of: key))
        let draft = try CacheDraft(
            path: files.draftFolder(of: key).appending("draft"), cache: self, interrupt: interrupt)
        let (value, report) = try make(draft)
        let file = draft.output.descriptor
        try draft.checkSize(file.status.size)
        // Otherwise a power cut could leave a file of the right size with holes in it.
        if fdatasync(file.number) != 0, errno != EINVAL { throw MediaError(writing: draft.output.path, errno: errno) }
        try draft.output.commit()
        files.share(draft.output.path)
        let record = CacheRecord(
            owner: id.map(CacheRecord.owner) ?? "", label: id.map(CacheRecord.label) ?? asset.cacheLabel,
            length: file.status.size,
            ends: CacheRecord.ends(of: file), report: report,
            source: try asset.file(interrupt).source.origin?.downloadDigest ?? "")
        return try withIndex(interrupt) { index in
            let entry = try store(draft.output.path, as: key, record: record, in: index)
            try index.setAlias(alias, of: key)
            return HeldEntry(entry: entry, value: value, isHit: false, hold: try index.hold(key))
        }
    }

    private func find<Value>(_ key: CacheKey, alias: String?, in index: CacheIndex, read: (String, FilePath) -> Value?)
        throws
        -> HeldEntry<Value>?
    {
        guard let (row, record) = try index.usable(key), let value = read(record.report ?? "", files.file(of: key))
        else { return nil }
        try index.touch(key)
        try index.setAlias(alias, of: key)
        try index.add(1, to: .hits)
        try index.add(row.bytes, to: .bytesSaved)
        let entry = CacheEntry(row, in: files)
        index.events.append(.hit(entry))
        return HeldEntry(entry: entry, value: value, isHit: true, hold: try index.hold(key))
    }

    private func store(_ draft: FilePath, as key: CacheKey, record: CacheRecord, in index: CacheIndex) throws
        -> CacheEntry
    {
        try index.keepFreeSpace(adding: 0)
        try index.remove(key)
        try index.trim(addingBytes: record.length, exports: key.kind == .export ? 1 : 0)
        try index.add(key, record: record, bytes: record.length)
        let target = files.file(of: key)
        guard draft.withCString({ from in target.withCString { rename(from, $0) } }) == 0 else {
            throw MediaError(writing: target, errno: errno)
        }
        let row = CacheIndex.Row(
            key: key, label: record.label, bytes: record.length, created: record.created, used: record.created)
        let entry = CacheEntry(row, in: files)
        index.events.append(.stored(entry))
        return entry
    }
}
