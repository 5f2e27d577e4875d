import FFmpegCore
import MediaPrimitives
import SystemSupport

/// A place in the video track, with packets read ahead of it. One thread at a time may use it.
///
/// Reading is far cheaper than decoding. The packets ahead tell which frame is on screen at a time, which keyframe
/// it needs, and whether a seek really landed before that keyframe.
package final class PacketCursor: @unchecked Sendable {
    private static let queueLimit = (bytes: 16 << 20, packets: 4096)

    package let feed: PacketFeed
    package private(set) var syntax: NALSyntax?
    /// Whether the next packet is the first of the stream.
    private(set) var isAtStart = true
    private(set) var isExhausted = false
    private var queue: ArraySlice<Packet> = []
    private var queuedBytes = 0
    /// The ticks of the shown frames read since the last seek, in order.
    private var shownTicks: ArraySlice<Int64> = []
    private var latestDecodeTick: Int64?
    private var hasSeenReordering = false
    private var hasSeenUntimedPacket = false
    /// The last change of decoder configuration. The demuxer tells of it once, perhaps in a packet that is dropped.
    private var configuration: [UInt8]?
    private let isTruncated: Bool

    private var timeline: VideoTimeline { feed.timeline }

    init(container: MediaContainer, timeline: VideoTimeline, interrupt: Interrupt) throws {
        feed = try PacketFeed(container: container, timeline: timeline, interrupt: interrupt)
        syntax = NALSyntax(codec: timeline.stream.codec)
        isTruncated = container.isTruncated(timeline.stream)
    }

    /// Whether packets' times are their frames' times. A reordered stream whose times only rise has none stored.
    var knowsFrameTimes: Bool {
        let codec = timeline.stream.codec
        return !timeline.isCounted && !hasSeenUntimedPacket && (codec.reorderDelay == 0 || hasSeenReordering)
            && !(timeline.format.lacksPresentationTimes && codec.reorderDelay > 0)
    }

    /// The latest frame read so far that is on screen by `tick`.
    package func latestShown(by tick: Int64) -> Int64? { shownTicks[..<shownTicks.partitionPoint { $0 > tick }].last }

    package func earliestShown(from tick: Int64) -> Int64? {
        shownTicks[shownTicks.partitionPoint { $0 >= tick }...].first
    }

    /// Whether no packet still to be read can be shown by `tick`.
    func hasSettled(_ tick: Int64) -> Bool {
        if isExhausted, !isTruncated { return true }
        if timeline.format.isMP4, let latestDecodeTick, latestDecodeTick >= tick { return true }
        let later = shownTicks.endIndex - shownTicks.partitionPoint { $0 > tick }
        return later > (timeline.stream.codec.canReorder ? CodecParameters.reorderLimit : 0)
    }

    /// Whether reading on reaches `tick` about as quickly as a seek would.
    func isNear(_ tick: Int64) -> Bool {
        guard let latest = shownTicks.last else { return false }
        return !timeline.canSeek || isExhausted || tick - latest < timeline.ticks(in: MediaTime(value: 1, timescale: 1))
    }

    /// The keyframes in the queue.
    var keyframesAhead: [Int64] { queue.filter { $0.isKey && !$0.isHidden }.compactMap(timeline.shownTick) }
    func hasQueuedFrame(by tick: Int64) -> Bool { queue.contains { ($0.pts ?? tick) <= tick } }

    package var head: Packet? { queue.first }
    package var firstKeyframeAhead: Packet? { queue.first(where: \.isKey) }

    package func pop() throws -> Packet? {
        if queue.isEmpty { try readAhead() }
        guard let packet = removeFirst() else { return nil }
        if let configuration, packet.isKey, packet.newConfiguration == nil {
            try packet.setNewConfiguration(configuration)
        }
        return packet
    }

    package func forgetFrames(before tick: Int64) {
        shownTicks = shownTicks[shownTicks.partitionPoint { $0 >= tick }...]
    }

    /// Reads ahead until `tick` is settled, or the queue is full.
    package func look(through tick: Int64) throws {
        while !hasSettled(tick), !isFull, try readAhead() {}
    }

    /// The queue, read ahead to hold this many packets if it can.
    func packetsAhead(wanting count: Int) throws -> ArraySlice<Packet> {
        while queue.count < count, !isFull, try readAhead() {}
        return queue
    }

    /// Reads through `target`, dropping whatever lies before the last keyframe at or before `limit`.
    /// - Returns: Whether anything was dropped, which puts that keyframe next.
    func skipToKeyframe(by limit: Int64, for target: Int64) throws -> Bool {
        guard timeline.canJump else { return false }
        var examined = 1
        var hasDropped = false
        while true {
            if let place = queue.dropFirst(examined).lastIndex(where: { isKeyframe($0, by: limit) }) {
                drop(place - queue.startIndex)
                hasDropped = true
            }
            examined = max(1, queue.count)
            guard !hasSettled(target), !isFull, try readAhead() else { return hasDropped }
        }
    }

    /// Puts next the last keyframe at or before `limit`, or failing that the start of the stream.
    package func moveToKeyframe(by limit: Int64, for target: Int64) throws {
        var isPlaced = isAtStart && limit <= timeline.firstFrame
        if !isPlaced, isNear(target) || !timeline.canSeek { isPlaced = try findKeyframe(by: limit) }
        // Never trust a seek: if no keyframe turns up in time, ask again from twice as far back.
        let second = max(1, timeline.ticks(in: MediaTime(value: 1, timescale: 1)))
        var margin = timeline.format.isByteStream ? second : 0
        while !isPlaced, timeline.canSeek, limit - margin > timeline.firstFrame {
            clear(isAtStart: false)
            isPlaced = try feed.seek(to: limit - margin) && findKeyframe(by: limit)
            margin = max(second, margin * 2)
        }
        if !isPlaced { try rewind() }
        _ = try skipToKeyframe(by: limit, for: target)
    }

    package func rewind() throws {
        guard !isAtStart else { return }
        try feed.rewind()
        clear(isAtStart: true)
        configuration = nil
    }

    /// The first packets of the stream, which stay queued.
    func opening() throws -> [Packet] {
        try readAhead()
        while shownTicks.isEmpty, !isFull, try readAhead() {}
        if let first = shownTicks.first { try look(through: first) }
        // A few more show whether frames are reordered.
        while !knowsFrameTimes, queue.count < 8, !isFull, try readAhead() {}
        return Array(queue)
    }

    /// The first frame's tick, where the opening leaves no doubt that it will decode. Otherwise the decoder must tell.
    var plainFirstFrame: Int64? {
        guard knowsFrameTimes, let first = queue.first, first.isKey, syntax?.isIDR(first) != false,
            let keyTick = first.pts,
            let earliest = shownTicks.first, earliest >= keyTick, hasSettled(earliest)
        else { return nil }
        return earliest
    }

    private var isFull: Bool { queuedBytes > Self.queueLimit.bytes || queue.count > Self.queueLimit.packets }

    private func isKeyframe(_ packet: Packet, by limit: Int64) -> Bool {
        packet.isKey && timeline.shownTick(of: packet).map { $0 <= limit } == true
    }

    /// Drops packets up to the next keyframe, and tells whether that one is early enough.
    private func findKeyframe(by limit: Int64) throws -> Bool {
        if isAtStart { return true }
        while timeline.canJump, try !queue.isEmpty || readAhead(), let packet = queue.first {
            if isKeyframe(packet, by: limit) { return true }
            if timeline.shownTick(of: packet).map({ $0 > limit }) == true { return false }
            drop(1)
        }
        return false
    }

    @discardableResult private func readAhead() throws -> Bool {
        guard !isExhausted, let packet = try feed.next() else {
            isExhausted = true
            return false
        }
        queue.append(packet)
        queuedBytes += packet.bytes.count
        syntax?.learn(from: packet)
        hasSeenUntimedPacket = hasSeenUntimedPacket || packet.pts == nil
        if !packet.isHidden, let tick = timeline.shownTick(of: packet) {
            let place = shownTicks.partitionPoint { $0 > tick }
            hasSeenReordering = hasSeenReordering || place < shownTicks.endIndex
            shownTicks.insert(tick, at: place)
            latestDecodeTick = packet.dts
        }
        return true
    }

    private func removeFirst() -> Packet? {
        guard let packet = queue.popFirst() else { return nil }
        // A slice keeps what it has dropped alive until it is copied.
        if queue.startIndex > queue.count / 4 { queue = Array(queue)[...] }
        queuedBytes -= packet.bytes.count
        configuration = packet.newConfiguration ?? configuration
        isAtStart = false
        return packet
    }

    private func drop(_ count: Int) {
        for _ in 0..<count { _ = removeFirst() }
        if shownTicks.count > 2 * Self.queueLimit.packets {
            shownTicks = Array(shownTicks.suffix(Self.queueLimit.packets + 64))[...]
        }
    }

    private func clear(isAtStart: Bool) {
        drop(queue.count)
        shownTicks = []
        latestDecodeTick = nil
        isExhausted = false
        self.isAtStart = isAtStart
    }
}
