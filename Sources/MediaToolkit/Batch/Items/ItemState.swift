import FFmpegCore
import FoundationEssentials
import MediaReading
import SystemSupport

/// What an item's folder holds and what it was made from.
///
/// Each item keeps its own, so shards share nothing, and a killed run loses only the outputs that were under way.
struct ItemState: Codable, Equatable {
    struct File: Codable, Equatable {
        let name: String
        let bytes: Int64
    }

    struct Record: Codable, Equatable {
        /// See `Recipe.key(of:content:)`. Nil while the files cannot be trusted.
        var key: String?
        /// The first is the one that the manifest names.
        var files: [File]
        /// Further members of the manifest, such as hashes.
        var values: [String: String] = [:]
    }

    static let fileName = "batch-state.json"
    private static let currentVersion = 1

    private var version = currentVersion
    /// Stands for the source's bytes; nil where nothing can.
    var content: String?
    var duration: Double?
    var size: PixelSize?
    /// By the raw value of the output.
    var outputs: [String: Record] = [:]

    init() {}

    /// A state that cannot be read is no loss: everything is made again.
    init(folder: FilePath) {
        let path = folder.appending(Self.fileName)
        self = (try? StoredDocument.read(path, version: Self.currentVersion, remedy: "")) ?? ItemState()
        // These names will be removed from the disk one day, so none may lead out of the folder.
        outputs = outputs.filter { $0.value.files.allSatisfy { !$0.name.utf8.contains(UInt8(ascii: "/")) } }
    }

    subscript(output: Batch.Output) -> Record? {
        get { outputs[output.rawValue] }
        set { outputs[output.rawValue] = newValue }
    }

    var fileNames: Set<String> { Set(outputs.values.flatMap(\.files).map(\.name)) }

    func write(to folder: FilePath) throws {
        let encoder = JSONEncoder()
        encoder.outputFormatting = [.sortedKeys, .withoutEscapingSlashes]
        try OutputFile.write(try encoder.encode(self) + Array("\n".utf8), to: folder.appending(Self.fileName))
    }
}

extension ItemState.Record {
    /// The record of files that have just been written.
    init(_ paths: [FilePath], values: [String: String] = [:]) {
        self.init(
            key: nil, files: paths.map { ItemState.File(name: $0.name.text, bytes: $0.status?.size ?? -1) },
            values: values)
    }
}
