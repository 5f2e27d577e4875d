import Glibc
import SystemSupport

extension FileDescriptor {
    struct LockFailure: Error {
        let code: Int32
    }

    /// `F_OFD_SETLK`. Such a lock belongs to the open file, so it works between threads too, and ends with its process.
    private static let setLock: Int32 = 37

    /// Locks one byte, which need not exist. False if someone else has it.
    func tryLock(byte: Int64, isExclusive: Bool) throws(LockFailure) -> Bool {
        if change(byte: byte, to: isExclusive ? F_WRLCK : F_RDLCK) { return true }
        guard errno == EAGAIN || errno == EACCES || errno == EINTR else { throw LockFailure(code: errno) }
        return false
    }

    func unlock(byte: Int64) { _ = change(byte: byte, to: F_UNLCK) }

    /// `count` bytes, or fewer where the file ends or cannot be read.
    func bytes(at offset: Int64, count: Int) -> [UInt8] {
        [UInt8](unsafeUninitializedCapacity: count) { buffer, filled in
            let wanted = UnsafeMutableRawBufferPointer(start: buffer.baseAddress, count: count)
            filled = (try? read(into: wanted, at: offset)) ?? 0
        }
    }

    /// The space that the file takes, which for a sparse one is less than its size.
    var allocatedBytes: Int64 {
        var status = stat()
        return fstat(number, &status) == 0 ? Int64(status.st_blocks) * 512 : 0
    }

    private func change(byte: Int64, to type: Int32) -> Bool {
        var lock = flock(l_type: Int16(type), l_whence: Int16(SEEK_SET), l_start: off_t(byte), l_len: 1, l_pid: 0)
        return fcntl(number, Self.setLock, &lock) == 0
    }
}
