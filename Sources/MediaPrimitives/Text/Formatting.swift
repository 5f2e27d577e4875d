extension StringProtocol where SubSequence == Substring {
    /// The text without white space at either end.
    package var trimmed: Substring {
        var text = drop(while: \.isWhitespace)
        while text.last?.isWhitespace == true { text.removeLast() }
        return text
    }

    /// Whether there is nothing here but ASCII digits. True of empty text.
    package var isDigits: Bool { utf8.allSatisfy { (0x30...0x39).contains($0) } }

    /// The text with control characters replaced, so that it cannot steer a terminal.
    package var printable: String {
        String(String.UnicodeScalarView(unicodeScalars.map { $0.properties.generalCategory == .control ? "?" : $0 }))
    }

    /// The candidate that this text is most likely a slip for, if any is close.
    package func closest(in candidates: [String]) -> String? {
        let typed = Array(lowercased().utf8.prefix(64))
        let scored = candidates.map { (name: $0, distance: editDistance(typed, Array($0.lowercased().utf8))) }
        return scored.filter { $0.distance <= Swift.max(2, typed.count / 3) }.min { $0.distance < $1.distance }?.name
    }
}

private func editDistance(_ left: [UInt8], _ right: [UInt8]) -> Int {
    var above = Array(0...right.count)
    for (row, byte) in left.enumerated() {
        var current = [row + 1]
        for (column, other) in right.enumerated() {
            current.append(min(above[column] + (byte == other ? 0 : 1), above[column + 1] + 1, current[column] + 1))
        }
        above = current
    }
    return above[right.count]
}

extension BinaryInteger {
    package func zeroPadded(to width: Int) -> String {
        let digits = String(self)
        return String(repeating: "0", count: Swift.max(0, width - digits.count)) + digits
    }
}

extension Double {
    /// The number to at most `places` decimals, with no exponent and no trailing zeros.
    package func decimalText(places: Int) -> String {
        let scale = (0..<places).reduce(Int128(1)) { power, _ in power * 10 }
        guard let scaled = Int128(exactly: (magnitude * Double(scale)).rounded()) else { return "\(self)" }
        var fraction = (scaled % scale).zeroPadded(to: places)
        while fraction.last == "0" { fraction.removeLast() }
        return (self < 0 && scaled > 0 ? "-" : "") + String(scaled / scale) + (fraction.isEmpty ? "" : "." + fraction)
    }
}

extension UInt8 {
    /// Two digits, in lower case.
    package var hexText: String { (self < 16 ? "0" : "") + String(self, radix: 16) }

    /// The byte as a URL escapes it.
    package var percentEscape: String { "%" + hexText.uppercased() }
}
