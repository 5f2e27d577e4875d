import FFmpegCore
import SystemSupport

/// Relates the video track's ticks to the times that users speak of.
package struct VideoTimeline: Sendable {
    package let stream: StreamInfo
    package let format: ContainerFormat
    /// Set where the clock jumps. The file can then be read only from its start.
    package let repair: TimestampRepair?
    /// The usual length of a frame.
    package let frameTicks: Int64
    /// The tick of the first shown frame.
    package fileprivate(set) var firstFrame: Int64 = 0
    /// Time zero on the container's clock.
    package fileprivate(set) var zero = MediaTime.zero
    /// How far a keyframe's time is ahead of the index's entry for it.
    fileprivate(set) var indexOffset: Int64 = 0

    /// Whether frames have no times of their own, and get them by being counted from the start.
    package var isCounted: Bool { format.isRaw || format.isStill || stream.isCover }
    /// Whether decoding can begin at a later keyframe.
    var canJump: Bool { !isCounted && !format.isAnimation }
    package var canSeek: Bool { canJump && repair == nil }

    /// The usual time from one frame to the next.
    package var frameInterval: MediaTime { stream.time(ofTick: frameTicks) }

    /// The container's rounding: half a tick, from 1 µs to 0.5 ms.
    package var slack: MediaTime {
        let half = stream.timeBase.scaled(by: 1, over: 2)
        return min(max(half, MediaTime(value: 1, timescale: 1_000_000)), MediaTime(value: 1, timescale: 2000))
    }

    /// The latest tick that a frame on screen at `time` can have.
    package func tick(at time: MediaTime) -> Int64 {
        min(max(firstFrame, (zero + time + slack).count(of: stream.timeBase)), 1 << 59)
    }

    package func time(ofTick tick: Int64) -> MediaTime { stream.time(ofTick: tick) - zero }

    package func ticks(in span: MediaTime) -> Int64 { min(max(0, span.count(of: stream.timeBase)), 1 << 59) }

    /// A frame's or packet's own duration, or the usual one where it has none.
    package func ticks(lasting duration: Int64) -> Int64 { duration > 0 ? duration : frameTicks }

    /// When a packet's frame is shown. Without a presentation time, this holds for keyframes and is near for others.
    package func shownTick(of packet: Packet) -> Int64? {
        packet.pts ?? packet.dts.map { $0 + Int64(min(max(stream.codec.reorderDelay, 0), 16)) * frameTicks }
    }
}

extension MediaFile {
    /// Finds where the picture starts, once. This is also where a file that cannot give pictures is refused.
    package func timeline(_ interrupt: Interrupt) throws -> VideoTimeline {
        try timelineOnce.value(interrupt) {
            let stream = try decodableVideo()
            let usual = stream.frameInterval ?? MediaTime(value: 1, timescale: 25)
            var timeline = VideoTimeline(
                stream: stream, format: format,
                repair: try TimestampRepair.ifNeeded(for: stream, in: self, interrupt: interrupt),
                frameTicks: min(max(1, usual.count(of: stream.timeBase, rounding: .nearest)), 1 << 40))
            guard !timeline.isCounted else { return timeline }

            let cursor = try PacketCursor(file: self, timeline: timeline, interrupt: interrupt)
            let opening = try cursor.opening()
            if opening.contains(where: \.isEncrypted) { throw MediaError(protected: name) }
            if let first = opening.first, let shown = timeline.shownTick(of: first), format.name != "matroska" {
                timeline.indexOffset = shown - (first.dts ?? shown)
            }
            if let first = cursor.plainFirstFrame {
                timeline.firstFrame = first
                keep(cursor)
            } else {
                let reader = FrameReader(file: self, timeline: timeline, cursor: cursor, interrupt: interrupt)
                timeline.firstFrame = try reader.firstFrame().tick
            }
            timeline.zero = zero(firstFrame: stream.time(ofTick: timeline.firstFrame))
            return timeline
        }
    }

    private func zero(firstFrame: MediaTime) -> MediaTime {
        let sounds = audioStreams.compactMap { audio in audio.startTime.map(audio.time(ofTick:)) }
        // Sound before 0 is the encoder's priming, unless the whole clock is negative, as it is just before it wraps.
        return sounds.map { format.isByteStream ? $0 : max(.zero, $0) }.reduce(firstFrame, min)
    }

    private func decodableVideo() throws -> StreamInfo {
        if isProtected { throw MediaError(protected: name) }
        guard let stream = videoStream else {
            if isTruncated, streams.isEmpty { throw truncationError }
            throw MediaError(.noVideo, "\(name) has no video track or cover picture. Pass a file that has one.")
        }
        guard stream.codec.hasDecoder, !stream.needsDolbyVisionDecoder else {
            throw MediaError(
                noDecoderFor: stream.codec.hasDecoder ? "Dolby Vision profile 5" : stream.codec.name, in: name)
        }
        try checkEdits(of: stream)
        if format.isStill, isTruncated { throw truncationError }
        try limits.check(stream.codec.size, of: name)
        return stream
    }
}
