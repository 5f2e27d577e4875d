internal import CFFmpeg
import MediaPrimitives

/// Brings decoded sound of any rate, layout and sample format to one format, even if the source changes as it goes.
package final class Resampler {
    private let format: SoundFormat
    private let name: String
    private var context: OpaquePointer?
    private var source: (rate: Int32, format: Int32, channels: Int32)?

    package init(format: SoundFormat, name: String) {
        self.format = format
        self.name = name
    }

    deinit { swr_free(&context) }

    /// Samples that have gone in and not yet come out.
    package var delay: Int { context.map { Int(swr_get_delay($0, Int64(format.sampleRate))) } ?? 0 }

    /// Makes `samples` more, or fewer, over the next `span`, by a change of speed too small to hear.
    package func stretch(by samples: Int, over span: Int) {
        if let context { swr_set_compensation(context, Int32(clamping: samples), Int32(clamping: span)) }
    }

    /// Converts a frame; nil gives what is left at the end.
    package func convert(_ frame: Frame?) throws -> Sound {
        guard let frame else { return try run(nil) }
        let input = frame.pointer.pointee
        let old = source
        let new = (input.sample_rate, input.format, input.ch_layout.nb_channels)
        guard old.map({ $0 != new }) ?? true else { return try run(frame) }
        var sound = try run(nil)
        try configure(for: frame)
        source = new
        sound.append(try run(frame))
        return sound
    }

    private func configure(for frame: Frame) throws {
        var from = AVChannelLayout()
        var to = AVChannelLayout()
        defer { av_channel_layout_uninit(&from) }
        av_channel_layout_default(&to, Int32(format.channelCount))
        let input = frame.pointer.pointee
        try checkAllocation(av_channel_layout_copy(&from, &frame.pointer.pointee.ch_layout))
        if from.order == AV_CHANNEL_ORDER_UNSPEC { av_channel_layout_default(&from, input.ch_layout.nb_channels) }
        var status: Int32 = MT_INVALID
        // Where FFmpeg knows no mix for the layout, the channels are dealt to left and right in turn.
        for isDealt in [false, true]
        where status < 0 && (1...64).contains(from.nb_channels) && input.sample_rate >= 1000 {
            swr_free(&context)
            let channels = Int(from.nb_channels)
            try checkAllocation(
                swr_alloc_set_opts2(
                    &context, &to, AV_SAMPLE_FMT_FLTP, Int32(format.sampleRate), &from, AVSampleFormat(input.format),
                    input.sample_rate, 0, nil))
            av_opt_set_double(UnsafeMutableRawPointer(context), "rematrix_maxval", 1, 0)
            if isDealt {
                let share = Double(format.channelCount) / Double(max(channels, format.channelCount))
                let mix = (0..<format.channelCount).flatMap { side in
                    (0..<channels).map { $0 % format.channelCount == side ? share : 0 }
                }
                swr_set_matrix(context, mix, Int32(channels))
            }
            status = swr_init(context)
        }
        guard status < 0 else { return }
        swr_free(&context)
        throw MediaError(
            status: status, .unsupportedCodec, "The sound of \(name) cannot be converted",
            advice: "Leave it out with \(.mute).")
    }

    private func run(_ frame: Frame?) throws -> Sound {
        guard let context else { return Sound(silence: 0, channelCount: format.channelCount) }
        let count = frame?.pointer.pointee.nb_samples ?? 0
        let room = Int(max(0, swr_get_out_samples(context, count)))
        let storage = UnsafeMutableBufferPointer<Float>.allocate(capacity: max(1, room * format.channelCount))
        defer { storage.deallocate() }
        var planes = (0..<format.channelCount).map { channel in
            storage.baseAddress.map { UnsafeMutableRawPointer($0 + channel * room).assumingMemoryBound(to: UInt8.self) }
        }
        let made = Int(max(0, mt_resample(context, &planes, Int32(room), frame?.pointer)))
        return withExtendedLifetime(frame) {
            Sound(channels: (0..<format.channelCount).map { Array(storage[($0 * room)...].prefix(made)) })
        }
    }
}
