internal import CPixels
import MediaPrimitives

/// Turns an 8-bit 4:2:0 frame into packed RGB of the same size, several times as quickly as FFmpeg's scaler does.
struct RGBConversion {
    private static let layouts: [PixelFormat: mt_rgb_layout] = [
        .rgb: MT_LAYOUT_RGB, .rgba: MT_LAYOUT_RGBA, .bgra: MT_LAYOUT_BGRA,
    ]

    private let source: Frame
    private let format: PixelFormat
    private let layout: mt_rgb_layout
    private let matrix: mt_rgb_matrix

    /// Nil for any other job.
    init?(of source: Frame, tags: ColorTags, to size: PixelSize, format: PixelFormat) {
        guard source.size == size, source.format.isEightBit420, let layout = Self.layouts[format],
            let toRGB = tags.toRGB
        else { return nil }
        self.source = source
        self.format = format
        self.layout = layout
        matrix = mt_rgb_matrix(toRGB, levels: tags.levels, sampleScale: 1, white: 255)
    }

    func frame() throws -> Frame {
        let result = try Frame(size: source.size, format: format)
        let pixels = result.planes(of: UInt8.self)[0]
        write(to: pixels.start, stride: pixels.stride)
        return result
    }

    /// The rows, with no padding.
    func bytes() -> [UInt8] {
        let rowBytes = source.size.width * (format.hasAlpha ? 4 : 3)
        return [UInt8](unsafeUninitializedCapacity: rowBytes * source.size.height) { bytes, count in
            write(to: bytes.baseAddress, stride: rowBytes)
            count = rowBytes * source.size.height
        }
    }

    private func write(to target: UnsafeMutablePointer<UInt8>?, stride: Int) {
        var planes = mt_planes(source)
        var matrix = matrix
        withExtendedLifetime(source) { mt_planes_to_rgb(&planes, &matrix, layout, target, stride) }
    }
}
