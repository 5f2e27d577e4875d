import MediaReading
import SystemSupport

/// One item's folder. It keeps the state there true of the files at every moment, so that a run can die at any.
struct ItemFolder {
    let path: FilePath
    private let recipe: Batch.Recipe
    private let content: String?
    private let source: FileStatus.Identity?
    private var state: ItemState

    /// `content` stands for the source's bytes; with none, nothing counts as up to date.
    init(id: String, in output: FilePath, recipe: Batch.Recipe, content: String?, source: FileStatus.Identity?) throws {
        path = output.appending(BatchPlan.folderName(for: id))
        guard !path.isSymbolicLink else {
            throw MediaError(.cannotWrite, "\(path) is a link, which could lead out of the output folder. Remove it.")
        }
        (self.recipe, self.content, self.source, state) = (recipe, content, source, ItemState(folder: path))
    }

    /// The recipe's outputs that are missing, cut short, or made from other content or options.
    var staleOutputs: [Batch.Output] {
        recipe.outputs.filter { output in
            guard let record = state[output], record.key != nil, record.key == key(of: output) else { return true }
            return record.files.contains { path.appending($0.name).status?.size != $0.bytes }
        }
    }

    /// Withdraws the keys of what is about to be replaced, and clears away what no longer belongs here.
    mutating func begin(_ outputs: [Batch.Output], size: PixelSize, duration: MediaTime) throws {
        let before = state
        for output in outputs { state[output]?.key = nil }
        if content == nil || state.content != content {
            for output in Batch.Output.allCases where !recipe.outputs.contains(output) { state[output] = nil }
        }
        (state.content, state.size, state.duration) = (content, size, duration.seconds)
        try save(replacing: before)
        // Only a file system without unnamed files has these, after a kill.
        for name in try path.listing() where name.text.hasPrefix(".mediatool-") { path.appending(name).remove() }
    }

    /// Records outputs whose files are in place.
    mutating func keep(_ records: [Batch.Output: ItemState.Record]) throws {
        guard !records.isEmpty else { return }
        let before = state
        for (output, var record) in records {
            record.key = key(of: output)
            state[output] = record
        }
        try save(replacing: before)
    }

    /// Fills in a manifest item with those of the outputs that the recipe asks for.
    func describe(in item: inout Manifest.Item) {
        let wanted = recipe.outputs
        func record(_ output: Batch.Output) -> ItemState.Record? { wanted.contains(output) ? state[output] : nil }
        func relativePath(_ file: ItemState.File?) -> String? { file.map { "\(path.name.text)/\($0.name)" } }
        (item.duration, item.width, item.height) = (state.duration, state.size?.width, state.size?.height)
        item.poster = relativePath(record(.poster)?.files.first)
        item.placeholder = relativePath(record(.placeholder)?.files.first)
        item.storyboard = relativePath(record(.storyboard)?.files.first)
        item.bif = relativePath(record(.storyboard)?.files.first { $0.name == StoryboardBuilder.bifName })
        item.video = relativePath(record(.video)?.files.first)
        let values = record(.placeholder)?.values ?? [:]
        (item.blurHash, item.thumbHash) = (values["blurHash"], values["thumbHash"])
        (item.averageColor, item.dataURI) = (values["averageColor"], values["dataURI"])
    }

    private func key(of output: Batch.Output) -> String? { content.map { recipe.key(of: output, content: $0) } }

    private func save(replacing before: ItemState) throws {
        for name in before.fileNames.subtracting(state.fileNames) {
            if path.appending(name).status?.identity != source { path.appending(name).remove() }
        }
        try state.write(to: path)
    }
}
