import Glibc

/// Enough of an open file's state to tell later whether someone has written over it.
struct FileSnapshot: Sendable {
    private struct Stamp: Equatable {
        let size: Int64
        let modified: [Int]
        /// Also moves when a file is renamed, linked or given other permissions.
        let changed: [Int]

        init(_ file: FileDescriptor) {
            var status = stat()
            fstat(file.number, &status)
            size = Int64(status.st_size)
            modified = [status.st_mtim.tv_sec, status.st_mtim.tv_nsec]
            changed = [status.st_ctim.tv_sec, status.st_ctim.tv_nsec]
        }
    }

    private static let sampleSize = 4096

    private let stamp: Stamp
    private let ends: [UInt8]

    init(of file: FileDescriptor) {
        stamp = Stamp(file)
        ends = Self.ends(of: file, length: stamp.size)
    }

    var length: Int64 { stamp.size }

    /// A recording that has only grown still holds the bytes that were opened, and so does a renamed file.
    func stillHolds(for file: FileDescriptor) -> Bool {
        let now = Stamp(file)
        if now == stamp { return true }
        let wasRewritten = now.size <= stamp.size && now.modified != stamp.modified
        return !wasRewritten && Self.ends(of: file, length: stamp.size) == ends
    }

    private static func ends(of file: FileDescriptor, length: Int64) -> [UInt8] {
        let count = Int(min(length, Int64(sampleSize)))
        return file.bytes(at: 0, count: count) + file.bytes(at: length - Int64(count), count: count)
    }
}
