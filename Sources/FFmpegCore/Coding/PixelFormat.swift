internal import CFFmpeg

/// How a picture's samples lie in memory.
package struct PixelFormat: Hashable, Sendable {
    let rawValue: Int32

    init(rawValue: Int32) { self.rawValue = rawValue }
    init(_ value: AVPixelFormat) { rawValue = value.rawValue }

    /// From FFmpeg's name, such as `yuv420p10le`.
    package init?(name: String) {
        self.init(av_get_pix_fmt(name))
        if value == AV_PIX_FMT_NONE { return nil }
    }

    package static let yuv420 = PixelFormat(AV_PIX_FMT_YUV420P)
    package static let yuv420TenBit = PixelFormat(AV_PIX_FMT_YUV420P10LE)
    static let jpeg420 = PixelFormat(AV_PIX_FMT_YUVJ420P)
    static let rgb = PixelFormat(AV_PIX_FMT_RGB24)
    package static let rgba = PixelFormat(AV_PIX_FMT_RGBA)
    /// Laid out as RGBA, and opaque whatever the fourth byte holds.
    package static let paddedRGB = PixelFormat(AV_PIX_FMT_RGB0)
    static let bgra = PixelFormat(AV_PIX_FMT_BGRA)
    static let deepRGBA = PixelFormat(AV_PIX_FMT_RGBA64LE)
    static let grey = PixelFormat(AV_PIX_FMT_GRAY8)
    static let deepGrey = PixelFormat(AV_PIX_FMT_GRAY16LE)

    var value: AVPixelFormat { AVPixelFormat(rawValue) }
    private var descriptor: UnsafePointer<AVPixFmtDescriptor>? { av_pix_fmt_desc_get(value) }

    package var name: String? { descriptor.map { String(cString: $0.pointee.name) } }
    package var bitDepth: Int { Int(descriptor?.pointee.comp.0.depth ?? 0) }
    package var hasAlpha: Bool { descriptor.map(mt_format_has_alpha) ?? false }
    package var isEightBit420: Bool { self == .yuv420 || self == .jpeg420 }
    var isRGB: Bool { descriptor.map(mt_format_is_rgb) ?? false }
    var isGrey: Bool { !isRGB && (descriptor?.pointee.nb_components ?? 0) <= 2 }

    /// Whether each component has a plane of its own, in the machine's byte order.
    var isPlanarYCbCr: Bool { name.map { $0.hasPrefix("yuv") && !$0.hasSuffix("be") && $0.contains("p") } ?? false }

    var chromaShift: (across: Int, down: Int) {
        (Int(descriptor?.pointee.log2_chroma_w ?? 0), Int(descriptor?.pointee.log2_chroma_h ?? 0))
    }
}
