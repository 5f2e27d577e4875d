import FFmpegCore
import MediaToolkit
import SystemSupport

private let output = Option.output("FILE", help: "The .webp, .gif or .mp4 file to write.")

extension Command {
    static let animate = Command(
        name: "animate", usage: "INPUT -o FILE", summary: "Make a silent, looping hover preview.",
        options: [output] + AnimationExporter.Settings.options.map(Option.init) + [.threads] + Option.input,
        examples: ["animate clip.mp4 -o hover.webp", "animate clip.mp4 --start 1 --end 3 --fps 10 -o moment.gif"]
    ) { invocation in
        try invocation.checkSizeOptions()
        let settings = try invocation.applying(AnimationExporter.Settings.options, to: AnimationExporter.Settings())
        let exporter = AnimationExporter(
            asset: try invocation.asset(), settings: settings, threadCount: try invocation.threads)
        let path = try invocation.requiredPath(output)
        let report = try await exporter.export(to: path.url, progress: ProgressBar("Preview", for: invocation).update)
        return Reply(
            json: [
                "path": path.text, "bytes": report.bytes, "frames": report.frameCount, "width": report.size.width,
                "height": report.size.height, "duration": report.duration,
            ],
            text:
                "\(path.text.printable)  \(Quantity.text(report.bytes))  \(report.size)  \(report.frameCount.counting("frame"))",
            warnings: report.warnings)
    }
}
