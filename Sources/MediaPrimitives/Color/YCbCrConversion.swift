/// Moves 8-bit YCbCr from one matrix and range to another without passing through RGB.
///
/// Grey is grey in every matrix, so new chroma depends on old chroma alone and subsampled planes convert as they are.
package struct YCbCrConversion: Sendable {
    private static let shift: Int32 = 14
    private let toLuma: SIMD3<Int32>
    private let toBlue: SIMD3<Int32>
    private let toRed: SIMD3<Int32>
    private let black: (source: Int32, target: Int32)

    /// Nil if nothing would change.
    package init?(from source: ColorTags, to target: ColorTags) {
        guard let toRGB = source.toRGB, let back = target.toRGB,
            toRGB != back || source.isFullRange != target.isFullRange
        else { return nil }
        let rows = (back.inverse * toRGB).rows.enumerated().map { index, row in
            SIMD3<Int32>(
                row / source.levels.spans * target.levels.spans[index] * Double(1 << Self.shift),
                rounding: .toNearestOrEven)
        }
        toLuma = rows[0]
        toBlue = rows[1]
        toRed = rows[2]
        black = (Int32(source.levels.black), Int32(target.levels.black))
    }

    /// Converts a row of luma in place, given its half-width chroma, which is not yet converted.
    /// The row must have room for an even number of pixels.
    package func convert(
        luma: UnsafeMutablePointer<UInt8>, blue: UnsafePointer<UInt8>, red: UnsafePointer<UInt8>, pairs: Int
    ) {
        let weights = toLuma
        let offset = (black.target << Self.shift) &- black.source &* toLuma.x
        for x in 0..<pairs {
            let shared = weights.y &* (Int32(blue[x]) &- 128) &+ weights.z &* (Int32(red[x]) &- 128) &+ offset
            let pair = luma + x &* 2
            let left = Int32(pair[0])
            let right = Int32(pair[1])
            pair[0] = Self.code(weights.x &* left &+ shared)
            pair[1] = Self.code(weights.x &* right &+ shared)
        }
    }

    /// Converts a row of chroma in place.
    package func convert(blue: UnsafeMutablePointer<UInt8>, red: UnsafeMutablePointer<UInt8>, count: Int) {
        let toBlue = toBlue
        let toRed = toRed
        let neutral = Int32(128) << Self.shift
        for x in 0..<count {
            let cb = Int32(blue[x]) &- 128
            let cr = Int32(red[x]) &- 128
            blue[x] = Self.code(toBlue.y &* cb &+ toBlue.z &* cr &+ neutral)
            red[x] = Self.code(toRed.y &* cb &+ toRed.z &* cr &+ neutral)
        }
    }

    @inline(__always) private static func code(_ fixedPoint: Int32) -> UInt8 {
        UInt8(truncatingIfNeeded: min(255, max(0, (fixedPoint &+ 1 &<< (shift - 1)) &>> shift)))
    }
}
