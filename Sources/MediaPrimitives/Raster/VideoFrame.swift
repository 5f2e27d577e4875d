/// One picture of a video, as plain bytes in tightly packed rows from the top.
public struct VideoFrame: Hashable, Sendable {
    /// How the bytes are laid out.
    @nonexhaustive public enum PixelFormat: String, Sendable, CaseIterable {
        /// Red, green and blue of each pixel, in sRGB.
        case rgb
        /// Red, green, blue and straight alpha of each pixel, in sRGB.
        case rgba
        /// Blue, green, red and straight alpha of each pixel, in sRGB.
        case bgra
        /// A plane of luma, and then Cb and Cr for each 2x2 block, in video-range BT.709. Odd sides round up.
        case nv12
        /// The same in full range.
        case nv12FullRange

        package func byteCount(of size: PixelSize) -> Int {
            switch self {
            case .rgb: return size.area.saturatingMultiplied(by: 3)
            case .rgba, .bgra: return size.area.saturatingMultiplied(by: 4)
            case .nv12, .nv12FullRange:
                let blocks = PixelSize(width: size.width - size.width / 2, height: size.height - size.height / 2)
                return size.area.saturatingAdding(blocks.area.saturatingMultiplied(by: 2))
            }
        }
    }

    /// The width and height, both at least 1.
    public let size: PixelSize
    /// How the bytes are laid out.
    public let pixelFormat: PixelFormat
    /// The pixels. They may be changed, but not their number.
    public var bytes: [UInt8]
    /// When the frame first shows.
    public var time: MediaTime
    /// How long it stays on screen; nil if that is not known.
    public var duration: MediaTime?

    /// Wraps pixels that you already have.
    /// - Throws: `usage` unless the number of bytes suits the size and the format.
    public init(size: PixelSize, pixelFormat: PixelFormat, bytes: [UInt8], time: MediaTime = .zero) throws(MediaError) {
        self.size = size
        self.pixelFormat = pixelFormat
        self.bytes = bytes
        self.time = time
        try checkByteCount()
    }

    /// An image as a frame.
    public init(_ image: RasterImage, time: MediaTime = .zero) {
        size = image.size
        pixelFormat = .rgba
        bytes = image.rgba
        self.time = time
    }

    package func checkByteCount() throws(MediaError) {
        guard size.width > 0, size.height > 0, bytes.count == pixelFormat.byteCount(of: size) else {
            throw MediaError(
                .usage,
                "\(bytes.count) bytes are not a \(size) \(pixelFormat.rawValue) frame. Pass rows with no padding.")
        }
    }
}
