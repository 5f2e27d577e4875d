import Glibc
import MediaPrimitives

extension FilePath {
    /// The names in this folder, in order.
    package func listing() throws(MediaError) -> [FilePath] {
        guard let folder = withCString({ opendir($0) }) else { throw MediaError(reading: description, errno: errno) }
        defer { closedir(folder) }
        var names: [FilePath] = []
        errno = 0
        while let entry = readdir(folder), let offset = MemoryLayout<dirent>.offset(of: \.d_name) {
            let start = UnsafeRawPointer(entry) + offset
            let length = strlen(start.assumingMemoryBound(to: CChar.self))
            let name = FilePath(bytes: UnsafeRawBufferPointer(start: start, count: length))
            if name != FilePath("."), name != FilePath("..") { names.append(name) }
            errno = 0
        }
        guard errno == 0 else { throw MediaError(reading: description, errno: errno) }
        return names.sorted()
    }

    package func removeIfEmptyFolder() { _ = withCString { rmdir($0) } }

    /// Whether the last component is a symbolic link.
    package var isSymbolicLink: Bool {
        var status = stat()
        return withCString { lstat($0, &status) } == 0 && status.st_mode & S_IFMT == S_IFLNK
    }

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
            try interrupt.pause(for: .milliseconds(50))
        }
        return folder
    }
}

extension Interrupt {
    /// Sleeps for a short while, and then throws if the interrupt is raised.
    package func pause(for span: Duration) throws(MediaError) {
        usleep(useconds_t(span / .microseconds(1)))
        try check()
    }
}
