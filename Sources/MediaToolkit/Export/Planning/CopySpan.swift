import FFmpegCore
import SystemSupport

/// The whole GOPs inside an export's range, which can be copied.
///
///     K . . . K . . . K . . . K . . . K        K: a keyframe that nothing reaches back across
///         [head][     copied     ][tail)
struct CopySpan: Sendable {
    /// The tick of the first copied keyframe; nil for the start of the stream.
    let first: Int64?
    /// The tick of the keyframe that ends the copy; nil for the end of the stream.
    let stop: Int64?
    let hasHead: Bool
    let hasTail: Bool

    /// Nil if the range holds no whole GOP.
    init?(range: ExportRange, acceptsOpenStart: Bool, file: MediaFile, interrupt: Interrupt) throws {
        let (timeline, cursor) = (range.timeline, try file.cursor(interrupt))
        func isClosed(_ packet: Packet) -> Bool {
            packet.isKey && !packet.isHidden && cursor.syntax?.isIDR(packet) != false
        }

        try cursor.moveToKeyframe(by: range.firstTick, for: range.firstTick, in: file)
        try cursor.look(through: range.firstTick)
        let opening = cursor.latestShown(by: range.firstTick) ?? range.firstTick
        // A smart cut's head of one frame would put two IDR pictures side by side, whose ids might then be equal.
        let second = cursor.earliestShown(from: opening + 1)
        var first: Int64?
        if range.cutsStart || range.isTrim && cursor.head?.isHidden == true || !acceptsOpenStart && !cursor.opensWithIDR
        {
            while first == nil, let packet = try cursor.pop(), (packet.dts ?? .min) <= range.lastTick {
                if isClosed(packet), let tick = packet.pts, tick >= opening, tick != second { first = tick }
            }
            guard let first, first <= range.lastTick else { return nil }
        }

        var stop: Int64?
        hasHead = first.map { $0 != opening } ?? false
        self.first = first
        var excluded: Int64?
        if range.cutsEnd {
            try cursor.moveToKeyframe(by: range.lastTick, for: range.lastTick, in: file)
            try cursor.look(through: range.lastTick + 1)
            excluded = cursor.earliestShown(from: range.lastTick + 1)
        }
        var limit = excluded
        while stop == nil, let latest = limit {
            try cursor.moveToKeyframe(by: latest, for: latest, in: file)
            guard let head = cursor.head, let tick = head.pts, tick > first ?? timeline.firstFrame, tick <= latest
            else { return nil }
            (stop, limit) = isClosed(head) ? (tick, nil) : (nil, tick - 1)
        }
        (self.stop, hasTail) = (stop, stop != excluded)
        file.keep(cursor)
    }
}

extension PacketCursor {
    /// Whether the first keyframe ahead is one that every decoder can start from.
    fileprivate var opensWithIDR: Bool { firstKeyframeAhead.map { syntax?.isIDR($0) != false } ?? false }
}
