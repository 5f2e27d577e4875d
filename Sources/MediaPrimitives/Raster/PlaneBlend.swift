/// Rows of 8-bit samples laid over others. YCbCr is linear in sRGB values, so this blends as those would.
package enum PlaneBlend {
    /// `opacity` and `mask` go from 0 to 255.
    package static func row(
        _ source: UnsafePointer<UInt8>, mask: UnsafePointer<UInt8>?, opacity: UInt8,
        over target: UnsafeMutablePointer<UInt8>, count: Int
    ) {
        let opacity = UInt16(opacity)
        if let mask {
            for x in 0..<count {
                target[x] = mix(source[x], over: target[x], by: dividedBy255(UInt16(mask[x]) &* opacity))
            }
        } else if opacity == 255 {
            target.update(from: source, count: count)
        } else {
            for x in 0..<count { target[x] = mix(source[x], over: target[x], by: opacity) }
        }
    }

    package static func row(_ level: UInt8, opacity: UInt8, over target: UnsafeMutablePointer<UInt8>, count: Int) {
        for x in 0..<count { target[x] = mix(level, over: target[x], by: UInt16(opacity)) }
    }

    @inline(__always) private static func mix(_ top: UInt8, over bottom: UInt8, by share: UInt16) -> UInt8 {
        UInt8(truncatingIfNeeded: dividedBy255(UInt16(top) &* share &+ UInt16(bottom) &* (255 &- share)))
    }

    /// Rounded, and within 16 bits throughout, so that the loops vectorise.
    @inline(__always) private static func dividedBy255(_ value: UInt16) -> UInt16 {
        let rounded = value &+ 128
        return (rounded &+ (rounded &>> 8)) &>> 8
    }
}
