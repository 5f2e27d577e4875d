/// Shrinks a plane to half its width and height by averaging each 2x2 block, many times faster than a general scaler.
package enum Halving {
    /// Makes one row from two. Each `Pair` holds two neighbouring samples, so the loop vectorises with no shuffles.
    @_specialize(where Pair == UInt16, Sample == UInt8)
    @_specialize(where Pair == UInt32, Sample == UInt16)
    package static func row<Pair: FixedWidthInteger & UnsignedInteger, Sample: FixedWidthInteger>(
        from upper: UnsafePointer<Pair>, and lower: UnsafePointer<Pair>, count: Int,
        into row: UnsafeMutablePointer<Sample>
    ) {
        let bits = Pair(truncatingIfNeeded: Sample.bitWidth)
        let mask = Pair(truncatingIfNeeded: Sample.max)
        for x in 0..<count {
            let left = (upper[x] & mask) &+ (lower[x] & mask)
            let right = (upper[x] &>> bits) &+ (lower[x] &>> bits)
            row[x] = Sample(truncatingIfNeeded: (left &+ right &+ 2) &>> 2)
        }
    }
}
