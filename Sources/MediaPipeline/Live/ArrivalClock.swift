import MediaPrimitives

/// Places the times of a stream that arrives through a pipe on the broadcast's clock.
package struct ArrivalClock {
    /// How long after its arrival a stream plays. This covers uneven delivery, and sound that is stored after its picture.
    package static let lead = MediaTime(value: 1, timescale: 2)
    private static let longestStepBack = MediaTime(value: 3, timescale: 1)
    private static let longestGap = MediaTime(value: 10, timescale: 1)

    /// What to add to the stream's times.
    package private(set) var offset: MediaTime?
    /// The end of the latest packet, on the broadcast's clock.
    package private(set) var reached = MediaTime.zero
    /// The time of any one of the stream's frames. Frames are put on the output's beat, so that none is skipped.
    package var beat: MediaTime?
    private let frameDuration: MediaTime

    package init(frameDuration: MediaTime) { self.frameDuration = frameDuration }

    /// Takes each packet's span as it arrives, and gives the offset to play it at.
    package mutating func place(_ span: Range<MediaTime>, arrivingAt now: MediaTime) -> MediaTime {
        let kept = offset.flatMap { offset in
            let due = span.lowerBound + offset
            let hasJumped = due < reached - Self.longestStepBack || due > max(reached, now) + Self.longestGap
            return due < now || hasJumped ? nil : offset
        }
        let chosen = kept ?? onBeat(max(reached, now + Self.lead) - span.lowerBound, anchor: beat ?? span.lowerBound)
        offset = chosen
        reached = max(reached, span.upperBound + chosen)
        return chosen
    }

    private func onBeat(_ offset: MediaTime, anchor: MediaTime) -> MediaTime {
        frameDuration * Int((anchor + offset).count(of: frameDuration, rounding: .up)) - anchor
    }
}
