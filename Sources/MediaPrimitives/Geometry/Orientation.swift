/// What to do to a stored picture to show it upright: mirror it left to right or not, then turn it.
public struct Orientation: Hashable, Sendable, Codable {
    /// The clockwise turn in degrees: 0, 90, 180 or 270.
    public let rotation: Int
    /// Whether left and right are swapped before the turn.
    public let isMirrored: Bool

    /// The picture is stored as it is shown.
    public static let upright = Orientation(quarterTurns: 0, isMirrored: false)

    package init(quarterTurns: Int, isMirrored: Bool) {
        rotation = (quarterTurns & 3) * 90
        self.isMirrored = isMirrored
    }

    /// The nearest orientation to a display matrix, which takes a stored (x, y) to (ax + cy, bx + dy).
    package init(a: Int32, b: Int32, c: Int32, d: Int32) {
        let isMirrored = Double(a) * Double(d) < Double(b) * Double(c)
        // Mirroring leaves the downward axis alone, so where that axis ends up gives the turn.
        let turns = d.magnitude >= c.magnitude ? (d >= 0 ? 0 : 2) : (c < 0 ? 1 : 3)
        self.init(quarterTurns: turns, isMirrored: isMirrored)
    }

    /// The orientation that an EXIF tag from 1 to 8 stands for.
    package init?(exif tag: Int) {
        guard (1...8).contains(tag) else { return nil }
        self.init(quarterTurns: [0, 0, 2, 2, 3, 1, 1, 3][tag - 1], isMirrored: [2, 4, 5, 7].contains(tag))
    }

    package var swapsSides: Bool { rotation % 180 != 0 }

    package func applied(to size: PixelSize) -> PixelSize { swapsSides ? size.transposed : size }

    /// Copies one plane of pixels, upright. Strides count pixels.
    @_specialize(where Pixel == UInt8)
    @_specialize(where Pixel == UInt16)
    @_specialize(where Pixel == UInt32)
    package func copy<Pixel: FixedWidthInteger>(
        from source: UnsafePointer<Pixel>, stride: Int, size: PixelSize,
        to target: UnsafeMutablePointer<Pixel>, stride targetStride: Int
    ) {
        let right = isMirrored ? -1 : 1
        let down = stride
        let (across, below) = [(right, down), (-down, right), (-right, -down), (down, -right)][rotation / 90]
        let shown = applied(to: size)
        let isFlippedAcross = isMirrored != (rotation >= 180)
        let isFlippedDown = rotation == 90 || rotation == 180
        let first = source + (isFlippedAcross ? size.width - 1 : 0) + (isFlippedDown ? (size.height - 1) * stride : 0)
        // Narrow bands keep a quarter turn's column reads in the cache.
        let band = swapsSides ? 64 : max(1, shown.width)
        for left in Swift.stride(from: 0, to: shown.width, by: band) {
            let columns = left..<min(shown.width, left + band)
            for y in 0..<shown.height {
                let from = first + y * below
                let row = target + y * targetStride
                for x in columns { row[x] = from[x &* across] }
            }
        }
    }
}
