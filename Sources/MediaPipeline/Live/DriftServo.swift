/// Follows a source whose clock runs a little fast or slow, by holding its waiting sound at one level.
package struct DriftServo: Sendable {
    /// The seconds of sound that should be waiting at the least.
    package static let cushion = 0.05
    private static let windowSeconds = 1.0
    /// The share of an error that is made up in a second.
    private static let gain = 0.1
    /// Under a tenth of a semitone.
    private static let largestStretch = 0.005

    /// How much longer to make the sound: 0.001 is a thousandth more samples.
    package private(set) var stretch = 0.0
    private var lowest = Double.infinity
    private var elapsed = 0.0

    package init() {}

    /// Takes the seconds that are left waiting after so many were played. Sound comes in bursts, so the lowest counts.
    package mutating func note(waiting: Double, afterPlaying seconds: Double) {
        lowest = min(lowest, waiting)
        elapsed += seconds
        guard elapsed >= Self.windowSeconds else { return }
        stretch = min(max((Self.cushion - lowest) * Self.gain, -Self.largestStretch), Self.largestStretch)
        lowest = .infinity
        elapsed = 0
    }
}
