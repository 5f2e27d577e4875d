import FFmpegCore
public import FoundationEssentials
import MediaPipeline
import SystemSupport

extension Batch.Recipe {
    /// Makes the outputs of one upload, such as in a server's handler. It keeps no state and writes no manifest.
    ///
    /// ```swift
    /// let item = try await Batch.Recipe.standard.run(on: asset, into: folder.appending(path: "story-42"))
    /// print(item.blurHash ?? "", item.outputs?["video"]?.bytes ?? 0)
    /// ```
    /// - Parameters:
    ///   - asset: A video, a photo or a sound.
    ///   - folder: Where the files go, each whole or not at all.
    ///   - id: The item's name. The default is the folder's.
    ///   - progress: Called with the share that is done, on no particular thread.
    /// - Returns: The item, with paths relative to the folder.
    /// - Throws: Why an output cannot be made. Those before it stay in the folder.
    @discardableResult
    public func run(
        on asset: MediaAsset, into folder: URL, id: String? = nil,
        progress: @escaping @Sendable (Double) -> Void = { _ in }
    ) async throws(MediaError) -> Manifest.Item {
        try validate()
        let path = try FilePath(local: folder)
        return try await WorkLimiter.heavy.run { interrupt in
            let file = try asset.file(interrupt)
            let kind = try Batch.Kind(of: file)
            var recipe = completed(for: kind)
            recipe.defaultSound = asset.options.audioTrack
            let maker = OutputMaker(file: file, kind: kind, recipe: recipe, folder: path, interrupt: interrupt) { _ in
                Effort()
            }
            var state = ItemState()
            try state.describe(file, as: kind, interrupt: interrupt)
            let outputs = recipe.outputs.filter(maker.canMake)
            _ = try maker.make(outputs, progress: progress) { records in
                for (output, record) in records { state[output] = record }
            }
            var item = Manifest.Item(id: id ?? path.name.text, source: Batch.Input(asset.url).location.source)
            state.fill(&item, with: outputs, prefix: "")
            return item
        }
    }
}
