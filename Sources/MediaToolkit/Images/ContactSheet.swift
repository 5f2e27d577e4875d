import FFmpegCore
import MediaReading

/// A grid of pictures, each labelled with its time.
struct ContactSheet {
    private static let gap = 6
    /// Digits and the colon, five columns of seven dots each, with the lowest bit on top.
    private static let glyphs: [Character: [UInt8]] = [
        "0": [0x3E, 0x41, 0x41, 0x41, 0x3E], "1": [0x00, 0x42, 0x7F, 0x40, 0x00], "2": [0x62, 0x51, 0x49, 0x49, 0x46],
        "3": [0x22, 0x41, 0x49, 0x49, 0x36], "4": [0x18, 0x14, 0x12, 0x7F, 0x10], "5": [0x2F, 0x49, 0x49, 0x49, 0x31],
        "6": [0x3E, 0x49, 0x49, 0x49, 0x32], "7": [0x01, 0x01, 0x71, 0x0D, 0x03], "8": [0x36, 0x49, 0x49, 0x49, 0x36],
        "9": [0x26, 0x49, 0x49, 0x49, 0x3E], ":": [0x14],
    ]

    let tileSize: PixelSize
    private(set) var image: RasterImage
    private let columns: Int

    /// Tiles fit 320x320, and shrink to keep a sheet of very many to about 4096 pixels a side.
    init(count: Int, pictureSize: PixelSize) {
        columns = max(1, Int(Double(count).squareRoot().rounded(.up)))
        let rows = (max(1, count) + columns - 1) / columns
        let side = max(16, min(320, 4096 / columns - Self.gap))
        tileSize = pictureSize.fitting(PixelSize(width: side, height: side))
        let size = PixelSize(
            width: columns * (tileSize.width + Self.gap) + Self.gap,
            height: rows * (tileSize.height + Self.gap) + Self.gap)
        image = RasterImage(size: size, grey: 24)
    }

    mutating func place(_ tile: RasterImage, at index: Int, time: MediaTime) {
        let left = Self.gap + index % columns * (tileSize.width + Self.gap)
        let top = Self.gap + index / columns * (tileSize.height + Self.gap)
        image.draw(
            tile.flattened(), x: left + (tileSize.width - tile.width) / 2, y: top + (tileSize.height - tile.height) / 2)
        let label = Self.label(time.shortClockText, dot: max(tileSize.width, tileSize.height) >= 200 ? 2 : 1)
        guard label.width <= tileSize.width, label.height <= tileSize.height else { return }
        image.draw(label, x: left + tileSize.width - label.width, y: top + tileSize.height - label.height)
    }

    private static func label(_ text: String, dot: Int) -> RasterImage {
        let columns = Array(text.compactMap { glyphs[$0] }.joined(separator: [0]))
        var label = RasterImage(size: PixelSize(width: (columns.count + 6) * dot, height: 11 * dot), grey: 0)
        let ink = RasterImage(size: PixelSize(width: dot, height: dot), grey: 255)
        for (x, column) in columns.enumerated() {
            for y in 0..<7 where column >> y & 1 == 1 { label.draw(ink, x: (x + 3) * dot, y: (y + 2) * dot) }
        }
        return label
    }
}
