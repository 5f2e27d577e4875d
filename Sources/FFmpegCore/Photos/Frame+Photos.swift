internal import CFFmpeg
import MediaPrimitives

extension Frame {
    /// The same picture in an RGB layout. Chroma is filled in softly, or unseen colours would ring beside an alpha edge.
    func converted(to layout: PixelFormat) throws -> Frame {
        let tags = color.filled(from: .jpeg)
        let result = try Scaler().scale(self, tags: tags, to: size, format: layout, isFullRange: true, filter: .soft)
        result.color = tags
        return result
    }

    /// How a frame whose four channels hold CMYK looks on paper, in sRGB. This frame is used up.
    func printed(with profile: [UInt8]?) throws -> Frame {
        let transform = profile.flatMap { ProfileTransform.shared(for: $0, samples: .inks) }
        let result = try transform?.apply(to: self) ?? printedWithIdealInks()
        result.pointer.pointee.format = PixelFormat.paddedRGB.rawValue
        return result
    }

    private func printedWithIdealInks() -> Frame {
        let plane = planes(of: SIMD4<UInt8>.self)[0]
        for y in 0..<plane.size.height {
            let row = plane[y]
            for x in 0..<plane.size.width {
                let paper = 255 &- SIMD4<UInt16>(truncatingIfNeeded: row[x])
                row[x] = SIMD4<UInt8>(truncatingIfNeeded: (paper &* paper.w &+ 127) / 255)
                row[x].w = 255
            }
        }
        return self
    }
}
