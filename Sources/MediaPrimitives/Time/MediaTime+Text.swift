extension MediaTime: CustomStringConvertible {
    /// Reads `1.5`, `1.5s`, `1500ms`, `2m`, `12h`, `7d`, `1:30`, `00:01:30.250` or `45/30`, in any letter case.
    public init?(_ text: String) {
        let text = text.trimmed.lowercased()[...]
        let units: [(suffix: String, seconds: Int64, per: Int64)] = [
            ("ms", 1, 1000), ("s", 1, 1), ("m", 60, 1), ("h", 3600, 1), ("d", 86400, 1),
        ]
        let parsed: MediaTime? =
            if text.contains(":") {
                Self.clock(text)
            } else if text.contains("/") {
                Self.ratio(text)
            } else if let unit = units.first(where: { text.hasSuffix($0.suffix) }) {
                Self.decimal(text.dropLast(unit.suffix.count))?.scaled(by: unit.seconds, over: unit.per)
            } else {
                Self.decimal(text)
            }
        guard let parsed else { return nil }
        self = parsed
    }

    /// The seconds to the millisecond, such as `1.5 s`.
    public var description: String { "\(seconds.decimalText(places: 3)) s" }

    /// For stored keys, so it must never change.
    package var exactText: String { "\(value)/\(timescale)" }

    /// `HH:MM:SS.mmm`, rounded to the millisecond.
    package var clockText: String {
        let total = max(0, count(of: MediaTime(value: 1, timescale: 1000), rounding: .nearest))
        let fields = [total / 3_600_000, total / 60_000 % 60, total / 1000 % 60].map { $0.zeroPadded(to: 2) }
        return fields.joined(separator: ":") + "." + (total % 1000).zeroPadded(to: 3)
    }

    /// `mm:ss`, with the hours in front from one hour on.
    package var shortClockText: String {
        let total = max(0, value / timescale)
        let hours = total >= 3600 ? "\(total / 3600):" : ""
        return hours + (total / 60 % 60).zeroPadded(to: 2) + ":" + (total % 60).zeroPadded(to: 2)
    }

    /// An unsigned decimal number, read exactly to 18 places.
    package static func decimal(_ text: Substring) -> MediaTime? {
        let parts = text.trimmed.split(separator: ".", omittingEmptySubsequences: false)
        guard let whole = parts.first, parts.count <= 2, parts.allSatisfy(\.isDigits) else { return nil }
        let fraction = parts.count == 2 ? parts[1].prefix(18) : ""
        guard let digits = Int128(whole + fraction) else { return nil }
        return MediaTime(numerator: digits, denominator: fraction.reduce(1) { power, _ in power * 10 })
    }

    private static func clock(_ text: Substring) -> MediaTime? {
        let fields = text.split(separator: ":", omittingEmptySubsequences: false)
        guard fields.count <= 3, fields.dropLast().allSatisfy(\.isDigits) else { return nil }
        var total = MediaTime.zero
        for (place, field) in fields.enumerated() {
            guard let number = decimal(field), place == 0 || number.seconds < 60 else { return nil }
            total = total * 60 + number
        }
        return total
    }

    private static func ratio(_ text: Substring) -> MediaTime? {
        let sides = text.split(separator: "/", omittingEmptySubsequences: false).map(decimal)
        guard sides.count == 2, let top = sides[0], let bottom = sides[1], bottom > .zero else { return nil }
        return top.scaled(by: bottom.timescale, over: bottom.value)
    }
}
