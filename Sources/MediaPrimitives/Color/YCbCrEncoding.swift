/// Takes sRGB values to 8-bit YCbCr of a matrix and a range.
package struct YCbCrEncoding: Sendable {
    /// For each component: the weights of red, green and blue, and then an offset.
    package let toLuma, toBlue, toRed: SIMD4<Float>

    /// `white` is the value of a channel at its brightest.
    package init(_ tags: ColorTags, white: Double = 255) {
        let rows = (tags.toRGB ?? .identity).inverse.rows
        let levels = tags.levels
        func weights(_ component: Int, offset: Double) -> SIMD4<Float> {
            SIMD4<Float>(SIMD4(rows[component] * levels.spans[component] / white, offset))
        }
        toLuma = weights(0, offset: levels.black)
        toBlue = weights(1, offset: YCbCrLevels.neutral)
        toRed = weights(2, offset: YCbCrLevels.neutral)
    }

    package func luma(_ rgb: SIMD3<Float>) -> UInt8 { Self.code(of: rgb, by: toLuma) }
    package func blue(_ rgb: SIMD3<Float>) -> UInt8 { Self.code(of: rgb, by: toBlue) }
    package func red(_ rgb: SIMD3<Float>) -> UInt8 { Self.code(of: rgb, by: toRed) }

    private static func code(of rgb: SIMD3<Float>, by weights: SIMD4<Float>) -> UInt8 {
        UInt8(clamping: Int32((SIMD4(rgb, 1) * weights).sum() + 0.5))
    }
}
