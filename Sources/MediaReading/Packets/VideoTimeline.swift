import FFmpegCore
import MediaPrimitives
import SystemSupport

/// Relates the video track's ticks to the times that users speak of.
package struct VideoTimeline: Sendable {
    /// Holding the last good frame for longer than this is no longer small damage.
    package static let longestConcealment = MediaTime(value: 1, timescale: 2)
    private static let countableCodecs: Set = ["h264", "hevc", "vp9", "av1", "mpeg2video", "prores", "mjpeg", "dnxhd"]
    package let stream: StreamInfo
    package let format: ContainerFormat
    /// Set where the clock jumps. The file can then be read only from its start.
    package let repair: TimestampRepair?
    /// The usual length of a frame.
    package let frameTicks: Int64
    /// The tick of the first shown frame.
    package internal(set) var firstFrame: Int64 = 0
    /// Time zero on the container's clock.
    package internal(set) var zero = MediaTime.zero
    /// How far a keyframe's time is ahead of the index's entry for it.
    var indexOffset: Int64 = 0

    /// Whether frames have no times of their own, and get them by being counted from the start.
    package var isCounted: Bool { format.isRaw || format.isStill || stream.isCover }
    /// Whether the packets alone tell how many frames there are, and when each is shown.
    package var storesOneFramePerPacket: Bool {
        Self.countableCodecs.contains(stream.codec.name) && !stream.codec.isInterlaced && !isCounted
            && !format.lacksPresentationTimes
    }

    /// Whether decoding can begin at a later keyframe.
    package var canJump: Bool { !isCounted && !format.isAnimation }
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
        min(max(firstFrame, (zero + time + slack).count(of: stream.timeBase)), .endOfTime)
    }

    package func time(ofTick tick: Int64) -> MediaTime { stream.time(ofTick: tick) - zero }

    package func ticks(in span: MediaTime) -> Int64 { min(max(0, span.count(of: stream.timeBase)), .endOfTime) }

    /// A frame's or packet's own duration, or the usual one where it has none.
    package func ticks(lasting duration: Int64) -> Int64 { duration > 0 ? duration : frameTicks }

    /// When a packet's frame is shown. Without a presentation time, this holds for keyframes and is near for others.
    package func shownTick(of packet: Packet) -> Int64? {
        packet.pts ?? packet.dts.map { $0 + Int64(min(max(stream.codec.reorderDelay, 0), 16)) * frameTicks }
    }
}
