import FFmpegCore
public import FoundationEssentials
import SystemSupport

extension Batch {
    /// One of several parts of a batch. An item's part depends on its id alone, on any machine and in any version.
    public struct Shard: Hashable, Sendable, CustomStringConvertible {
        /// Which part this is, from 1.
        public let number: Int
        /// How many parts there are.
        public let count: Int

        /// Creates a shard; nil unless `number` is from 1 to `count`, and `count` at most a million.
        public init?(number: Int, count: Int) {
            guard number >= 1, number <= count, count <= 1_000_000 else { return nil }
            (self.number, self.count) = (number, count)
        }

        /// Reads a shard typed as `2/8`.
        public init?(_ text: String) {
            let sides = text.split(separator: "/", omittingEmptySubsequences: false).map { Int($0.trimmed) }
            guard sides.count == 2, let number = sides[0], let count = sides[1] else { return nil }
            self.init(number: number, count: count)
        }

        /// Whether the item with this id belongs to the shard.
        public func contains(id: String) -> Bool {
            Int(SHA256.hexDigest(of: [id]).suffix(12), radix: 16).map { $0 % count } == number - 1
        }

        /// The shard as `2/8`.
        public var description: String { "\(number)/\(count)" }
    }

    /// Joins the shards in an output folder into the manifest that one run would have written.
    /// - Returns: The manifest, which is also written to the folder.
    /// - Throws: `notFound` if a shard or one of its outputs is missing, and `damagedInput` if the shards are not of
    ///   one batch. Any older manifest is then left as it was.
    public static func merge(in folder: URL) async throws(MediaError) -> Manifest {
        try await runBlocking { interrupt in
            let manifest = Manifest(items: try ShardFile.joinedItems(in: FilePath(folder)))
            for item in manifest.items {
                try interrupt.check()
                let paths = [item.poster, item.placeholder, item.storyboard, item.bif, item.video].compactMap(\.self)
                if let missing = paths.map(FilePath(folder).appending).first(where: { $0.status == nil }) {
                    throw MediaError(
                        .notFound, "\(missing) is missing. Copy each shard's whole output here, or run its shard again."
                    )
                }
            }
            try manifest.write(toFolder: folder)
            return manifest
        }
    }
}

/// A finished shard's part of the manifest: `shards/2-of-8.json`. It is there only once the shard has ended.
struct ShardFile: Decodable {
    private static let version = 1

    /// The digest of the whole batch's items and recipe.
    let batch: String
    let items: [Manifest.Item]

    static func write(
        _ shard: Batch.Shard, batch: String, count: Int, in folder: FilePath, _ item: (Int) throws(MediaError) -> JSON
    ) throws {
        try StoredDocument.write(
            ["version": version, "batch": batch], count: count, to: path(of: shard, in: folder), item)
    }

    /// Removes what a later merge must not mistake for the result of the run that starts now.
    static func removeOutdated(in folder: FilePath, before starting: Batch.Shard?) {
        for shard in finishedShards(in: folder) where shard == starting || shard.count != starting?.count {
            path(of: shard, in: folder).remove()
        }
    }

    static func joinedItems(in folder: FilePath) throws -> [Manifest.Item] {
        let shards = finishedShards(in: folder).sorted { $0.number < $1.number }
        guard let first = shards.first else {
            throw MediaError(
                .notFound, "\(folder) holds no finished shard. Run 'mediatool batch' there with --shard I/N first.")
        }
        if let other = shards.first(where: { $0.count != first.count }) {
            throw MediaError(
                .damagedInput, "\(folder) holds shards \(first) and \(other), of different splits. Run one split again."
            )
        }
        let missing = Set(1...first.count).subtracting(shards.map(\.number)).sorted()
        guard missing.isEmpty else {
            let list = missing.prefix(20).map { "\($0)/\(first.count)" } + (missing.count > 20 ? ["..."] : [])
            throw MediaError(
                .notFound,
                "\(folder) lacks shard \(list.joined(separator: ", ")). Run what is missing to its end, then merge again."
            )
        }
        var (items, batch) = ([Manifest.Item](), String?.none)
        for shard in shards {
            let file: ShardFile = try StoredDocument.read(
                path(of: shard, in: folder), version: version, remedy: "Run shard \(shard) again.")
            guard file.batch == batch ?? file.batch else {
                throw MediaError(
                    .damagedInput,
                    "Shards \(first) and \(shard) in \(folder) had different inputs, recipes or versions of mediatool. "
                        + "Run all shards again with the same ones; finished work is kept.")
            }
            batch = file.batch
            items += file.items
        }
        return items
    }

    private static func path(of shard: Batch.Shard, in folder: FilePath) -> FilePath {
        folder.appending("shards/\(shard.number)-of-\(shard.count).json")
    }

    private static func finishedShards(in folder: FilePath) -> [Batch.Shard] {
        ((try? folder.appending("shards").listing()) ?? []).compactMap { name in
            Batch.Shard(name.stem.text.replacing("-of-", with: "/")).flatMap {
                path(of: $0, in: folder).name == name ? $0 : nil
            }
        }
    }
}
