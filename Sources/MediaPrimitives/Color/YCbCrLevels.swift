/// The 8-bit codes that a range gives to luma and chroma.
package struct YCbCrLevels: Sendable {
    package static let video = YCbCrLevels(black: 16, spans: [219, 224, 224])
    package static let full = YCbCrLevels(black: 0, spans: [255, 255, 255])
    /// The chroma of grey, in either range.
    package static let neutral = 128.0

    package let black: Double
    /// From the least to the most luma, blue and red.
    package let spans: SIMD3<Double>
}
