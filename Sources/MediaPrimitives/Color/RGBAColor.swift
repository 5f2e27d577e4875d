/// An sRGB colour with straight alpha.
public struct RGBAColor: Hashable, Sendable, Codable {
    /// Opaque black.
    public static let black = RGBAColor(red: 0, green: 0, blue: 0)
    /// Opaque white.
    public static let white = RGBAColor(red: 255, green: 255, blue: 255)
    /// No colour at all.
    public static let clear = RGBAColor(red: 0, green: 0, blue: 0, alpha: 0)

    /// From 0 to 255.
    public var red, green, blue, alpha: UInt8

    /// Creates a colour, opaque by default.
    public init(red: UInt8, green: UInt8, blue: UInt8, alpha: UInt8 = 255) {
        self.red = red
        self.green = green
        self.blue = blue
        self.alpha = alpha
    }

    /// Reads `#rgb`, `#rrggbb` or `#rrggbbaa`, with or without the `#`, or a basic name such as `white`.
    public init?(_ text: String) {
        let lowered = text.trimmed.lowercased()
        let digits = (Self.names[lowered] ?? lowered).trimmingPrefix("#").map(\.hexDigitValue)
        guard [3, 6, 8].contains(digits.count), !digits.contains(nil) else { return nil }
        let nibbles = digits.compactMap(\.self).flatMap { digits.count == 3 ? [$0, $0] : [$0] } + [15, 15]
        let bytes = (0..<4).map { UInt8(nibbles[2 * $0] * 16 + nibbles[2 * $0 + 1]) }
        self.init(red: bytes[0], green: bytes[1], blue: bytes[2], alpha: bytes[3])
    }

    /// As CSS has them.
    package static let names = [
        "black": "000", "white": "fff", "red": "f00", "green": "008000", "blue": "00f", "yellow": "ff0",
        "orange": "ffa500",
        "gray": "808080", "grey": "808080", "clear": "00000000", "transparent": "00000000",
    ]

    package var rgb: SIMD3<Float> { SIMD3(Float(red), Float(green), Float(blue)) }
}
