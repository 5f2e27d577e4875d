import FFmpegCore
import MediaToolkit

private let output = Option.output("FILE", help: "The MP4 to write.")
private let fps = Option("fps", value: "N", help: "Frames a second, such as 25 or 30000/1001 (default: 30).")

private let trim = Option("trim", help: "Drop a last partial GOP instead of filling it with the last frame.")

extension Command {
    static let loop = Command(
        name: "loop", usage: "INPUT -o FILE", summary: "Make a clip of whole GOPs to loop into a live stream.",
        options: [output, fps, .keyframeInterval, trim, .maxSize, .size, .aspect, .bitRate, .threads] + Option.input,
        examples: [
            "loop clip.mp4 --trim -o loop.mp4", "loop clip.mp4 --fps 25 --max-size 1280x720 --bitrate 3M -o loop.mp4",
        ]
    ) { invocation in
        var exporter = LoopExporter(asset: try invocation.asset())
        try invocation.checkSizeOptions()
        exporter.frameDuration = try invocation.value(fps, .frameRate) ?? exporter.frameDuration
        exporter.keyframeInterval = try invocation.value(.keyframeInterval, .span) ?? exporter.keyframeInterval
        exporter.trimsRemainder = invocation.has(trim)
        exporter.maximumSize = try invocation.value(.maxSize, .box)
        exporter.size = try invocation.value(.size, .size)
        exporter.aspect = try invocation.value(.aspect, .choice) ?? .fit
        exporter.bitRate = try invocation.value(.bitRate, .quantity)
        exporter.threadCount = try invocation.threads

        let path = try invocation.moviePath(output)
        let report = try await exporter.export(to: path.url, progress: ProgressBar("Loop", for: invocation).update)
        return Reply(
            json: [
                "path": path.text, "frames": report.frameCount, "duration": report.duration, "bytes": report.bytes,
                "width": report.size.width, "height": report.size.height,
            ],
            text:
                "\(path.text.printable)  \(Quantity.text(report.bytes))  \(report.size)  \(report.duration.clockText)  \(report.frameCount) frames",
            warnings: report.warnings)
    }
}
