internal import CFFmpeg
import MediaPrimitives

/// A copy of a stream's codec parameters, which outlives its demuxer and never changes once shared.
package final class CodecParameters: @unchecked Sendable {
    let pointer: UnsafeMutablePointer<AVCodecParameters>

    init(fill: (UnsafeMutablePointer<AVCodecParameters>) -> Int32) throws {
        pointer = try allocated(avcodec_parameters_alloc())
        try checkAllocation(fill(pointer))
    }

    deinit {
        var owned: UnsafeMutablePointer<AVCodecParameters>? = pointer
        avcodec_parameters_free(&owned)
    }

    /// The same parameters with another decoder configuration.
    package func replacing(configuration bytes: [UInt8]) throws -> CodecParameters {
        let copy = try CodecParameters { avcodec_parameters_copy($0, pointer) }
        let storage = try allocated(av_mallocz(bytes.count + Int(AV_INPUT_BUFFER_PADDING_SIZE)))
        storage.copyMemory(from: bytes, byteCount: bytes.count)
        av_free(copy.pointer.pointee.extradata)
        copy.pointer.pointee.extradata = storage.assumingMemoryBound(to: UInt8.self)
        copy.pointer.pointee.extradata_size = Int32(clamping: bytes.count)
        return copy
    }

    /// Samples in each packet of sound; 0 where that is unknown or varies.
    package var packetSamples: Int { Int(pointer.pointee.frame_size) }

    /// FFmpeg's name for the codec, or the container's tag for one that FFmpeg does not know.
    package var name: String {
        let id = pointer.pointee.codec_id
        return id == AV_CODEC_ID_NONE && !tag.isEmpty ? tag : String(cString: avcodec_get_name(id))
    }

    package var tag: String {
        let bytes = withUnsafeBytes(of: pointer.pointee.codec_tag.littleEndian, Array.init)
        return bytes.allSatisfy { (0x20..<0x7F).contains($0) } ? String(decoding: bytes, as: UTF8.self) : ""
    }

    package var profile: String? {
        avcodec_profile_name(pointer.pointee.codec_id, pointer.pointee.profile).map { String(cString: $0) }
    }

    package var hasDecoder: Bool { avcodec_find_decoder(pointer.pointee.codec_id) != nil }

    /// Whether the codec can store frames in another order than it shows them.
    package var canReorder: Bool {
        (avcodec_descriptor_get(pointer.pointee.codec_id)?.pointee.props ?? 0) & AV_CODEC_PROP_REORDER != 0
    }

    /// How many frames the decoder holds back to put them in order.
    package var reorderDelay: Int { Int(pointer.pointee.video_delay) }
    package var bitRate: Int64? { pointer.pointee.bit_rate > 0 ? pointer.pointee.bit_rate : nil }
    package var size: PixelSize { PixelSize(width: Int(pointer.pointee.width), height: Int(pointer.pointee.height)) }
    package var pixelFormat: PixelFormat { PixelFormat(rawValue: pointer.pointee.format) }
    package var pixelAspect: MediaTime? { MediaTime(pointer.pointee.sample_aspect_ratio) }
    package var isInterlaced: Bool { pointer.pointee.field_order.rawValue > AV_FIELD_PROGRESSIVE.rawValue }
    package var sampleRate: Int { Int(pointer.pointee.sample_rate) }
    package var channelCount: Int { Int(pointer.pointee.ch_layout.nb_channels) }

    package var color: ColorTags { ColorTags(pointer.pointee) }

    package var channelLayout: String {
        String(unsafeUninitializedCapacity: 128) { buffer in
            buffer.initialize(repeating: 0)
            buffer.withMemoryRebound(to: CChar.self) {
                _ = av_channel_layout_describe(&pointer.pointee.ch_layout, $0.baseAddress, 128)
            }
            return buffer.firstIndex(of: 0) ?? 0
        }
    }

    /// The out-of-band decoder configuration, such as `avcC`.
    package var configuration: [UInt8] {
        Array(UnsafeBufferPointer(start: pointer.pointee.extradata, count: max(0, Int(pointer.pointee.extradata_size))))
    }
}

/// What the container says of one stream.
package struct StreamInfo: Sendable {
    package enum Kind: Sendable { case video, audio, subtitle, data }

    package let index: Int
    package let kind: Kind
    package let codec: CodecParameters
    /// The length of a tick.
    package let timeBase: MediaTime
    package let startTime: Int64?
    package let duration: Int64?
    /// 0 where the container does not say.
    package let frameCount: Int64
    /// The time from one frame to the next, on average where that is known.
    package let frameInterval: MediaTime?
    /// The container's pixel shape as width over height, which overrides the codec's.
    package let pixelAspect: MediaTime?
    package let orientation: Orientation?
    /// The display matrix and HDR levels, which a copy of the stream must keep.
    let portableSideData: [(type: UInt32, bytes: [UInt8])]
    package let metadata: [String: String]
    package let isDefault: Bool
    /// Cover art: one picture that has no place in time.
    package let isCover: Bool
    /// Chapter pictures and the like.
    package let isSlideshow: Bool
    package let isEncrypted: Bool
    /// Dolby Vision whose base layer is no ordinary HDR or SDR picture (profile 5).
    package let needsDolbyVisionDecoder: Bool
    /// The programs (in HLS, the variants) that the stream belongs to.
    package let programs: Set<Int>

    init(_ pointer: UnsafeMutablePointer<AVStream>, programs: Set<Int>) throws {
        let stream = pointer.pointee
        func sideData(_ type: AVPacketSideDataType) -> UnsafeRawBufferPointer {
            var size = 0
            let start = mt_stream_side_data(pointer, type, &size)
            return UnsafeRawBufferPointer(start: start, count: start == nil ? 0 : size)
        }
        index = Int(stream.index)
        kind =
            switch stream.codecpar.pointee.codec_type {
            case AVMEDIA_TYPE_VIDEO: .video
            case AVMEDIA_TYPE_AUDIO: .audio
            case AVMEDIA_TYPE_SUBTITLE: .subtitle
            default: .data
            }
        codec = try CodecParameters { avcodec_parameters_copy($0, stream.codecpar) }
        timeBase = MediaTime(stream.time_base) ?? MediaTime(value: 1, timescale: 90000)
        startTime = timestamp(stream.start_time)
        duration = timestamp(stream.duration)
        frameCount = stream.nb_frames
        frameInterval = [stream.avg_frame_rate, stream.r_frame_rate].lazy.compactMap { MediaTime(av_inv_q($0)) }.first
        pixelAspect = MediaTime(stream.sample_aspect_ratio)
        orientation = Orientation(displayMatrix: sideData(AV_PKT_DATA_DISPLAYMATRIX))
        portableSideData = [
            AV_PKT_DATA_DISPLAYMATRIX, AV_PKT_DATA_MASTERING_DISPLAY_METADATA, AV_PKT_DATA_CONTENT_LIGHT_LEVEL,
        ]
        .map { ($0.rawValue, Array(sideData($0))) }.filter { !$0.1.isEmpty }
        metadata = entries(of: stream.metadata)
        isDefault = stream.disposition & AV_DISPOSITION_DEFAULT != 0
        isCover = stream.disposition & AV_DISPOSITION_ATTACHED_PIC != 0
        isSlideshow = stream.disposition & (AV_DISPOSITION_TIMED_THUMBNAILS | AV_DISPOSITION_STILL_IMAGE) != 0
        isEncrypted =
            !sideData(AV_PKT_DATA_ENCRYPTION_INIT_INFO).isEmpty || metadata["enc_key_id"] != nil
            || ["encv", "enca", "drmi", "drms", "aavd"].contains(codec.tag)
        let dolby = sideData(AV_PKT_DATA_DOVI_CONF)
        needsDolbyVisionDecoder = dolby.count >= 8 && dolby[2] == 5
        self.programs = programs
    }

    package func time(ofTick tick: Int64) -> MediaTime { timeBase * Int(tick) }

    /// Whether WebM keeps an alpha plane beside the picture.
    package var hasSideAlpha: Bool { metadata.contains { $0.key.lowercased() == "alpha_mode" && $0.value == "1" } }
}
