import Glibc
import MediaPrimitives

extension FileDescriptor {
    /// `F_OFD_SETLK`. Such a lock belongs to the open file, so it works between threads too, and ends with its process.
    private static let setLock: Int32 = 37

    /// Locks one byte, which need not exist. False if someone else has it.
    package func tryLock(byte: Int64, isExclusive: Bool) throws(Failure) -> Bool {
        if change(byte: byte, to: isExclusive ? F_WRLCK : F_RDLCK) { return true }
        guard errno == EAGAIN || errno == EACCES || errno == EINTR else { throw Failure(code: errno) }
        return false
    }

    package func unlock(byte: Int64) { _ = change(byte: byte, to: F_UNLCK) }

    private func change(byte: Int64, to type: Int32) -> Bool {
        var lock = flock(l_type: Int16(type), l_whence: Int16(SEEK_SET), l_start: off_t(byte), l_len: 1, l_pid: 0)
        return fcntl(number, Self.setLock, &lock) == 0
    }
}

extension FilePath {
    /// Locks this folder for as long as the result lives. A file system without locks gives no protection.
    /// - Parameters:
    ///   - isShared: Whether other shared holders are welcome.
    ///   - interrupt: Ends the wait.
    ///   - willWait: Called once if someone else holds the lock.
    /// - Returns: The holder of the lock.
    /// - Throws: `cannotWrite` if the folder cannot be opened.
    package func lockFolder(isShared: Bool, interrupt: Interrupt, willWait: () -> Void) throws -> FileDescriptor {
        let folder: FileDescriptor
        do { folder = try FileDescriptor(opening: self, flags: O_RDONLY | O_DIRECTORY) } catch {
            throw MediaError(writing: self, errno: error.code)
        }
        var hasWaited = false
        while flock(folder.number, (isShared ? LOCK_SH : LOCK_EX) | LOCK_NB) != 0, errno == EWOULDBLOCK {
            if !hasWaited { willWait() }
            hasWaited = true
            try interrupt.sleep(for: .milliseconds(50))
        }
        return folder
    }
}
