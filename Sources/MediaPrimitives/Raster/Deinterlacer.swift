/// Removes combing using one frame alone, so that a picture does not depend on which neighbours were decoded.
///
/// The earlier field is kept. A sample of the later field stays if it fits between its neighbours above and below,
/// as it does in still areas; otherwise it is replaced by their mean.
package enum Deinterlacer {
    /// Works in place on one plane. The stride counts samples.
    @_specialize(where Sample == UInt8)
    @_specialize(where Sample == UInt16)
    package static func run<Sample: FixedWidthInteger & UnsignedInteger>(
        on plane: UnsafeMutablePointer<Sample>, stride: Int, size: PixelSize, bitDepth: Int, keepsTopField: Bool
    ) {
        guard size.height > 1 else { return }
        let noise = Int32(3) << max(0, bitDepth - 8)
        for y in Swift.stride(from: keepsTopField ? 1 : 0, to: size.height, by: 2) {
            let row = plane + y * stride
            let above = y > 0 ? row - stride : row + stride
            let below = y + 1 < size.height ? row + stride : row - stride
            for x in 0..<size.width {
                let upper = Int32(truncatingIfNeeded: above[x])
                let lower = Int32(truncatingIfNeeded: below[x])
                let own = Int32(truncatingIfNeeded: row[x])
                let overshoot = max(min(upper, lower) &- own, own &- max(upper, lower))
                row[x] = Sample(truncatingIfNeeded: overshoot > noise ? (upper &+ lower &+ 1) >> 1 : own)
            }
        }
    }
}
