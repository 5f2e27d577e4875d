import MediaToolkit
import SystemSupport

private let output = Option.output("DIR", help: "The folder for the sheets and storyboard.vtt.")

extension Command {
    static let storyboard = Command(
        name: "storyboard", usage: "INPUT -o DIR", summary: "Write sprite sheets and WebVTT for seek-bar previews.",
        options: [output] + StoryboardWriter.Settings.options.map(Option.init) + [.threads]
            + Option.input,
        examples: [
            "storyboard clip.mp4 -o previews", "storyboard clip.mp4 -o previews --every 2s --max-size 320x180 --bif",
            "storyboard clip.mp4 -o previews --tolerance any",
        ]
    ) { invocation in
        let settings = try invocation.applying(StoryboardWriter.Settings.options, to: StoryboardWriter.Settings())
        var writer = StoryboardWriter(asset: try invocation.asset(), settings: settings)
        writer.threadCount = try invocation.threads

        let report = try await writer.write(
            to: invocation.folderPath(output).url, progress: ProgressBar("Tiles", for: invocation).update)
        let vtt = FilePath(report.vtt).text
        let bif = report.bif.map { FilePath($0).text }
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
