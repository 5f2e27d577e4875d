internal import CFFmpeg
internal import CPixels
import MediaPrimitives

/// Turns video-range YCbCr with HDR light or foreign primaries into 8-bit sRGB.
///
/// Light is measured in diffuse whites (203 nits, as in ITU-R BT.2408). It is untouched up to the knee, and
/// squeezed smoothly into the rest of the range above it.
struct ToneMapper: Sendable {
    private static let knee: Float = 0.75
    /// Brighter than any SDR light.
    private static let unreachedKnee: Float = 1e6
    private static let diffuseWhite = 203.0

    let tags: ColorTags
    let primaries: ColorMatrix?
    /// Empty for HLG, whose light depends on all three channels.
    private let toLight: [Float]

    init(tags: ColorTags, primaries: ColorMatrix?) {
        let inputs = (0..<MT_TONE_STEPS).map { Double($0) / Double(MT_TONE_STEPS - 1) }
        self.tags = tags
        self.primaries = primaries
        toLight = tags.isHLG ? [] : inputs.map { Float(Self.light(of: $0, tags: tags)) }
    }

    /// RGBA from a 16-bit 4:4:4 frame.
    func rgba(from frame: Frame) throws -> Frame {
        let result = try Frame(size: frame.size, format: .rgba)
        let planes = frame.planes(of: UInt16.self)
        let target = result.planes(of: UInt8.self)[0]
        withMap { map in
            for y in 0..<frame.size.height {
                mt_tone_map_row(map, planes[0][y], planes[1][y], planes[2][y], frame.size.width, target[y])
                guard planes.count == 4 else { continue }
                for x in 0..<frame.size.width { target[y][x * 4 + 3] = UInt8(planes[3][y][x] >> 8) }
            }
        }
        return withExtendedLifetime(frame) { result }
    }

    /// 8-bit 4:2:0 with the matrix and range of `target`, from a 10-bit 4:2:0 frame of an even width.
    func planes(from frame: Frame, as target: ColorTags) throws -> Frame {
        let result = try Frame(size: frame.size, format: .yuv420)
        var matrix = mt_ycbcr_matrix(target)
        var source = mt_planes(frame)
        var mapped = mt_planes(result)
        withMap { mt_tone_map_planes($0, &source, &matrix, &mapped) }
        return withExtendedLifetime(frame) { result }
    }

    private func withMap(_ body: (UnsafePointer<mt_tone_map>) -> Void) {
        let rows = (primaries ?? .identity).rows.map { (Float($0.x), Float($0.y), Float($0.z)) }
        toLight.withUnsafeBufferPointer { light in
            // Video goes back through BT.1886's 2.4, so SDR footage keeps its code values even inside HDR.
            var map = mt_tone_map(
                to_rgb: mt_rgb_matrix(tags.toRGB ?? .identity, levels: .video, sampleScale: 256, white: 1),
                to_light: light.isEmpty ? nil : light.baseAddress,
                to_primaries: (rows[0], rows[1], rows[2]),
                knee: tags.isHDR ? Self.knee : Self.unreachedKnee, room: 1 - Self.knee,
                has_srgb_curve: tags.hasSRGBCurve)
            body(&map)
        }
    }

    private static func light(of signal: Double, tags: ColorTags) -> Double {
        if tags.isPQ { return pqNits(signal) / diffuseWhite }
        guard tags.hasSRGBCurve else { return pow(signal, 2.4) }
        return signal <= 0.04045 ? signal / 12.92 : pow((signal + 0.055) / 1.055, 2.4)
    }

    /// The PQ curve of ITU-R BT.2100.
    private static func pqNits(_ signal: Double) -> Double {
        let power = pow(signal, 1 / 78.84375)
        return 10000 * pow(max(power - 0.8359375, 0) / (18.8515625 - 18.6875 * power), 1 / 0.1593017578125)
    }

}
