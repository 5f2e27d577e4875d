/// Counts of bytes, bits and pixels, as people type and read them.
package enum Quantity {
    /// Reads `500000`, `500k`, `8M`, `8MB` or `2GiB`, in any letter case.
    package static func parse(_ text: String) -> Int64? {
        let text = text.trimmed.lowercased()
        let digits = text.prefix { $0.isNumber || $0 == "." }
        var unit = text.dropFirst(digits.count).trimmed
        if unit.hasSuffix("b") { unit.removeLast() }
        let multipliers: [Substring: Int64] = [
            "": 1, "k": 1000, "m": 1_000_000, "g": 1_000_000_000, "t": 1_000_000_000_000,
            "ki": 1 << 10, "mi": 1 << 20, "gi": 1 << 30, "ti": 1 << 40,
        ]
        guard let number = MediaTime.decimal(digits), let multiplier = multipliers[unit] else { return nil }
        return Int64(exactly: Int128(number.value) * Int128(multiplier) / Int128(number.timescale))
    }

    /// `12.3 MB`, `450 kb/s` and the like.
    package static func text(_ count: Int64, unit: String = "B") -> String {
        var amount = Double(count)
        var prefixes = ["", "k", "M", "G", "T", "P", "E"][...]
        while amount >= 999.95, prefixes.count > 1 {
            amount /= 1000
            prefixes.removeFirst()
        }
        return "\(amount.decimalText(places: 1)) \(prefixes.first ?? "")\(unit)"
    }
}
