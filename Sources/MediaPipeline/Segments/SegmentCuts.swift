import MediaPrimitives

/// Where the segments of a stream start, alike in all of its tracks.
package struct SegmentCuts: Sendable {
    /// Players round a segment's length, and the result may not be over the target.
    private static let longestExcess = MediaTime(value: 45, timescale: 100)
    /// A remainder under this joins the segment before it.
    private static let shortestLast = MediaTime(value: 1, timescale: 4)
    /// How far before a cut a container's rounding can put its frame.
    private static let rounding = MediaTime(value: 1, timescale: 1000)

    /// The first is zero.
    package let starts: [MediaTime]
    package let end: MediaTime

    package init(every length: MediaTime, end: MediaTime) {
        let count = max(1, (end - Self.shortestLast).count(of: length, rounding: .up))
        starts = (0..<Int(count)).map { length * $0 }
        self.end = end
    }

    /// Cuts on those keyframes that come nearest to the target. Nil if some are too far apart.
    package init?(on keyframes: [MediaTime], target: MediaTime, end: MediaTime) {
        let longest = Self.longestSegment(target: target)
        var starts = [MediaTime.zero]
        var later = keyframes[...]
        while let start = starts.last, end - start > longest {
            later = later.drop { $0 <= start }
            let reachable = later.prefix { $0 - start <= longest }
            func miss(_ time: MediaTime) -> Double { abs((time - start - target).seconds) }
            guard let next = reachable.min(by: { miss($0) < miss($1) }) else { return nil }
            starts.append(next)
        }
        self.starts = starts
        self.end = end
    }

    package static func longestSegment(target: MediaTime) -> MediaTime { target + longestExcess }

    package var spans: [Range<MediaTime>] { zip(starts, starts.dropFirst() + [end]).map { $0..<max($0, $1) } }

    /// The number of the segment that a frame's time falls in.
    package func segment(at time: MediaTime) -> Int {
        max(0, starts.partitionPoint { $0 > time + Self.rounding } - 1)
    }
}
