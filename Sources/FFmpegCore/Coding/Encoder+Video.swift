internal import CFFmpeg
import MediaPrimitives

/// How to encode a video track.
package struct VideoEncoderSettings: Sendable {
    package enum Rate: Hashable, Sendable {
        case quality(crf: Int)
        case average(bitsPerSecond: Int64)
    }

    package var isHEVC = false
    package var size: PixelSize
    package var format = PixelFormat.yuv420
    package var color: ColorTags
    package var pixelAspect = MediaTime(value: 1, timescale: 1)
    package var timeBase: MediaTime
    /// The usual time from frame to frame, for rate control and the level.
    package var frameInterval: MediaTime
    package var speed: String
    package var rate: Rate
    /// A ceiling over any two seconds.
    package var peakBitsPerSecond: Int64?
    package var threads: Int
    /// Further options of x264 or x265, as `name=value`.
    package var tuning: [String] = []

    package init(
        size: PixelSize, color: ColorTags, timeBase: MediaTime, frameInterval: MediaTime, speed: String, rate: Rate,
        threads: Int
    ) {
        (self.size, self.color, self.timeBase, self.frameInterval) = (size, color, timeBase, frameInterval)
        (self.speed, self.rate, self.threads) = (speed, rate, min(max(threads, 1), 1024))
    }
}

extension Encoder {
    package convenience init(video settings: VideoEncoderSettings) throws {
        var options = ["preset": settings.speed]
        if case .quality(let crf) = settings.rate { options["crf"] = "\(crf)" }
        if settings.isHEVC {
            let log = FFmpegLog.isVerbose ? "info" : "none"
            options["x265-params"] = (["log-level=\(log)", "pools=\(settings.threads)", "info=0"] + settings.tuning)
                .joined(separator: ":")
        } else if !settings.tuning.isEmpty {
            options["x264-params"] = settings.tuning.joined(separator: ":")
        }
        try self.init(name: settings.isHEVC ? "libx265" : "libx264", options: options) { context in
            context.pointee.width = Int32(clamping: settings.size.width)
            context.pointee.height = Int32(clamping: settings.size.height)
            context.pointee.pix_fmt = settings.format.value
            context.pointee.sample_aspect_ratio = settings.pixelAspect.rational
            context.pointee.time_base = settings.timeBase.rational
            context.pointee.framerate = av_inv_q(settings.frameInterval.rational)
            let (matrix, primaries, transfer, range) = settings.color.native
            (context.pointee.colorspace, context.pointee.color_primaries) = (matrix, primaries)
            (context.pointee.color_trc, context.pointee.color_range) = (transfer, range)
            context.pointee.flags |= AV_CODEC_FLAG_GLOBAL_HEADER
            // Half as many again as the cores is x264's own rule; x265 sizes its frame threads from its pool.
            context.pointee.thread_count = settings.isHEVC ? 0 : Int32(min(settings.threads * 3 / 2, 32))
            if case .average(let bits) = settings.rate {
                context.pointee.bit_rate = min(max(bits, 1000), 1_000_000_000)
            }
            if let peak = settings.peakBitsPerSecond.map({ min(max($0, 1000), 1_000_000_000) }) {
                (context.pointee.rc_max_rate, context.pointee.rc_buffer_size) = (peak, Int32(peak))
            }
        }
    }

    /// Encodes a picture as shown at `tick`. Nothing but its pixels reaches the stream.
    package func encode(picture: Frame, at tick: Int64) throws -> [Packet] {
        let (bare, source) = (try Frame(), picture.pointer.pointee)
        (bare.pointer.pointee.width, bare.pointer.pointee.height) = (source.width, source.height)
        (bare.pointer.pointee.data, bare.pointer.pointee.linesize) = (source.data, source.linesize)
        try withUnsafeBytes(of: source.buf) { buffers in
            try withUnsafeMutableBytes(of: &bare.pointer.pointee.buf) { slots in
                for (place, buffer) in buffers.bindMemory(to: UnsafeMutablePointer<AVBufferRef>?.self).enumerated()
                where buffer != nil {
                    slots.bindMemory(to: UnsafeMutablePointer<AVBufferRef>?.self)[place] = try allocated(
                        av_buffer_ref(buffer))
                }
            }
        }
        bare.pointer.pointee.format = context.pointee.pix_fmt.rawValue
        bare.pointer.pointee.sample_aspect_ratio = context.pointee.sample_aspect_ratio
        bare.pointer.pointee.pts = tick
        return try withExtendedLifetime(picture) { try encode(bare) }
    }
}

extension Frame {
    /// The mastering display and light levels of the frame, or else of its stream, as options of x265.
    package func hdrTuning(in stream: StreamInfo) -> [String] {
        func record<Record: BitwiseCopyable>(_ own: AVFrameSideDataType, _ outer: AVPacketSideDataType) -> Record? {
            let bytes =
                sideData(own).map(Array.init) ?? stream.portableSideData.first { $0.type == outer.rawValue }?.bytes
                ?? []
            return bytes.count >= MemoryLayout<Record>.size
                ? bytes.withUnsafeBytes { $0.loadUnaligned(as: Record.self) } : nil
        }
        var tuning: [String] = []
        if let display: AVMasteringDisplayMetadata = record(
            AV_FRAME_DATA_MASTERING_DISPLAY_METADATA, AV_PKT_DATA_MASTERING_DISPLAY_METADATA)
        {
            func pair(_ ratios: (AVRational, AVRational), per unit: Int64 = 50000) -> String {
                "("
                    + [ratios.0, ratios.1].map { "\(Int64($0.num) * unit / Int64(max(1, $0.den)))" }.joined(
                        separator: ",") + ")"
            }
            if display.has_primaries != 0, display.has_luminance != 0 {
                let (red, green, blue) = display.display_primaries
                let light = pair((display.max_luminance, display.min_luminance), per: 10000)
                tuning.append(
                    "master-display=G\(pair(green))B\(pair(blue))R\(pair(red))WP\(pair(display.white_point))L\(light)")
            }
        }
        if let levels: AVContentLightMetadata = record(
            AV_FRAME_DATA_CONTENT_LIGHT_LEVEL, AV_PKT_DATA_CONTENT_LIGHT_LEVEL)
        {
            tuning.append("max-cll=\(levels.MaxCLL),\(levels.MaxFALL)")
        }
        return tuning
    }
}
