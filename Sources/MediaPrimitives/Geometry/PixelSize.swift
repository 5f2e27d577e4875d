/// A width and a height in pixels.
public struct PixelSize: Hashable, Sendable, Codable, CustomStringConvertible {
    /// Pixels across.
    public var width: Int
    /// Pixels down.
    public var height: Int

    /// Creates a size. In a maximum size, a side of 0 has no limit.
    public init(width: Int, height: Int) {
        self.width = width
        self.height = height
    }

    /// Reads a box typed as `WxH`, `Wx`, `xH`, or `N` for both sides. A side that is left out is 0.
    public init?(box text: String) {
        let sides = text.trimmed.lowercased().split(omittingEmptySubsequences: false) { $0 == "x" || $0 == "×" }
        let numbers = sides.compactMap { side in
            side.isEmpty ? 0 : Int(side).flatMap { side.isDigits && $0 > 0 ? $0 : nil }
        }
        guard sides.count <= 2, numbers.count == sides.count, let width = numbers.first, let height = numbers.last,
            width > 0 || height > 0
        else { return nil }
        self.init(width: width, height: height)
    }

    /// The largest size of the same shape inside `box`: never enlarged, and no side under 1.
    public func fitting(_ box: PixelSize?) -> PixelSize {
        guard let box, width > 0, height > 0 else { return self }
        let across = box.width > 0 ? min(box.width, width) : width
        let down = box.height > 0 ? min(box.height, height) : height
        return filling(PixelSize(width: across, height: down))
    }

    /// The largest size of the same shape inside `box`, enlarged if need be.
    package func filling(_ box: PixelSize) -> PixelSize {
        func scaled(_ side: Int, by top: Int, over bottom: Int) -> Int {
            max(1, Int(clamping: (Int128(side) * Int128(top) + Int128(bottom / 2)) / Int128(max(1, bottom))))
        }
        return Int128(box.width) * Int128(height) <= Int128(box.height) * Int128(width)
            ? PixelSize(width: box.width, height: scaled(height, by: box.width, over: width))
            : PixelSize(width: scaled(width, by: box.height, over: height), height: box.height)
    }

    /// The size under a cap on its shorter side, with even sides, and never enlarged beyond the 2 pixels of H.264.
    package func even(shorterSide limit: Int? = nil) -> PixelSize {
        let scale = min(1, Double(limit ?? .max) / Double(max(1, min(width, height))))
        func side(_ length: Int) -> Int {
            max(2, min(Int((Double(min(length, 1 << 30)) * scale / 2).rounded()), length / 2) * 2)
        }
        return PixelSize(width: side(width), height: side(height))
    }

    package var hasEvenSides: Bool { width.isMultiple(of: 2) && height.isMultiple(of: 2) }

    /// The size as `WxH`.
    public var description: String { "\(width)x\(height)" }

    package var area: Int { width.saturatingMultiplied(by: height) }
    package var transposed: PixelSize { PixelSize(width: height, height: width) }
}
