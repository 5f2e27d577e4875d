import FFmpegCore
import SystemSupport

// Questions that packets answer with no decoding.
extension MediaFile {
    /// Keyframe ticks, in order, that include about the one before each of the ordered `targets`.
    package func keyframes(for targets: [Int64], interrupt: Interrupt) throws -> [Int64] {
        let timeline = try timeline(interrupt)
        guard timeline.canJump, let last = targets.last, last > timeline.firstFrame else {
            return [timeline.firstFrame]
        }
        let cursor = try cursor(interrupt)
        var found: [Int64] = []
        if format.hasKeyframeIndex {
            // Matroska and fragmented MP4 fill their index only when asked to seek.
            if !format.isMP4 || layout.isFragmented { try cursor.moveToKeyframe(by: last, for: last, in: self) }
            found = cursor.feed.demuxer.index(of: timeline.stream.index).filter(\.isKey).map {
                $0.tick + timeline.indexOffset
            }
        }
        for target in found.isEmpty ? targets : [] {
            try cursor.moveToKeyframe(by: target, for: target, in: self)
            found += cursor.head.flatMap(timeline.shownTick).map { [$0] } ?? []
        }
        keep(cursor)
        return found.sorted()
    }

    /// For each of the ordered `targets`, the tick of the cheapest frame within the tolerance.
    package func cheapestTicks(near targets: [Int64], tolerance: Tolerance, interrupt: Interrupt) throws -> [Int64] {
        let timeline = try timeline(interrupt)
        guard tolerance != .exact, timeline.canJump else { return targets }
        // Targets include the slack, which must not widen the window.
        let after = timeline.ticks(in: tolerance.after - timeline.slack)
        let cursor = try cursor(interrupt)
        let ticks = try targets.map { target in
            try cursor.moveToKeyframe(by: target, for: target, in: self)
            // An earlier frame must not hide that the file ends before the time.
            if cursor.isExhausted, !cursor.hasSettled(target) { return target }
            // Where times are estimates, a frame's margin keeps the answer inside the window.
            let doubt = cursor.knowsFrameTimes ? 0 : timeline.frameTicks
            let earliest = target - timeline.ticks(in: tolerance.before) + doubt
            let previous = cursor.keyframesAhead.last { $0 <= target && $0 >= max(earliest, timeline.firstFrame) }
            let latest = target + min(after, previous.map { target - $0 - 1 } ?? after)
            if latest > target { try cursor.look(through: latest) }
            let next = cursor.keyframesAhead.first { $0 > target && $0 <= latest }
            // With no keyframe in the window, its first frame is the fewest frames away from one.
            return next ?? previous
                ?? min(target, cursor.earliestShown(from: max(earliest, timeline.firstFrame)) ?? target)
        }
        keep(cursor)
        return ticks
    }
}
