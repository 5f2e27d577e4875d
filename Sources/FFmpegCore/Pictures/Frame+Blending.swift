import MediaPrimitives

// For 8-bit 4:2:0 frames. Only the rectangle that is drawn on is touched.
extension Frame {
    /// An image's colours as video-range planes, and its alpha in planes of the same sizes.
    package static func planesAndMask(of image: RasterImage, tags: ColorTags) throws -> (planes: Frame, mask: Frame) {
        let frame = try Frame(size: image.size, format: .yuv420)
        let mask = try Frame(size: image.size, format: .yuv420)
        let colors = frame.planes(of: UInt8.self)
        let alphas = mask.planes(of: UInt8.self)
        let encoding = YCbCrEncoding(tags)
        image.rgba.withUnsafeBytes { bytes in
            let pixels = bytes.bindMemory(to: SIMD4<UInt8>.self)
            for row in 0..<colors[1].size.height {
                for column in 0..<colors[1].size.width {
                    // Weighted by alpha, so that what hides under see-through pixels leaves no fringe.
                    var sum = SIMD4<Float>.zero
                    for corner in 0..<4 {
                        let x = min(2 * column + corner % 2, image.width - 1)
                        let y = min(2 * row + corner / 2, image.height - 1)
                        let pixel = pixels[y * image.width + x]
                        let rgb = SIMD3(Float(pixel.x), Float(pixel.y), Float(pixel.z))
                        colors[0][y][x] = encoding.luma(rgb)
                        alphas[0][y][x] = pixel.w
                        sum += SIMD4(rgb, 1) * Float(pixel.w)
                    }
                    let mean = SIMD3(sum.x, sum.y, sum.z) / max(1, sum.w)
                    colors[1][row][column] = encoding.blue(mean)
                    colors[2][row][column] = encoding.red(mean)
                    alphas[1][row][column] = UInt8(sum.w / 4 + 0.5)
                    alphas[2][row][column] = alphas[1][row][column]
                }
            }
        }
        return (frame, mask)
    }

    /// Lays another frame over this one. What overhangs is cut off.
    package func blend(_ top: Frame, mask: Frame?, at origin: PixelPoint, opacity: UInt8) {
        let sources = top.planes(of: UInt8.self)
        let masks = mask?.planes(of: UInt8.self)
        forEachRow(covering: top.size, at: origin) { plane, inner, target, count in
            let coverage = masks.map { UnsafePointer($0[plane][inner.y] + inner.x) }
            PlaneBlend.row(
                sources[plane][inner.y] + inner.x, mask: coverage, opacity: opacity, over: target, count: count)
        }
        withExtendedLifetime((top, mask)) {}
    }

    /// Lays a colour over a rectangle.
    package func blend(_ color: RGBAColor, tags: ColorTags, size: PixelSize, at origin: PixelPoint, opacity: UInt8) {
        let encoding = YCbCrEncoding(tags)
        let levels = [encoding.luma(color.rgb), encoding.blue(color.rgb), encoding.red(color.rgb)]
        let share = UInt8((Int(color.alpha) * Int(opacity) + 127) / 255)
        guard share > 0 else { return }
        forEachRow(covering: size, at: origin) { plane, _, target, count in
            PlaneBlend.row(levels[plane], opacity: share, over: target, count: count)
        }
    }

    /// Gives, for each row of each plane, where it starts inside the rectangle and here, and its length.
    private func forEachRow(
        covering size: PixelSize, at origin: PixelPoint,
        _ draw: (_ plane: Int, PixelPoint, UnsafeMutablePointer<UInt8>, _ count: Int) -> Void
    ) {
        for (index, plane) in planes(of: UInt8.self).enumerated() {
            let shift = index == 0 ? 0 : 1
            let left = origin.x >> shift
            let top = origin.y >> shift
            let columns = (left..<left + (size.width + shift) >> shift).clamped(to: 0..<plane.size.width)
            let rows = (top..<top + (size.height + shift) >> shift).clamped(to: 0..<plane.size.height)
            for row in rows where !columns.isEmpty {
                draw(
                    index, PixelPoint(x: columns.lowerBound - left, y: row - top), plane[row] + columns.lowerBound,
                    columns.count)
            }
        }
    }
}
