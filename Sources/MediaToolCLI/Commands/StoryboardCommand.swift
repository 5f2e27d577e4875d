import MediaToolkit
import SystemSupport

private let output = Option.output("DIR", help: "The folder for the sheets and storyboard.vtt.")
private let every = Option(
    "every", value: "D", help: "The time between tiles (default: the fewest whole seconds that keep them to 100).")
private let tileBox = Option("max-size", value: "WxH", help: "Shrink tiles to fit this box (default: 160x160).")
private let grid = Option("grid", value: "CxR", help: "Columns and rows of a sheet (default: 10x10).")
private let bif = Option("bif", help: "Also write storyboard.bif, for Roku.")
private let baseURL = Option(
    "base-url", value: "URL", help: "Where the sheets will be served from (default: beside the WebVTT file).")

extension Command {
    static let storyboard = Command(
        name: "storyboard", usage: "INPUT -o DIR", summary: "Write sprite sheets and WebVTT for seek-bar previews.",
        options: [output, every, tileBox, grid, bif, baseURL, .imageFormat, .quality, .tolerance, .threads]
            + Option.input,
        examples: [
            "storyboard clip.mp4 -o previews", "storyboard clip.mp4 -o previews --every 2s --max-size 320x180 --bif",
            "storyboard clip.mp4 -o previews --tolerance any",
        ]
    ) { invocation in
        var settings = StoryboardWriter.Settings()
        settings.interval = try invocation.span(every)
        settings.maximumSize = try invocation.box(tileBox) ?? settings.maximumSize
        if let text = invocation.text(grid), !settings.setGrid(text) {
            throw invocation.invalid(text, for: grid, expected: "columns and rows from 1 to 1000, like 10x10")
        }
        (settings.format, settings.quality) = (try invocation.imageFormat ?? .jpeg, try invocation.quality)
        settings.tolerance = try invocation.tolerance
        (settings.includesBIF, settings.baseURL) = (invocation.has(bif), invocation.text(baseURL))
        var writer = StoryboardWriter(asset: try invocation.asset(), settings: settings)
        writer.threadCount = try invocation.threads

        let report = try await writer.write(
            to: invocation.folderPath(output).url, progress: ProgressBar("Tiles", for: invocation).update)
        let (vtt, bif) = (FilePath(report.vtt).text, report.bif.map { FilePath($0).text })
        let summary =
            "\(report.tileCount.counting("tile")) of \(report.tileSize), one every \(report.interval), "
            + "on \(report.sheets.count.counting("sheet"))"
        return Reply(
            json: [
                "vtt": vtt, "sheets": report.sheets.map { FilePath($0).text }, "tiles": report.tileCount, "bif": bif,
                "tileWidth": report.tileSize.width, "tileHeight": report.tileSize.height, "interval": report.interval,
            ],
            text: [summary, vtt, bif].compactMap { $0?.printable }.joined(separator: "\n"), warnings: report.warnings)
    }
}
