import MediaPrimitives

/// The bytes of one input, wherever they are. Any number of threads may read at once; reads block.
package protocol ByteSource: AnyObject, Sendable {
    /// The input as messages show it: quoted, with no query or credentials.
    var name: String { get }
    var length: Int64 { get }
    /// The local file behind the source, which no output may replace.
    var identity: FileStatus.Identity? { get }
    /// The URL that a playlist's references resolve against; nil unless the input is named or served as a playlist.
    var playlistAddress: String? { get }
    /// Changes whenever a remote file does. Nil for a local file, and where the server gives no way to tell.
    var version: String? { get }

    /// Reads at least one byte, or none at the end.
    func read(into buffer: UnsafeMutableRawBufferPointer, at offset: Int64, interrupt: Interrupt) throws -> Int

    /// Opens what this playlist refers to, already resolved against `playlistAddress`, or refuses to.
    func openReference(_ address: String, interrupt: Interrupt) throws -> any ByteSource
}

extension ByteSource {
    package var version: String? { nil }

    /// `count` bytes, or fewer where the source ends.
    package func bytes(at offset: Int64, count: Int, interrupt: Interrupt) throws -> [UInt8] {
        guard offset >= 0, offset < length, count > 0 else { return [] }
        let wanted = Int(min(Int64(count), length - offset))
        return try [UInt8](unsafeUninitializedCapacity: wanted) { buffer, filled in
            while filled < wanted {
                let rest = UnsafeMutableRawBufferPointer(
                    rebasing: UnsafeMutableRawBufferPointer(buffer)[filled..<wanted])
                let count = try read(into: rest, at: offset + Int64(filled), interrupt: interrupt)
                if count == 0 { break }
                filled += count
            }
        }
    }
}
