import FFmpegCore
import MediaPrimitives
import SystemSupport

/// Answers from packets alone, with no decoding, where decoding could begin.
package struct KeyframeFinder {
    private let file: MediaFile
    private let timeline: VideoTimeline
    private let interrupt: Interrupt

    package init(_ file: MediaFile, interrupt: Interrupt) throws {
        self.file = file
        self.interrupt = interrupt
        timeline = try file.timeline(interrupt)
    }
    /// Keyframe ticks, in order, that include about the one before each of the ordered `targets`.
    package func keyframes(for targets: [Int64]) throws -> [Int64] {
        guard timeline.canJump, let last = targets.last, last > timeline.firstFrame else {
            return [timeline.firstFrame]
        }
        let cursor = try file.cursor(interrupt)
        var found: [Int64] = []
        if file.format.hasKeyframeIndex {
            // Matroska and fragmented MP4 fill their index only when asked to seek.
            if !file.container.hasSampleTables { try cursor.moveToKeyframe(by: last, for: last) }
            found = cursor.feed.demuxer.index(of: timeline.stream.index).filter(\.isKey).map {
                $0.tick + timeline.indexOffset
            }
        }
        for target in found.isEmpty ? targets : [] {
            try cursor.moveToKeyframe(by: target, for: target)
            found += cursor.head.flatMap(timeline.shownTick).map { [$0] } ?? []
        }
        file.keep(cursor)
        return found.sorted()
    }

    /// For each of the ordered `targets`, the tick of the cheapest frame within the tolerance.
    package func cheapestTicks(near targets: [Int64], tolerance: Tolerance) throws -> [Int64] {
        guard tolerance != .exact, timeline.canJump else { return targets }
        // Targets include the slack, which must not widen the window.
        let after = timeline.ticks(in: tolerance.after - timeline.slack)
        let cursor = try file.cursor(interrupt)
        let ticks = try targets.map { target in
            try cursor.moveToKeyframe(by: target, for: target)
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
        file.keep(cursor)
        return ticks
    }
}
