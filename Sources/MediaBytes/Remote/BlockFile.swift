import FFmpegCore
import SystemSupport

/// A sparse file of numbered blocks, each of which proves itself whole, so that no separate map can be wrong.
///
///     | stamp, checksum | block 0 | stamp, checksum | block 1 |      (a hole)      | stamp, checksum | block 3 |
///
/// The stamp stands for the remote file's version. A hole, a torn write and another version's bytes all read as absent.
struct BlockFile: Sendable {
    static let blockSize: Int64 = 64 << 10
    private static let headerSize = 8
    let file: FileDescriptor
    private let stamp: [UInt8]

    init(_ file: FileDescriptor, version: String?) {
        self.file = file
        stamp = Self.littleEndian(checksum(of: Array((version ?? "").utf8)[...]) | 1)
    }

    /// A quick look, which `read` may still contradict.
    func seemsToHold(_ number: Int64) -> Bool { file.bytes(at: offset(of: number), count: stamp.count) == stamp }

    func read(_ number: Int64, count: Int) -> ArraySlice<UInt8>? {
        let record = file.bytes(at: offset(of: number), count: Self.headerSize + count)
        let block = record.dropFirst(Self.headerSize)
        return block.count == count && record.starts(with: stamp) && record.starts(with: header(of: block))
            ? block : nil
    }

    func write(_ block: ArraySlice<UInt8>, as number: Int64) throws {
        try (header(of: block) + block).withUnsafeBytes { try file.write($0, at: offset(of: number)) }
    }

    private func offset(of number: Int64) -> Int64 { number * (Self.blockSize + Int64(Self.headerSize)) }

    private func header(of block: ArraySlice<UInt8>) -> [UInt8] { stamp + Self.littleEndian(checksum(of: block)) }

    private static func littleEndian(_ value: UInt32) -> [UInt8] { withUnsafeBytes(of: value.littleEndian, Array.init) }
}
