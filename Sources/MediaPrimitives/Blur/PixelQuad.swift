/// Four pixels with one vector for each channel, on a scale of 0 to 255.
///
/// This layout needs no shuffles, so the vector instructions that every x86-64 and ARM64 processor has are enough.
struct PixelQuad {
    typealias Channel = SIMD4<Float>
    /// Four RGBA pixels as they lie in the memory of a little-endian processor.
    typealias Packed = SIMD4<UInt32>

    var red, green, blue, alpha: Channel

    @inline(__always) static func + (left: Self, right: Self) -> Self {
        Self(
            red: left.red + right.red, green: left.green + right.green, blue: left.blue + right.blue,
            alpha: left.alpha + right.alpha)
    }

    @inline(__always) static func - (left: Self, right: Self) -> Self {
        Self(
            red: left.red - right.red, green: left.green - right.green, blue: left.blue - right.blue,
            alpha: left.alpha - right.alpha)
    }

    @inline(__always) static func * (quad: Self, factor: Float) -> Self {
        Self(red: quad.red * factor, green: quad.green * factor, blue: quad.blue * factor, alpha: quad.alpha * factor)
    }

    @inline(__always) var premultiplied: Self { scalingColours(by: alpha * (1 / 255)) }

    /// A pixel whose alpha rounds to 0 has no colour.
    @inline(__always) var unpremultiplied: Self {
        var straight = scalingColours(by: (255 / alpha).zeroed(whereNegative: alpha - Float(0.5).nextUp))
        straight.red = straight.red.limitedToByte
        straight.green = straight.green.limitedToByte
        straight.blue = straight.blue.limitedToByte
        return straight
    }

    @inline(__always) private func scalingColours(by factors: Channel) -> Self {
        Self(red: red * factors, green: green * factors, blue: blue * factors, alpha: alpha)
    }

    /// Each value rounded to the nearest byte.
    @inline(__always) var packed: Packed {
        Self.pack(red.wholeNumbers, green.wholeNumbers, blue.wholeNumbers, alpha.wholeNumbers)
    }

    /// Each value as a whole byte and a byte of 256ths.
    @inline(__always) var packedWithFractions: (whole: Packed, fractions: Packed) {
        let (red, green) = ((red.atLeastZero * 256).wholeNumbers, (green.atLeastZero * 256).wholeNumbers)
        let (blue, alpha) = ((blue.atLeastZero * 256).wholeNumbers, (alpha.atLeastZero * 256).wholeNumbers)
        return (Self.pack(red &>> 8, green &>> 8, blue &>> 8, alpha &>> 8), Self.pack(red, green, blue, alpha))
    }

    @inline(__always) private static func pack(_ red: Packed, _ green: Packed, _ blue: Packed, _ alpha: Packed)
        -> Packed
    {
        let low: Packed = (red & 255) | ((green & 255) &<< 8)
        let high: Packed = ((blue & 255) &<< 16) | (alpha &<< 24)
        return low | high
    }
}

extension PixelQuad {
    @inline(__always) init(packed: Packed) {
        red = Channel(lowBytesOf: packed)
        green = Channel(lowBytesOf: packed &>> 8)
        blue = Channel(lowBytesOf: packed &>> 16)
        alpha = Channel(lowBytesOf: packed &>> 24)
    }
}

// The standard conversions check each lane for overflow, one by one. Near this number a Float counts in ones,
// so its low bits are an integer and one addition converts a whole vector, rounding to the nearest.
private let integerBias: Float = 0x1.8p23

extension SIMD4<Float> {
    @inline(__always) fileprivate init(lowBytesOf bits: SIMD4<UInt32>) {
        self = unsafeBitCast((bits & 255) | integerBias.bitPattern, to: Self.self) - integerBias
    }

    /// Only the low 16 bits of each lane count.
    @inline(__always) fileprivate var wholeNumbers: SIMD4<UInt32> {
        unsafeBitCast(self + integerBias, to: SIMD4<UInt32>.self)
    }

    /// The standard comparisons branch on each lane; a sign bit, spread into a mask, does not.
    @inline(__always) fileprivate func zeroed(whereNegative signs: Self) -> Self {
        let mask = unsafeBitCast(signs, to: SIMD4<Int32>.self) &>> 31
        return unsafeBitCast(unsafeBitCast(self, to: SIMD4<Int32>.self) & ~mask, to: Self.self)
    }

    @inline(__always) fileprivate var atLeastZero: Self { zeroed(whereNegative: self) }
    @inline(__always) fileprivate var limitedToByte: Self { 255 - (255 - atLeastZero).atLeastZero }
}
