/// Chooses the video's bit rate from how the link is doing: down at once, and up with care.
package struct BitRateRule: Sendable {
    /// How the link did over the last half second or so.
    package struct Reading: Sendable {
        /// The shortest that the queue was, in seconds. A keyframe's burst does not count, then.
        package var standingDelay: Double
        /// The bits a second that the link took while it had any to take.
        package var capacity: Double
        package var hasDropped: Bool

        package init(standingDelay: Double, capacity: Double, hasDropped: Bool) {
            self.standingDelay = standingDelay
            self.capacity = capacity
            self.hasDropped = hasDropped
        }
    }

    private static let congestedDelay = 0.2
    private static let calmDelay = 0.1
    /// What is left over drains the queue.
    private static let usedShare = 0.8
    private static let rise = 1.1
    private static let riseSeconds = 4.0

    package private(set) var bitRate: Int64
    private let range: ClosedRange<Int64>
    private let soundBitRate: Int64
    private var calmSince = 0.0

    package init(initial: Int64, range: ClosedRange<Int64>, soundBitRate: Int64) {
        bitRate = initial
        self.range = range
        self.soundBitRate = soundBitRate
    }

    package mutating func update(with reading: Reading, at seconds: Double) {
        if reading.standingDelay >= Self.congestedDelay || reading.hasDropped {
            set(min(Double(bitRate), reading.capacity * Self.usedShare - Double(soundBitRate)))
        }
        if reading.standingDelay >= Self.calmDelay || reading.hasDropped { calmSince = seconds }
        guard seconds - calmSince >= Self.riseSeconds else { return }
        set(Double(bitRate) * Self.rise)
        calmSince = seconds
    }

    private mutating func set(_ wanted: Double) {
        bitRate = Int64(min(max(wanted, Double(range.lowerBound)), Double(range.upperBound)))
    }
}
