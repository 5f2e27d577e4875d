internal import CFFmpeg
import MediaPrimitives
import SystemSupport

/// Leads a muxer's writes to an `OutputFile`, which has no name yet that FFmpeg could open.
final class OutputGateway {
    private let output: OutputFile
    private let willGrow: (Int64) throws -> Void
    private var (writePosition, readPosition, length): (Int64, Int64, Int64) = (0, 0, 0)
    private var failure: (any Error)?
    private var writer: UnsafeMutablePointer<AVIOContext>?

    init(output: OutputFile, willGrow: @escaping (Int64) throws -> Void) {
        (self.output, self.willGrow) = (output, willGrow)
    }

    deinit { writer.map(mt_io_free) }

    func check() throws {
        if let failure { throw failure }
    }

    func attach(to context: UnsafeMutablePointer<AVFormatContext>) throws {
        let opaque = Unmanaged.passUnretained(self).toOpaque()
        writer = try allocated(
            mt_io_alloc(
                256 << 10, opaque, nil,
                { OutputGateway.from($0)?.write(UnsafeRawBufferPointer(start: $1, count: Int($2))) ?? MT_EXIT },
                { OutputGateway.from($0)?.seek(\.writePosition, to: $1, whence: $2) ?? -1 }))
        (context.pointee.pb, context.pointee.opaque) = (writer, opaque)
        // To put the index in front, the muxer reads its own output back.
        context.pointee.io_open = { context, io, _, _, _ in
            io?.pointee = mt_io_alloc(
                256 << 10, context?.pointee.opaque,
                {
                    OutputGateway.from($0)?.read(into: UnsafeMutableRawBufferPointer(start: $1, count: Int($2)))
                        ?? MT_EXIT
                }, nil,
                { OutputGateway.from($0)?.seek(\.readPosition, to: $1, whence: $2) ?? -1 })
            return io?.pointee == nil ? MT_NO_MEMORY : 0
        }
        context.pointee.io_close2 = { _, io in
            io.map(mt_io_free)
            return 0
        }
    }

    private static func from(_ opaque: UnsafeMutableRawPointer?) -> OutputGateway? {
        opaque.map { Unmanaged<OutputGateway>.fromOpaque($0).takeUnretainedValue() }
    }

    private func write(_ buffer: UnsafeRawBufferPointer) -> Int32 {
        attempt {
            length = max(length, writePosition + Int64(buffer.count))
            try willGrow(length)
            try output.write(buffer, at: writePosition)
            writePosition += Int64(buffer.count)
            return Int32(buffer.count)
        }
    }

    private func read(into buffer: UnsafeMutableRawBufferPointer) -> Int32 {
        attempt {
            let count = try output.read(into: buffer, at: readPosition)
            readPosition += Int64(count)
            return count == 0 ? MT_EOF : Int32(count)
        }
    }

    private func seek(_ position: ReferenceWritableKeyPath<OutputGateway, Int64>, to offset: Int64, whence: Int32)
        -> Int64
    {
        guard whence == SEEK_SET else { return whence == AVSEEK_SIZE ? length : -1 }
        self[keyPath: position] = offset
        return offset
    }

    private func attempt(_ body: () throws -> Int32) -> Int32 {
        do {
            try check()
            return try body()
        } catch {
            failure = error
            return MT_EXIT
        }
    }
}
