import FFmpegCore
import MediaReading
import SystemSupport

/// Brings one item's folder up to date, opening its source once.
struct ItemJob {
    let order: WorkOrder
    let setup: WorkerSetup
    let recipe: Batch.Recipe
    let interrupt: Interrupt
    /// Asks the budget for room, and gives the threads to use. Blocks.
    let claim: (ResourceBudget.Claim) throws -> Int
    /// Takes the share of the item that is done. Each call also shows that the worker is alive.
    let progress: @Sendable (Double) -> Void

    func run() -> WorkResult {
        var result = WorkResult(item: Manifest.Item(id: order.id, source: order.source))
        do { try update(&result) } catch { result = order.failed(MediaError(error)) }
        return result
    }

    private func update(_ result: inout WorkResult) throws {
        let (source, options) = try openSource()
        var folder = try ItemFolder(
            id: order.id, in: FilePath(percentEncoded: setup.folder), recipe: recipe,
            content: content(of: source, track: options.videoTrackID), source: source.identity)
        let stale = folder.staleOutputs
        if !stale.isEmpty {
            let file = try MediaFile(
                source: source, limits: options.limits, track: options.videoTrackID, interrupt: interrupt)
            let (size, duration) = (try file.shownSize(interrupt), try file.duration(interrupt))
            // A photo has nothing to scrub through or to play.
            let wanted = stale.filter { !file.format.isStill || $0 == .poster || $0 == .placeholder }
            if !setup.isDryRun {
                try folder.begin(stale, size: size, duration: duration)
                let omitted = stale.filter { !wanted.contains($0) }.map { ($0, ItemState.Record([])) }
                try folder.keep(Dictionary(uniqueKeysWithValues: omitted))
                result.warnings = try make(wanted, of: file, in: &folder)
            }
            result.outputs = wanted
        }
        folder.describe(in: &result.item)
    }

    /// Gives the warnings.
    private func make(_ outputs: [Batch.Output], of file: MediaFile, in folder: inout ItemFolder) throws -> [String] {
        var warnings: [String] = []
        let pictures = outputs.filter { $0 != .video }
        let pictureShare = pictures.isEmpty ? 0 : outputs.contains(.video) ? 0.4 : 1
        if !pictures.isEmpty {
            let threads = try claim(ResourceBudget.Claim(for: file, isEncoding: false))
            var pass = try PicturePass(pictures, of: file, recipe: recipe, folder: folder.path, interrupt: interrupt)
            try folder.keep(pass.run(threads: threads) { progress($0 * pictureShare) })
            warnings = file.warnings(isDamaged: pass.isDamaged)
        }
        if outputs.contains(.video), let settings = recipe.video {
            var job = try ExportJob(file: file, settings: settings, interrupt: interrupt)
            let threads = try claim(ResourceBudget.Claim(for: file, isEncoding: job.plan().video != .copied))
            let output = try OutputFile(path: folder.path.appending("video.mp4"), sparing: file.source.identity)
            let report = try job.write(
                to: MovieDestination(output, threadCount: threads) { [progress] in
                    progress(pictureShare + $0 * (1 - pictureShare))
                })
            try output.commit()
            try folder.keep([.video: ItemState.Record([output.path])])
            warnings += report.warnings.filter { !warnings.contains($0) }
        }
        return warnings
    }

    private func openSource() throws -> (any ByteSource, MediaAsset.Options) {
        let location = Batch.Input.Location(address: order.address)
        if case .path(let path) = location, path.status?.kind == .folder { _ = try path.listing() }
        let asset = MediaAsset(url: Batch.Input(location, id: nil).url, options: setup.assetOptions.options)
        return (try asset.openSource(interrupt), asset.options)
    }

    /// What stands for the source's bytes. A playlist has nothing: its segments can change while it does not.
    private func content(of source: any ByteSource, track: Int?) throws -> String? {
        guard !source.mayBePlaylist else { return nil }
        let choice = track.map { "track \($0)" } ?? ""
        if let origin = source.origin, let version = origin.version {
            // A date and a length say too little to tell apart the files that one path gives for different queries.
            let place =
                origin.hasStrongTag ? order.source : origin.downloadDigest
            return SHA256.hexDigest(of: [place, version, "\(source.length)", choice])
        }

        var hash = SHA256()
        try hash.update(reading: source, interrupt: interrupt) { progress(0) }
        hash.update(Array(choice.utf8))
        return hash.hexDigest
    }
}
