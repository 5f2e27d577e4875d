internal import CFFmpeg
import MediaPrimitives

/// One compressed frame. Times count ticks of its stream. One thread at a time may use it.
package final class Packet: @unchecked Sendable {
    let pointer: UnsafeMutablePointer<AVPacket>

    init() throws { pointer = try allocated(av_packet_alloc()) }

    /// A packet with the times and flags of `other`, and other content.
    package convenience init(like other: Packet, bytes: [UInt8]) throws {
        try self.init()
        try checkAllocation(av_new_packet(pointer, Int32(clamping: bytes.count)))
        pointer.pointee.data.update(from: bytes, count: bytes.count)
        (pts, dts, duration, pointer.pointee.flags) = (
            other.pts, other.dts, other.duration, other.pointer.pointee.flags
        )
    }

    deinit {
        var owned: UnsafeMutablePointer<AVPacket>? = pointer
        av_packet_free(&owned)
    }

    package var stream: Int { Int(pointer.pointee.stream_index) }

    package var pts: Int64? {
        get { timestamp(pointer.pointee.pts) }
        set { pointer.pointee.pts = newValue ?? MT_NO_TIME }
    }

    package var dts: Int64? {
        get { timestamp(pointer.pointee.dts) }
        set { pointer.pointee.dts = newValue ?? MT_NO_TIME }
    }

    /// 0 where unknown.
    package var duration: Int64 {
        get { max(0, timestamp(pointer.pointee.duration) ?? 0) }
        set { pointer.pointee.duration = newValue }
    }

    package var isKey: Bool {
        get { pointer.pointee.flags & AV_PKT_FLAG_KEY != 0 }
        set { pointer.pointee.flags = pointer.pointee.flags & ~AV_PKT_FLAG_KEY | (newValue ? AV_PKT_FLAG_KEY : 0) }
    }

    /// Whether an edit list hides the frame. Other frames may still need it.
    package var isHidden: Bool { pointer.pointee.flags & AV_PKT_FLAG_DISCARD != 0 }
    /// False for all but the first of several frames that the container stores as one.
    package var startsContainerPacket: Bool { pointer.pointee.pos >= 0 }
    package var isCorrupt: Bool { pointer.pointee.flags & AV_PKT_FLAG_CORRUPT != 0 }
    package var isEncrypted: Bool { av_packet_get_side_data(pointer, AV_PKT_DATA_ENCRYPTION_INFO, nil) != nil }

    /// Valid while the packet lives.
    package var bytes: UnsafeRawBufferPointer {
        UnsafeRawBufferPointer(start: pointer.pointee.data, count: max(0, Int(pointer.pointee.size)))
    }

    /// The decoder configuration that takes over from this packet on, if it changes here.
    package var newConfiguration: [UInt8]? {
        var size = 0
        let data = av_packet_get_side_data(pointer, AV_PKT_DATA_NEW_EXTRADATA, &size)
        return data.map { Array(UnsafeBufferPointer(start: $0, count: size)) }
    }

    package func setNewConfiguration(_ bytes: [UInt8]) throws {
        try allocated(av_packet_new_side_data(pointer, AV_PKT_DATA_NEW_EXTRADATA, bytes.count))
            .update(from: bytes, count: bytes.count)
    }
}
