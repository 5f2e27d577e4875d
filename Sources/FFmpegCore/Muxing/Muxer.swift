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

    package init(codec: CodecParameters, timeBase: MediaTime, original: StreamInfo? = nil) {
        (self.codec, self.timeBase, self.original) = (codec, timeBase, original)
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
        let options = [
            "movflags": keepsAnyTag ? "+faststart+use_metadata_tags" : "+faststart", "write_tmcd": "0",
            "use_editlist": "1",
            "movie_timescale": "\(tracks.first?.timeBase.timescale ?? 1000)", "avoid_negative_ts": "disabled",
            // FLAC in MP4 is standard, but older FFmpeg calls it experimental.
            "strict": tracks.contains { $0.codec.name == "flac" } ? "experimental" : "normal",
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
        // Apple's players refuse FFmpeg's default tag for HEVC.
        let tag = track.codec.name == "hevc" ? "hvc1" : track.original?.kind == .data ? track.codec.tag : ""
        stream.pointee.codecpar.pointee.codec_tag = tag.utf8.reversed().reduce(0) { $0 << 8 | UInt32($1) }
        stream.pointee.time_base = track.timeBase.rational
        if let aspect = track.original?.pixelAspect ?? track.codec.pixelAspect {
            (stream.pointee.sample_aspect_ratio, stream.pointee.codecpar.pointee.sample_aspect_ratio) = (
                aspect.rational, aspect.rational
            )
        }
        for (key, value) in track.metadata { av_dict_set(&stream.pointee.metadata, key, value, 0) }
        for (type, bytes) in track.original?.portableSideData ?? [] {
            try allocated(mt_stream_new_side_data(stream, AVPacketSideDataType(type), bytes.count)).update(
                from: bytes, count: bytes.count)
        }
    }

    private func check(_ status: Int32) throws {
        try gateway.check()
        guard status < 0 else { return }
        throw MediaError(
            status: status, .damagedInput, "The tracks cannot be stored in an MP4", advice: "Try --preset highest.")
    }
}
