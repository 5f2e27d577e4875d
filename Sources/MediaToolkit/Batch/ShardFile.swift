import FFmpegCore
import MediaPrimitives
import SystemSupport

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

    static func joinedItems(in folder: FilePath) throws -> (items: [Manifest.Item], shardCount: Int) {
        let shards = finishedShards(in: folder).sorted { $0.number < $1.number }
        guard let first = shards.first else {
            throw MediaError(
                .notFound, advising: "\(folder) holds no finished shard. Run \(.batch) there with \(.shard) first.")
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
        var items = [Manifest.Item]()
        var batch: String?
        for shard in shards {
            let file: ShardFile = try StoredDocument.read(
                path(of: shard, in: folder), version: version, remedy: "Run shard \(shard) again.")
            if let batch, file.batch != batch {
                throw MediaError(
                    .damagedInput,
                    "Shards \(first) and \(shard) in \(folder) had different inputs, recipes or versions of mediatool. "
                        + "Run all shards again with the same ones; finished work is kept.")
            }
            batch = file.batch
            items += file.items
        }
        return (items, first.count)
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
