import FFmpegCore
import MediaReading
import SystemSupport

/// When each tile is taken, and where it lies on which sheet.
struct StoryboardLayout: Sendable {
    struct Tile: Sendable {
        let image: RasterImage
        /// For the BIF file.
        let jpeg: [UInt8]?
        let isDamaged: Bool
    }

    let settings: StoryboardWriter.Settings
    let interval: MediaTime
    let duration: MediaTime
    let count: Int
    let tileSize: PixelSize

    private static let millisecond = MediaTime(value: 1, timescale: 1000)
    /// A last cue of no more than this would be written as ending when it starts.
    private static let sliver = MediaTime(value: 999, timescale: 1_000_000)

    init(of file: MediaFile, settings: StoryboardWriter.Settings, interrupt: Interrupt) throws {
        self.settings = settings
        duration = try file.duration(interrupt)
        tileSize = try file.shownSize(interrupt).fitting(settings.maximumSize)
        interval = settings.interval ?? Self.defaultInterval(for: duration)
        count = max(1, Int((duration - Self.sliver).count(of: interval, rounding: .up)))
        try file.limits.check(timeCount: count)

        let largest = sheetSize(0)
        guard max(largest.width, largest.height) <= settings.format.longestSide, largest.area <= 1 << 27 else {
            throw MediaError(
                .usage, "The storyboard of \(file.name) would have \(largest) sheets. Use a smaller grid or tile size.")
        }
    }

    /// The fewest whole seconds that keep the tiles to 100.
    static func defaultInterval(for duration: MediaTime) -> MediaTime {
        let seconds = (duration - sliver).count(of: MediaTime(value: 100, timescale: 1), rounding: .up)
        return MediaTime(value: max(1, seconds), timescale: 1)
    }

    var times: [MediaTime] { (0..<count).map { interval * $0 } }
    var tilesPerSheet: Int { settings.columns * settings.rows }
    var sheetCount: Int { (count - 1) / tilesPerSheet + 1 }

    func decodeOptions(threads: Int?) -> DecodeOptions {
        var options = DecodeOptions()
        options.tolerance = Tolerance(before: settings.tolerance, after: settings.tolerance)
        options.threads = threads
        return options
    }

    func tileCount(onSheet sheet: Int) -> Int { min(tilesPerSheet, count - sheet * tilesPerSheet) }

    /// The last sheet has only the rows that it needs.
    func sheetSize(_ sheet: Int) -> PixelSize {
        let tiles = tileCount(onSheet: sheet)
        return PixelSize(
            width: min(tiles, settings.columns).saturatingMultiplied(by: tileSize.width),
            height: ((tiles - 1) / settings.columns + 1).saturatingMultiplied(by: tileSize.height))
    }

    func sheetName(_ sheet: Int) -> String { "storyboard-\((sheet + 1).zeroPadded(to: 3)).\(settings.format.rawValue)" }

    func place(of tile: Int) -> (sheet: Int, x: Int, y: Int) {
        let (sheet, cell) = tile.quotientAndRemainder(dividingBy: tilesPerSheet)
        return (sheet, cell % settings.columns * tileSize.width, cell / settings.columns * tileSize.height)
    }

    /// A video can change shape as it goes, so a frame that does not fill its tile is centred on black.
    func tile(of frame: ShownFrame) throws -> Tile {
        let fills = frame.size.fitting(settings.maximumSize) == tileSize
        var image = try frame.image(size: fills ? tileSize : frame.size.filling(tileSize))
        if image.size != tileSize {
            var padded = RasterImage(size: tileSize, grey: 0)
            padded.draw(image, x: (tileSize.width - image.width) / 2, y: (tileSize.height - image.height) / 2)
            image = padded
        }
        let jpeg = settings.includesBIF ? Array(try image.encoded(as: .jpeg, quality: settings.quality)) : nil
        return Tile(image: image, jpeg: jpeg, isDamaged: frame.decoded.isDamaged)
    }

    /// The plainest form of WebVTT, which is all that some players' parsers take.
    var webVTT: String {
        let base = settings.baseURL.map { Self.escaped($0) + ($0.isEmpty || $0.hasSuffix("/") ? "" : "/") } ?? ""
        var text = "WEBVTT\n"
        for tile in 0..<count {
            let (sheet, x, y) = place(of: tile)
            let end = tile + 1 < count ? interval * (tile + 1) : max(duration, Self.millisecond)
            text += "\n\((interval * tile).clockText) --> \(end.clockText)\n"
            text += "\(base)\(sheetName(sheet))#xywh=\(x),\(y),\(tileSize.width),\(tileSize.height)\n"
        }
        return text
    }

    /// Keeps what has a meaning in a URL, and escapes whatever could end a cue or start a tag in it.
    private static func escaped(_ address: String) -> String {
        address.utf8.map {
            ":@%+,;=[]".utf8.contains($0) ? FilePath(bytes: [$0]).text : FilePath(bytes: [$0]).percentEncoded
        }
        .joined()
    }
}
