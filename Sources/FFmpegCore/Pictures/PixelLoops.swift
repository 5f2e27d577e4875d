internal import CFFmpeg
internal import CPixels
import MediaPrimitives

// Describes frames and colours to the loops that are written in C.

extension mt_planes {
    /// Valid while the frame, which is 4:2:0, lives.
    init(_ frame: Frame) {
        let planes = frame.planes(of: UInt8.self)
        self.init(
            luma: planes[0].start, blue: planes[1].start, red: planes[2].start,
            luma_stride: planes[0].stride, blue_stride: planes[1].stride, red_stride: planes[2].stride,
            width: frame.pointer.pointee.width, height: frame.pointer.pointee.height,
            chroma_is_left: frame.hasChromaOnTheLeft)
    }
}

extension mt_plane {
    init(_ plane: Frame.Plane<UInt8>) {
        self.init(samples: plane.start, stride: plane.stride, width: plane.size.width, height: plane.size.height)
    }
}

extension mt_rgb_matrix {
    /// `sampleScale` is how many times an 8-bit sample the given ones are, and `white` is what white becomes.
    init(_ toRGB: ColorMatrix, levels: YCbCrLevels, sampleScale: Double, white: Double) {
        let rows = toRGB.rows.map { SIMD3<Float>($0 * white / (levels.spans * sampleScale)) }
        self.init(
            black: Float(levels.black * sampleScale), luma: rows[0].x, red_per_red: rows[0].z,
            green_per_blue: rows[1].y, green_per_red: rows[1].z, blue_per_blue: rows[2].y)
    }
}

extension mt_ycbcr_matrix {
    init(_ tags: ColorTags) {
        let encoding = YCbCrEncoding(tags, white: 1)
        let rows = [encoding.toLuma, encoding.toBlue, encoding.toRed].map { ($0.x, $0.y, $0.z, $0.w) }
        self.init(rows: (rows[0], rows[1], rows[2]))
    }
}
