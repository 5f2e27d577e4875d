internal import CFFmpeg
internal import CWebP
import MediaPrimitives

/// An animated WebP, whose packets are the contents of its `ANMF` chunks. Each is drawn over those before it.
package struct WebPAnimationCoding: OwnCoding {
    private let profile: [UInt8]?

    package init(profile: [UInt8]?) { self.profile = profile }

    package func makeDecoder(codec: CodecParameters, context: DecodingContext) -> OwnDecoder {
        let transform = profile.flatMap { ProfileTransform.shared(for: $0, samples: .rgb) }
        var canvas: Frame?
        var toClear: Patch?
        return OwnDecoder { packet in
            guard let patch = Patch(packet, on: codec.size) else { throw context.damage }
            let drawn = try canvas ?? Self.clearCanvas(size: codec.size)
            canvas = drawn
            toClear?.clear(on: drawn)
            toClear = patch.isClearedAfterwards ? patch : nil
            guard let pixels = try patch.decode(packet) else { throw context.damage }
            patch.draw(pixels, on: drawn)

            let shown = try transform?.apply(to: drawn.copy()) ?? drawn.copy()
            shown.pointer.pointee.format = codec.pixelFormat.rawValue
            return shown
        }
    }

    private static func clearCanvas(size: PixelSize) throws -> Frame {
        let canvas = try Frame(size: size, format: .rgba)
        let plane = canvas.planes(of: UInt8.self)[0]
        plane.start.update(repeating: 0, count: plane.stride * size.height)
        return canvas
    }
}

/// The rectangle that one frame changes.
private struct Patch {
    private static let headerSize = 16

    private let corner: PixelPoint
    private let size: PixelSize
    private let replaces: Bool
    let isClearedAfterwards: Bool

    /// Nil unless it lies on the canvas.
    init?(_ packet: Packet, on canvas: PixelSize) {
        let header = withExtendedLifetime(packet) { packet.bytes.prefix(Self.headerSize).map(Int.init) }
        guard header.count == Self.headerSize else { return nil }
        func number(at offset: Int) -> Int { header[offset] | header[offset + 1] << 8 | header[offset + 2] << 16 }
        corner = PixelPoint(x: 2 * number(at: 0), y: 2 * number(at: 3))
        size = PixelSize(width: number(at: 6) + 1, height: number(at: 9) + 1)
        replaces = header[15] & 2 != 0
        isClearedAfterwards = header[15] & 1 != 0
        guard corner.x + size.width <= canvas.width, corner.y + size.height <= canvas.height else { return nil }
    }

    /// Nil if it is damaged.
    func decode(_ packet: Packet) throws -> Frame? {
        defer { withExtendedLifetime(packet) {} }
        let coded = UnsafeRawBufferPointer(rebasing: packet.bytes[Self.headerSize...]).assumingMemoryBound(
            to: UInt8.self)
        var width: Int32 = 0
        var height: Int32 = 0
        guard WebPGetInfo(coded.baseAddress, coded.count, &width, &height) != 0,
            PixelSize(width: Int(width), height: Int(height)) == size
        else { return nil }
        let frame = try Frame(size: size, format: .rgba)
        let plane = frame.planes(of: UInt8.self)[0]
        let room = plane.stride * size.height
        let filled = WebPDecodeRGBAInto(coded.baseAddress, coded.count, plane.start, room, Int32(plane.stride))
        return filled == nil ? nil : frame
    }

    func clear(on canvas: Frame) {
        let plane = canvas.planes(of: UInt32.self)[0]
        for y in 0..<size.height { (plane[corner.y + y] + corner.x).update(repeating: 0, count: size.width) }
    }

    func draw(_ pixels: Frame, on canvas: Frame) {
        let source = pixels.planes(of: SIMD4<UInt8>.self)[0]
        let target = canvas.planes(of: SIMD4<UInt8>.self)[0]
        for y in 0..<size.height {
            let upper = source[y]
            let lower = target[corner.y + y] + corner.x
            for x in 0..<size.width { lower[x] = replaces ? upper[x] : Self.blend(upper[x], over: lower[x]) }
        }
        withExtendedLifetime(pixels) {}
    }

    private static func blend(_ upper: SIMD4<UInt8>, over lower: SIMD4<UInt8>) -> SIMD4<UInt8> {
        if upper.w == 255 { return upper }
        if upper.w == 0 { return lower }
        let upperWeight = UInt32(upper.w) * 255
        let lowerWeight = UInt32(lower.w) * UInt32(255 - upper.w)
        let total = upperWeight + lowerWeight
        let upperShare = SIMD4<UInt32>(truncatingIfNeeded: upper) &* upperWeight
        let lowerShare = SIMD4<UInt32>(truncatingIfNeeded: lower) &* lowerWeight
        var mixed = (upperShare &+ lowerShare &+ total / 2) / total
        mixed.w = (total + 127) / 255
        return SIMD4<UInt8>(truncatingIfNeeded: mixed)
    }
}
