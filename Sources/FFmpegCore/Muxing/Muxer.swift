internal import CFFmpeg
import MediaPrimitives
import SystemSupport

/// One track of an MP4 to be written.
package struct OutputTrack: Sendable {
    package let codec: CodecParameters
    /// The tick of the packets; always one over a whole number.
    package let timeBase: MediaTime
    package var metadata: [String: String] = [:]
    /// The stream that this is a copy of, whose orientation, pixel shape and HDR levels it keeps.
    package let original: StreamInfo?
    package var sideData: [StreamInfo.SideData]
    /// Whether the packets bring parameter sets that the header does not list.
    package var hasInBandParameterSets = false

    package init(codec: CodecParameters, timeBase: MediaTime, original: StreamInfo? = nil) {
        self.codec = codec
        self.timeBase = timeBase
        self.original = original
        sideData = original?.portableSideData ?? []
    }

    /// Empty for FFmpeg's own choice, which for HEVC is one that Apple's players refuse.
    fileprivate var tag: String {
        switch codec.name {
        case "h264": hasInBandParameterSets ? "avc3" : ""
        case "hevc": hasInBandParameterSets ? "hev1" : "hvc1"
        default: original?.kind == .data ? codec.tag : ""
        }
    }
}

/// Writes a fast-start MP4. One thread at a time may use it.
package final class Muxer {
    private let context: UnsafeMutablePointer<AVFormatContext>
    private let gateway: OutputGateway
    private let tracks: [OutputTrack]

    /// Whether MP4 can hold a stream as it is.
    package static func canHold(_ codec: CodecParameters) -> Bool {
        ["h264", "hevc", "av1", "vp9", "mpeg4", "mpeg2video", "aac", "mp3", "ac3", "eac3", "opus", "flac", "alac"]
            .contains(codec.name) && (codec.name != "mp3" || codec.sampleRate >= 16000)
    }

    /// - Parameters:
    ///   - output: The file, which is written from its start.
    ///   - tracks: The first one's tick is also the movie's.
    ///   - metadata: The file's tags.
    ///   - keepsAnyTag: Whether to store tags that MP4 has no box of its own for.
    ///   - willGrow: Told the size that the file is about to reach. It may refuse by throwing.
    /// - Throws: What writing the header does.
    package init(
        output: OutputFile, tracks: [OutputTrack], metadata: [String: String], keepsAnyTag: Bool,
        willGrow: @escaping (Int64) throws -> Void
    ) throws {
        self.tracks = tracks
        gateway = OutputGateway(output: output, willGrow: willGrow)
        var made: UnsafeMutablePointer<AVFormatContext>?
        try checkAllocation(avformat_alloc_output_context2(&made, nil, "mp4", "output.mp4"))
        context = try allocated(made)
        try gateway.attach(to: context)
        for (key, value) in metadata { av_dict_set(&context.pointee.metadata, key, value, 0) }
        for track in tracks { try add(track) }
        var flags = keepsAnyTag ? "+faststart+use_metadata_tags" : "+faststart"
        // Unasked, FFmpeg stores colour tags only if it has all three.
        if tracks.contains(where: \.codec.color.saysAnything) { flags += "+write_colr" }
        let hasProjection = tracks.contains { $0.sideData.contains(where: \.isProjection) }
        let options = [
            "movflags": flags, "write_tmcd": "0",
            "use_editlist": "1", "video_track_timescale": "\(tracks.first?.timeBase.timescale ?? 0)",
            "movie_timescale": "\(tracks.first?.timeBase.timescale ?? 1000)", "avoid_negative_ts": "disabled",
            // FLAC and projections are standard in MP4, but older FFmpeg calls them experimental.
            "strict": hasProjection || tracks.contains { $0.codec.name == "flac" } ? "experimental" : "normal",
        ]
        try check(withDictionary(options) { avformat_write_header(context, &$0) })
    }

    deinit { withExtendedLifetime(gateway) { avformat_free_context(context) } }

    /// Takes the packet's content. Packets must come in order of decode time, across tracks.
    package func write(_ packet: Packet, track: Int) throws {
        guard let stream = context.pointee.streams[track] else { return }
        packet.pointer.pointee.stream_index = Int32(track)
        packet.pointer.pointee.flags &= AV_PKT_FLAG_KEY
        av_packet_free_side_data(packet.pointer)
        av_packet_rescale_ts(packet.pointer, tracks[track].timeBase.rational, stream.pointee.time_base)
        try check(av_interleaved_write_frame(context, packet.pointer))
    }

    package func finish() throws { try check(av_write_trailer(context)) }

    private func add(_ track: OutputTrack) throws {
        let stream = try allocated(avformat_new_stream(context, nil))
        try checkAllocation(avcodec_parameters_copy(stream.pointee.codecpar, track.codec.pointer))
        stream.pointee.codecpar.pointee.codec_tag = track.tag.utf8.reversed().reduce(0) { $0 << 8 | UInt32($1) }
        stream.pointee.time_base = track.timeBase.rational
        if let aspect = track.original?.pixelAspect ?? track.codec.pixelAspect {
            (stream.pointee.sample_aspect_ratio, stream.pointee.codecpar.pointee.sample_aspect_ratio) = (
                aspect.rational, aspect.rational
            )
        }
        for (key, value) in track.metadata { av_dict_set(&stream.pointee.metadata, key, value, 0) }
        for record in track.sideData {
            try allocated(mt_stream_new_side_data(stream, AVPacketSideDataType(record.type), record.bytes.count))
                .update(from: record.bytes, count: record.bytes.count)
        }
    }

    private func check(_ status: Int32) throws {
        try gateway.check()
        guard status < 0 else { return }
        throw MediaError(
            status: status, .damagedInput, "The tracks cannot be stored in an MP4", advice: "Try --preset highest.")
    }
}
