/// An exact number of seconds, `value / timescale`, kept in lowest terms.
///
/// Arithmetic never traps: a result that 64 bits cannot hold loses precision or saturates.
public struct MediaTime: Hashable, Comparable, Sendable {
    /// The numerator.
    public let value: Int64
    /// The denominator, always positive.
    public let timescale: Int64

    /// No time at all.
    public static let zero = MediaTime(value: 0, timescale: 1)
    /// The latest time there is. As a tolerance it allows any frame.
    public static let positiveInfinity = MediaTime(value: .max, timescale: 1)

    /// Creates the time `value / timescale`. A timescale of zero saturates.
    public init(value: Int64, timescale: Int64) {
        self.init(numerator: Int128(value), denominator: Int128(timescale))
    }

    /// Creates a time from seconds, rounded to the nanosecond. NaN gives zero.
    public init(seconds: Double) {
        let nanoseconds = seconds.isNaN ? 0 : (min(max(seconds, -1e19), 1e19) * 1e9).rounded()
        self.init(numerator: Int128(nanoseconds), denominator: 1_000_000_000)
    }

    init(numerator: Int128, denominator: Int128) {
        let limit = Int128(Int64.max)
        var top = denominator < 0 ? -numerator : numerator
        var bottom = denominator < 0 ? -denominator : denominator
        if bottom == 0 {
            top = top.signum() * limit
            bottom = 1
        }
        while true {
            let divisor = Int128(Self.greatestCommonDivisor(top.magnitude, bottom.magnitude))
            top /= divisor
            bottom /= divisor
            let excess = max(top.magnitude, bottom.magnitude) >> 63
            if excess == 0 || bottom == 1 { break }
            // Too fine for 64 bits: keep the whole seconds and coarsen the fraction.
            let coarser = max(1, bottom / (Int128(excess) + 1))
            let fraction = (Double(top % bottom) / Double(bottom) * Double(coarser)).rounded()
            top = top / bottom * coarser + Int128(fraction)
            bottom = coarser
        }
        value = Int64(min(max(top, -limit), limit))
        timescale = Int64(bottom)
    }

    /// The time in seconds, as near as a `Double` gets.
    public var seconds: Double { Double(value) / Double(timescale) }

    /// Whether `left` is earlier than `right`, compared exactly.
    public static func < (left: MediaTime, right: MediaTime) -> Bool {
        Int128(left.value) * Int128(right.timescale) < Int128(right.value) * Int128(left.timescale)
    }

    /// The sum of two times.
    public static func + (left: MediaTime, right: MediaTime) -> MediaTime {
        MediaTime(
            numerator: Int128(left.value) * Int128(right.timescale) + Int128(right.value) * Int128(left.timescale),
            denominator: Int128(left.timescale) * Int128(right.timescale))
    }

    /// The difference of two times.
    public static func - (left: MediaTime, right: MediaTime) -> MediaTime {
        left + MediaTime(value: -right.value, timescale: right.timescale)
    }

    /// A whole multiple of a time.
    public static func * (time: MediaTime, factor: Int) -> MediaTime {
        time.scaled(by: Int64(factor), over: 1)
    }

    /// A time stretched by a ratio.
    package static func * (time: MediaTime, ratio: MediaTime) -> MediaTime {
        time.scaled(by: ratio.value, over: ratio.timescale)
    }
    package static func / (time: MediaTime, ratio: MediaTime) -> MediaTime {
        time.scaled(by: ratio.timescale, over: ratio.value)
    }

    package func scaled(by numerator: Int64, over denominator: Int64) -> MediaTime {
        MediaTime(numerator: Int128(value) * Int128(numerator), denominator: Int128(timescale) * Int128(denominator))
    }

    package enum Rounding { case down, nearest, up }

    /// How many times `unit`, which must be positive, goes into this time.
    package func count(of unit: MediaTime, rounding: Rounding = .down) -> Int64 {
        let top = Int128(value) * Int128(unit.timescale)
        let bottom = Int128(timescale) * Int128(unit.value)
        guard bottom > 0 else { return 0 }
        var (quotient, remainder) = top.quotientAndRemainder(dividingBy: bottom)
        if remainder < 0 {
            quotient -= 1
            remainder += bottom
        }
        switch rounding {
        case .down: break
        case .nearest: quotient += remainder >= bottom - remainder ? 1 : 0
        case .up: quotient += remainder > 0 ? 1 : 0
        }
        return Int64(clamping: quotient)
    }

    private static func greatestCommonDivisor(_ first: UInt128, _ second: UInt128) -> UInt128 {
        var larger = first
        var smaller = second
        while smaller != 0 { (larger, smaller) = (smaller, larger % smaller) }
        return larger
    }
}

extension MediaTime: Codable {
    private enum CodingKeys: String, CodingKey { case value, timescale }

    /// Reads a value and a timescale, and brings them to lowest terms.
    public init(from decoder: any Decoder) throws {
        let fields = try decoder.container(keyedBy: CodingKeys.self)
        self.init(
            value: try fields.decode(Int64.self, forKey: .value),
            timescale: try fields.decode(Int64.self, forKey: .timescale))
    }
}
