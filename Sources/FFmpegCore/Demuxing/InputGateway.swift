internal import CFFmpeg
import MediaPrimitives
import SystemSupport

/// The only way from a demuxer to any bytes: FFmpeg's own protocols are never used.
///
/// C callbacks cannot throw and some demuxers ignore a failed read, so the first failure is kept for the caller.
final class InputGateway {
    private final class Channel {
        let source: any ByteSource
        unowned let gateway: InputGateway
        var position: Int64 = 0

        init(source: any ByteSource, gateway: InputGateway) { (self.source, self.gateway) = (source, gateway) }

        static func from(_ opaque: UnsafeMutableRawPointer?) -> Channel? {
            opaque.map { Unmanaged<Channel>.fromOpaque($0).takeUnretainedValue() }
        }

        func read(into buffer: UnsafeMutableRawBufferPointer) -> Int32 {
            gateway.attempt {
                let count = try source.read(into: buffer, at: position, interrupt: gateway.interrupt)
                position += Int64(count)
                return count == 0 ? MT_EOF : Int32(count)
            }
        }

        func seek(_ offset: Int64, whence: Int32) -> Int64 {
            if whence & AVSEEK_SIZE != 0 { return source.length }
            let origins = [SEEK_SET: 0, SEEK_CUR: position, SEEK_END: source.length]
            guard let target = origins[whence & ~AVSEEK_FORCE]?.saturatingAdding(offset), target >= 0 else {
                return Int64(MT_INVALID)
            }
            position = target
            return target
        }
    }

    let source: any ByteSource
    var interrupt: Interrupt
    /// Whether a playlist said that its timestamps jump.
    private(set) var hasDiscontinuities = false
    private var failure: MediaError?
    private var channels: [UnsafeMutablePointer<AVIOContext>: Channel] = [:]
    private var isPlaylist = false

    init(source: any ByteSource, interrupt: Interrupt) { (self.source, self.interrupt) = (source, interrupt) }

    deinit { for io in channels.keys { mt_io_free(io) } }

    func check() throws(MediaError) {
        try interrupt.check()
        if let failure { throw failure }
    }

    /// Opens the input itself, and tells whether it is an HLS playlist.
    func openInput() throws -> (io: UnsafeMutablePointer<AVIOContext>, isPlaylist: Bool) {
        let playlist = try source.playlistAddress == nil ? nil : Playlist(reading: source, interrupt: interrupt)
        isPlaylist = playlist != nil
        return (try open(source, playlist: playlist), isPlaylist)
    }

    /// Routes the context's interruptions and requests for other files through here.
    func attach(to context: UnsafeMutablePointer<AVFormatContext>) {
        let opaque = Unmanaged.passUnretained(self).toOpaque()
        context.pointee.opaque = opaque
        context.pointee.interrupt_callback = AVIOInterruptCB(
            callback: { InputGateway.from($0).map { $0.interrupt.isRaised || $0.failure != nil } == false ? 0 : 1 },
            opaque: opaque)
        context.pointee.io_open = { context, io, address, _, options in
            guard let gateway = InputGateway.from(context?.pointee.opaque), gateway.isPlaylist, let address else {
                return MT_INVALID
            }
            let offset = entries(of: options?.pointee)["offset"].flatMap { Int64($0) }
            return gateway.attempt {
                io?.pointee = try gateway.openReference(String(cString: address), offset: offset)
                return 0
            }
        }
        context.pointee.io_close2 = { context, io in
            if let io, InputGateway.from(context?.pointee.opaque)?.channels.removeValue(forKey: io) != nil {
                mt_io_free(io)
            }
            return 0
        }
    }

    private static func from(_ opaque: UnsafeMutableRawPointer?) -> InputGateway? {
        opaque.map { Unmanaged<InputGateway>.fromOpaque($0).takeUnretainedValue() }
    }

    private func attempt(_ body: () throws -> Int32) -> Int32 {
        do {
            try check()
            return try body()
        } catch {
            failure = failure ?? MediaError(error)
            return MT_EXIT
        }
    }

    private func openReference(_ address: String, offset: Int64?) throws -> UnsafeMutablePointer<AVIOContext> {
        let target = try source.openReference(address, interrupt: interrupt)
        try Playlist.checkIsWhole(segment: target, interrupt: interrupt)
        let start = offset ?? 0
        let io = try open(target, playlist: start == 0 ? Playlist(reading: target, interrupt: interrupt) : nil)
        if start > 0 { avio_seek(io, start, SEEK_SET) }
        return io
    }

    private func open(_ source: any ByteSource, playlist: Playlist?) throws -> UnsafeMutablePointer<AVIOContext> {
        hasDiscontinuities = hasDiscontinuities || playlist?.hasDiscontinuities == true
        let channel = Channel(source: playlist ?? source, gateway: self)
        let io = try allocated(
            mt_io_alloc(
                32 << 10, Unmanaged.passUnretained(channel).toOpaque(),
                { Channel.from($0)?.read(into: UnsafeMutableRawBufferPointer(start: $1, count: Int($2))) ?? MT_EXIT },
                nil, { Channel.from($0)?.seek($1, whence: $2) ?? -1 }))
        channels[io] = channel
        return io
    }
}
