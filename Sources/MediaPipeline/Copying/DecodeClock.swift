import FFmpegCore
import MediaPrimitives

/// Makes up decode times for packets whose presentation times are known.
struct DecodeClock {
    private let depth: Int
    private let frameTicks: Int64
    private var waiting: [Int64] = []
    private var last: Int64?
    private var count = 0

    init(depth: Int, frameTicks: Int64) {
        self.depth = depth
        self.frameTicks = max(1, frameTicks)
    }

    /// Decode times are the presentation times in order, `depth` packets late.
    /// - Throws: `timesOutOfOrder` if frames overtake more others than that.
    mutating func stamp(_ packet: Packet) throws(CopyObstacle) {
        let pts = packet.pts ?? 0
        waiting.insert(pts, at: waiting.partitionPoint { $0 > pts })
        // At the start there is nothing to be late after, and frames yet to come may be shown before these.
        let opening = last.map { $0 + frameTicks } ?? min(0, pts) - Int64(depth) * frameTicks
        let dts = count < depth ? opening : waiting.removeFirst()
        guard dts > (last ?? .min), dts <= pts else { throw .timesOutOfOrder }
        packet.dts = dts
        last = dts
        count += 1
    }
}
