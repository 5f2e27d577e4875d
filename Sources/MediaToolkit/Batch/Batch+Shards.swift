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
