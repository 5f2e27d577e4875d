internal import CFFmpeg
import MediaPrimitives

/// Float samples, an array for each channel.
package typealias Sound = [[Float]]

/// The sound that an export has.
package struct SoundFormat: Hashable, Sendable {
    package var sampleRate: Int
    /// 1 or 2.
    package var channelCount: Int

    package init(sampleRate: Int, channelCount: Int) {
        (self.sampleRate, self.channelCount) = (sampleRate, channelCount)
    }

    package var timeBase: MediaTime { MediaTime(value: 1, timescale: Int64(sampleRate)) }
}

extension Encoder {
    /// Samples in one AAC-LC packet.
    package static let aacPacketSamples = 1024

    package convenience init(aac format: SoundFormat, bitsPerSecond: Int64) throws {
        // With bits to spare the quick coder sounds the same and takes a fraction of the time.
        let coder = bitsPerSecond >= 64000 * format.channelCount ? "fast" : "twoloop"
        try self.init(name: "aac", options: ["aac_coder": coder]) { context in
            context.pointee.sample_fmt = AV_SAMPLE_FMT_FLTP
            context.pointee.sample_rate = Int32(format.sampleRate)
            context.pointee.time_base = format.timeBase.rational
            context.pointee.bit_rate = bitsPerSecond
            context.pointee.flags |= AV_CODEC_FLAG_GLOBAL_HEADER
            av_channel_layout_default(&context.pointee.ch_layout, Int32(format.channelCount))
        }
    }

    /// Encodes one packet's worth of sound that starts at sample `position`. Only the last may be shorter.
    package func encode(sound: Sound, at position: Int64) throws -> [Packet] {
        let frame = try Frame()
        frame.pointer.pointee.format = AV_SAMPLE_FMT_FLTP.rawValue
        frame.pointer.pointee.sample_rate = context.pointee.sample_rate
        frame.pointer.pointee.nb_samples = Int32(sound[0].count)
        frame.pointer.pointee.pts = position
        try checkAllocation(av_channel_layout_copy(&frame.pointer.pointee.ch_layout, &context.pointee.ch_layout))
        try checkAllocation(av_frame_get_buffer(frame.pointer, 0))
        for (channel, samples) in sound.enumerated() {
            let plane = UnsafeMutableRawPointer(mt_frame_plane(frame.pointer, Int32(channel))).assumingMemoryBound(
                to: Float.self)
            // A damaged source can decode to anything, and the encoder refuses what is not a number.
            for (place, sample) in samples.enumerated() { plane[place] = sample.isNaN ? 0 : min(max(sample, -2), 2) }
        }
        return try encode(frame)
    }
}
