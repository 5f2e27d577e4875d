internal import CFFmpeg
import MediaPrimitives
import SystemSupport

extension Frame {
    /// Planar floats that start at sample `position`.
    package convenience init(_ sound: Sound, sampleRate: Int, at position: Int = 0) throws {
        try self.init(
            samples: sound.count, channelCount: sound.channels.count, rate: sampleRate, format: AV_SAMPLE_FMT_FLTP)
        pointer.pointee.pts = Int64(position)
        for (channel, samples) in sound.channels.enumerated() {
            guard let plane = soundPlane(channel, of: Float.self) else { continue }
            // A damaged source can decode to anything, and encoders refuse what is not a number.
            for (place, sample) in samples.enumerated() { plane[place] = sample.isNaN ? 0 : min(max(sample, -64), 64) }
        }
    }

    /// Interleaved 16-bit samples that start at sample `position`.
    convenience init(asInt16 sound: Sound, sampleRate: Int, at position: Int) throws {
        try self.init(
            samples: sound.count, channelCount: sound.channels.count, rate: sampleRate, format: AV_SAMPLE_FMT_S16)
        pointer.pointee.pts = Int64(position)
        guard let plane = soundPlane(0, of: Int16.self) else { return }
        for (place, sample) in sound.interleaved.enumerated() { plane[place] = sample.asInt16 }
    }

    private convenience init(samples: Int, channelCount: Int, rate: Int, format: AVSampleFormat) throws {
        try self.init()
        pointer.pointee.format = format.rawValue
        pointer.pointee.sample_rate = Int32(rate)
        pointer.pointee.nb_samples = Int32(clamping: samples)
        av_channel_layout_default(&pointer.pointee.ch_layout, Int32(channelCount))
        try checkAllocation(av_frame_get_buffer(pointer, 0))
    }

    package var sampleCount: Int { Int(pointer.pointee.nb_samples) }
    package var soundFormat: SoundFormat {
        SoundFormat(
            sampleRate: Int(pointer.pointee.sample_rate), channelCount: Int(pointer.pointee.ch_layout.nb_channels))
    }

    /// The samples of a frame of planar floats.
    var sound: Sound {
        let planes = (0..<soundFormat.channelCount).map { soundPlane($0, of: Float.self) }
        return withExtendedLifetime(self) {
            Sound(channels: planes.map { Array(UnsafeBufferPointer(start: $0, count: sampleCount)) })
        }
    }

    /// Removes the first samples, of which there must be so many.
    package func dropFirstSamples(_ count: Int) throws {
        try checkAllocation(av_frame_make_writable(pointer))
        let frame = pointer.pointee
        let rest = frame.nb_samples - Int32(count)
        av_samples_copy(
            frame.extended_data, frame.extended_data, 0, Int32(count), rest, frame.ch_layout.nb_channels,
            AVSampleFormat(frame.format))
        pointer.pointee.nb_samples = rest
    }

    private func soundPlane<Sample>(_ plane: Int, of _: Sample.Type) -> UnsafeMutablePointer<Sample>? {
        pointer.pointee.extended_data[plane].map { UnsafeMutableRawPointer($0).assumingMemoryBound(to: Sample.self) }
    }
}
