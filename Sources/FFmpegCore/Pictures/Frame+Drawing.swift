internal import CFFmpeg
import MediaPrimitives

extension Frame {
    /// A black picture: opaque RGBA, or planar YCbCr.
    package convenience init(black size: PixelSize, format: PixelFormat, isFullRange: Bool = false) throws {
        try self.init(size: size, format: format)
        if format == .rgba {
            fill(plane: 0, with: UInt32(0xFF00_0000).littleEndian)
            return
        }
        for (plane, level) in [isFullRange ? 0 : 16, 128, 128].enumerated() {
            if format.bitDepth > 8 {
                fill(plane: plane, with: UInt16(level << (format.bitDepth - 8)))
            } else {
                fill(plane: plane, with: UInt8(level))
            }
        }
    }

    /// A picture of its own with the same pixels.
    package func copy() throws -> Frame {
        let result = try Frame(size: size, format: format)
        try checkAllocation(av_frame_copy(result.pointer, pointer))
        return result
    }

    /// Replaces the middle of this picture by a smaller one of the same format.
    package func pasteInCentre(_ inner: Frame) {
        // Chroma is shared by pairs of pixels.
        let step = 1 << format.chromaShift.across
        let left = (size.width - inner.size.width) / (2 * step) * step
        let top = (size.height - inner.size.height) / (2 * step) * step
        let sampleBytes = format == .rgba ? 4 : format.bitDepth > 8 ? 2 : 1
        for (index, (source, target)) in zip(inner.planes(of: UInt8.self), planes(of: UInt8.self)).enumerated() {
            let divisor = index == 1 || index == 2 ? step : 1
            for row in 0..<source.size.height {
                (target[row + top / divisor] + left / divisor * sampleBytes).update(
                    from: source[row], count: source.size.width)
            }
        }
        withExtendedLifetime(inner) {}
    }

    /// The middle of the picture, in the shape that `shape` has where the whole has `whole`. It shares the pixels.
    func cropped(toShape shape: PixelSize, of whole: PixelSize) throws -> Frame {
        let kept = shape.filling(whole)
        func margin(of stored: Int, keeping kept: Int, of whole: Int) -> Int {
            Int(Double(stored) * Double(whole - kept) / Double(whole) / 4) * 2
        }
        var crop = PictureTraits.Crop()
        crop.left = margin(of: size.width, keeping: kept.width, of: whole.width)
        crop.right = crop.left
        crop.top = margin(of: size.height, keeping: kept.height, of: whole.height)
        crop.bottom = crop.top
        return try cropped(crop)
    }

    private func fill<Sample>(plane index: Int, with value: Sample) {
        let plane = planes(of: Sample.self)[index]
        for row in 0..<plane.size.height { plane[row].update(repeating: value, count: plane.size.width) }
    }
}
