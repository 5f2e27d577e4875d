internal import CFFmpeg
import MediaPrimitives

/// Decodes one stream. Undecodable packets are counted, not thrown: ordinary files have some.
package final class Decoder {
    package enum Output {
        case frame(Frame)
        case needsInput
        case finished
    }

    package private(set) var failureCount = 0
    /// Whether a packet failed because it uses a feature that the decoder lacks.
    package private(set) var hasMetUnsupportedFeature = false
    private let context: UnsafeMutablePointer<AVCodecContext>
    private let limits: MediaLimits
    private let name: String
    private var waiting: Packet?
    private var isDraining = false
    private var spare: Frame?

    /// A strict decoder gives no picture rather than one with parts missing.
    package init(stream: StreamInfo, threads: Int, isStrict: Bool = false, limits: MediaLimits, name: String) throws {
        // FFmpeg's own VP8 and VP9 decoders drop the alpha plane.
        let preferred = stream.hasSideAlpha ? ["vp8": "libvpx", "vp9": "libvpx-vp9"][stream.codec.name] : nil
        let id = stream.codec.pointer.pointee.codec_id
        guard let codec = preferred.flatMap({ avcodec_find_decoder_by_name($0) }) ?? avcodec_find_decoder(id) else {
            throw MediaError(noDecoderFor: stream.codec.name, in: name)
        }
        (self.limits, self.name) = (limits, name)
        context = try allocated(avcodec_alloc_context3(codec))
        try checkAllocation(avcodec_parameters_to_context(context, stream.codec.pointer))
        context.pointee.pkt_timebase = stream.timeBase.rational
        context.pointee.thread_count = Int32(min(max(threads, 1), 16))
        context.pointee.max_pixels = Self.pixelAllowance(limits)
        // Without this a crop from the left is rounded to keep the rows aligned.
        context.pointee.flags |= AV_CODEC_FLAG_UNALIGNED
        if isStrict { context.pointee.err_recognition |= AV_EF_EXPLODE }
        let status = avcodec_open2(context, codec, nil)
        guard status >= 0 else {
            let failure = "The \(stream.codec.name) track of \(name) cannot be decoded"
            let code: MediaError.Code = status == MT_UNSUPPORTED ? .unsupportedCodec : .damagedInput
            throw MediaError(status: status, code, failure, advice: "Export it again from its source.")
        }
    }

    deinit {
        var owned: UnsafeMutablePointer<AVCodecContext>? = context
        avcodec_free_context(&owned)
    }

    /// Decoders count their padding against `max_pixels`, so they get some room. The exact check is ours.
    static func pixelAllowance(_ limits: MediaLimits) -> Int64 {
        let pixels = Int64(min(max(1, limits.maximumPixels), Int(Int32.max)))
        return min(pixels + pixels / 16 + 16384, Int64(Int32.max))
    }

    /// Hands over a packet, after `receive()` has asked for one.
    package func send(_ packet: Packet) throws {
        // An empty packet would be taken for the end of the stream.
        guard !packet.bytes.isEmpty else { return }
        let status = try call { avcodec_send_packet(context, packet.pointer) }
        waiting = status == MT_AGAIN ? packet : nil
    }

    /// Says that no more packets come, so that the frames held back are given out.
    package func drain() throws {
        isDraining = true
        _ = try call { avcodec_send_packet(context, nil) }
    }

    package func receive() throws -> Output {
        let frame = try spare ?? Frame()
        spare = frame
        for _ in 0..<1024 {
            let status = try call { avcodec_receive_frame(context, frame.pointer) }
            if status >= 0 {
                spare = nil
                try limits.check(frame.size, of: name)
                return .frame(frame)
            }
            if status == MT_EOF { break }
            guard status == MT_AGAIN else { continue }
            guard let packet = waiting else { return isDraining ? .finished : .needsInput }
            try send(packet)
        }
        return .finished
    }

    /// Forgets all frames, ready to start at another keyframe.
    package func reset() {
        avcodec_flush_buffers(context)
        (waiting, isDraining) = (nil, false)
    }

    private func call(_ body: () -> Int32) throws -> Int32 {
        var complaints: FFmpegLog.Complaints = []
        let status = FFmpegLog.listening(for: &complaints, body)
        if complaints.contains(.tooManyPixels) { throw limits.tooManyPixels(in: name) }
        if status == MT_NO_MEMORY { throw MediaError.outOfMemory }
        if status < 0, status != MT_AGAIN, status != MT_EOF { failureCount += 1 }
        if status == MT_UNSUPPORTED || status == -ENOSYS { hasMetUnsupportedFeature = true }
        return status
    }
}

extension MediaError {
    package init(noDecoderFor codec: String, in name: String) {
        self.init(
            .unsupportedCodec,
            "FFmpeg \(FFmpegLog.version) has no decoder for \(codec), which \(name) uses. Convert the file, or use a newer FFmpeg."
        )
    }
}
