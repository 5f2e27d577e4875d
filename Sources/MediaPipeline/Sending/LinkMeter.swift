/// Sums up how a link does, for the bit-rate rule.
struct LinkMeter {
    /// All that has been sent.
    private(set) var bytes: Int64 = 0
    private var writingSince: ContinuousClock.Instant?
    private var current = Window()
    private var previous = Window()

    private struct Window {
        var bytes = 0
        var busySeconds = 0.0
        var lowestDelay = Double.infinity
    }

    mutating func willWrite() { writingSince = .now }

    mutating func didWrite(_ count: Int) {
        chargeWriting()
        writingSince = nil
        bytes += Int64(count)
        current.bytes += count
    }

    mutating func note(delay: Double) { current.lowestDelay = min(current.lowestDelay, delay) }

    /// Closes the window. The kernel takes bytes in gulps, so the capacity is that of two windows.
    mutating func read(hasDropped: Bool) -> BitRateRule.Reading {
        chargeWriting()
        let capacity =
            Double(8 * (current.bytes + previous.bytes)) / max(0.001, current.busySeconds + previous.busySeconds)
        let delay = current.lowestDelay.isFinite ? current.lowestDelay : 0
        previous = current
        current = Window()
        return BitRateRule.Reading(standingDelay: delay, capacity: capacity, hasDropped: hasDropped)
    }

    private mutating func chargeWriting() {
        guard let since = writingSince else { return }
        current.busySeconds += (.now - since) / .seconds(1)
        writingSince = .now
    }
}
