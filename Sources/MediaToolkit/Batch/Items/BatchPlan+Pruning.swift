import SystemSupport

extension BatchPlan {
    /// Removes the items in the output folder that the plan does not have, and counts them. Only files that an item's
    /// state lists are touched, and never one that is now an input.
    func prune(_ output: FilePath, passedOver: Set<String>, isDryRun: Bool, interrupt: Interrupt) throws -> Int {
        let wanted = Set(entries.filter { !passedOver.contains($0.id) }.map { FilePath(Self.folderName(for: $0.id)) })
        let former = ((try? output.listing()) ?? []).filter { !wanted.contains($0) }.map(output.appending).filter {
            !$0.isSymbolicLink && $0.appending(ItemState.fileName).status != nil
        }
        guard !isDryRun, !former.isEmpty else { return former.count }
        let sources = Set(
            entries.compactMap { if case .path(let path) = $0.location { path.status?.identity } else { nil } })
        for folder in former {
            try interrupt.check()
            // The state goes last, so that a run that is killed here is finished by the next.
            for name in Array(ItemState(folder: folder).fileNames) + [ItemState.fileName] {
                let isSource = folder.appending(name).status.map { sources.contains($0.identity) } ?? false
                if !isSource { ItemState.remove(name, from: folder) }
            }
            folder.removeIfEmptyFolder()
        }
        return former.count
    }
}
