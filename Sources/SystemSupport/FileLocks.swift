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

/// Holds a folder for as long as it lives. A file system without locks gives no protection.
///
/// The lock is on a file, because NFS shares the locks of files between machines and not those of folders.
package final class FolderLock: Sendable {
    private let path: FilePath
    private let file: FileDescriptor

    /// - Parameters:
    ///   - folder: A folder that exists.
    ///   - isShared: Whether other shared holders are welcome.
    ///   - interrupt: Ends the wait.
    ///   - willWait: Called once if someone else holds the lock.
    /// - Throws: `cannotWrite` if the folder cannot be written.
    package init(_ folder: FilePath, isShared: Bool, interrupt: Interrupt, willWait: () -> Void = {}) throws {
        let path = folder.appending(".mediatool.lock")
        var hasWaited = false
        while true {
            let file: FileDescriptor
            do { file = try FileDescriptor(opening: path, flags: O_RDWR | O_CREAT | O_NOFOLLOW) } catch {
                throw MediaError(writing: folder, errno: error.code)
            }
            // Whoever may write the folder must be able to take the lock after us.
            if let permissions = folder.status?.permissions { fchmod(file.number, permissions & 0o666) }
            while (try? file.tryLock(byte: 0, isExclusive: !isShared)) == false {
                if !hasWaited { willWait() }
                hasWaited = true
                try interrupt.sleep(for: .milliseconds(50))
            }
            // The last holder removes the file, and a lock on a removed file holds nothing.
            if path.status?.identity == file.status.identity {
                self.path = path
                self.file = file
                return
            }
        }
    }

    deinit {
        let isLastHolder = (try? file.tryLock(byte: 0, isExclusive: true)) != false
        if isLastHolder { path.remove() }
    }
}
