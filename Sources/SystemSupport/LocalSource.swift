import Glibc
import MediaPrimitives

/// A file on this machine. A pipe is first copied to scratch space, because media needs seeking.
package final class LocalSource: ByteSource {
    package let name: String
    package let length: Int64
    package let identity: FileStatus.Identity?
    private let path: FilePath
    private let file: FileDescriptor

    package static let standardInput = FilePath("/dev/stdin")
    /// Stands for the playlist's folder, whose real name may hold characters that mean something in a URL.
    private static let folderAddress = "file:/playlist-folder/"

    package init(path: FilePath, byteLimit: Int64, interrupt: Interrupt) throws {
        let isStandardInput = path == Self.standardInput
        let name = isStandardInput ? "standard input" : path.description
        // Opening a device can act on it, so look first.
        if let kind = path.status?.kind, kind == .folder || kind == .device {
            let what = kind == .folder ? "a folder" : isStandardInput ? "a terminal or empty" : "a device"
            throw MediaError(.notMedia, "Cannot read \(name): it is \(what). Pass a file.")
        }
        let opened: FileDescriptor
        do {
            opened =
                isStandardInput
                ? try FileDescriptor(owning: fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 3))
                : try FileDescriptor(opening: path, flags: O_RDONLY | O_NONBLOCK | O_NOCTTY)
        } catch {
            throw MediaError(reading: name, errno: error.code)
        }
        file =
            opened.status.kind == .regular
            ? opened : try Self.spool(opened, name: name, byteLimit: byteLimit, interrupt: interrupt)
        (self.name, self.path) = (name, path)
        (length, identity) = (file.status.size, file.status.identity)
    }

    init(file: FileDescriptor, path: FilePath) {
        (self.file, self.path, name) = (file, path, path.description)
        (length, identity) = (file.status.size, file.status.identity)
    }

    package var playlistAddress: String? {
        ["m3u8", "m3u"].contains(path.fileExtension) ? Self.folderAddress + "playlist.m3u8" : nil
    }

    package func read(into buffer: UnsafeMutableRawBufferPointer, at offset: Int64, interrupt: Interrupt) throws -> Int
    {
        try interrupt.check()
        guard offset < length else { return 0 }
        do { return try file.read(into: buffer, at: offset) } catch {
            throw MediaError(reading: name, errno: error.code)
        }
    }

    package func openReference(_ address: String, interrupt: Interrupt) throws -> any ByteSource {
        let refusal = MediaError(
            .notMedia,
            "The playlist \(name) refers to something outside its own folder, which is never read. "
                + "Put its segments beside it, or pass its URL.")
        let isRelative = address.hasPrefix(Self.folderAddress)
        let written = String(address.trimmingPrefix(isRelative ? Self.folderAddress : "file:"))
        guard isRelative || written.hasPrefix("/"), let folder = path.parent.resolved else { throw refusal }

        // Playlists should hold URIs, but many hold plain file names.
        let spellings = [FilePath(written), FilePath(percentEncoded: String(written.prefix { $0 != "?" }))]
        guard let real = spellings.lazy.compactMap({ (isRelative ? folder.appending($0) : $0).resolved }).first else {
            if !isRelative || written.split(separator: "/").contains("..") { throw refusal }
            throw MediaError(.damagedInput, "The playlist \(name) lists \(spellings[1]), which is missing. Restore it.")
        }
        guard real.components.starts(with: folder.components), real.status?.kind == .regular else { throw refusal }
        return try LocalSource(path: real, byteLimit: 0, interrupt: interrupt)
    }

    private static func spool(
        _ pipe: FileDescriptor, name: String, byteLimit: Int64, interrupt: Interrupt
    ) throws -> FileDescriptor {
        let scratch = try FileDescriptor.scratch()
        let buffer = UnsafeMutableRawBufferPointer.allocate(byteCount: 1 << 16, alignment: 16)
        defer { buffer.deallocate() }
        let canReadWithoutBlocking = fcntl(pipe.number, F_GETFL) & O_NONBLOCK != 0
        var (total, waits) = (Int64(0), 0)
        while true {
            try interrupt.check()
            var watched = pollfd(fd: pipe.number, events: Int16(POLLIN), revents: 0)
            if poll(&watched, 1, 20) <= 0 {
                // A named pipe that nobody writes to never becomes ready, but it does read as ended.
                waits += 1
                guard canReadWithoutBlocking, waits > 25 else { continue }
            }
            let count = Glibc.read(pipe.number, buffer.baseAddress, buffer.count)
            if count == 0 { return scratch }
            if count < 0 {
                if errno == EAGAIN || errno == EINTR { continue }
                throw MediaError(reading: name, errno: errno)
            }
            guard total + Int64(count) <= byteLimit else {
                let limit = Quantity.text(byteLimit)
                throw MediaError(.limitExceeded, "Over \(limit) came from \(name). Raise --max-input-size.")
            }
            do {
                try scratch.write(UnsafeRawBufferPointer(rebasing: buffer[..<count]), at: total)
            } catch {
                throw MediaError(writing: FilePath(environmentVariable("TMPDIR") ?? "/tmp"), errno: error.code)
            }
            total += Int64(count)
        }
    }
}
