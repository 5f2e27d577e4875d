import FFmpegCore
import MediaToolkit
import SystemSupport

private let output = Option.output("DIR", help: "The folder for master.m3u8 and its segments.")

extension Command {
    static let hls = Command(
        name: "hls", usage: "INPUT -o DIR",
        summary: "Write an adaptive stream: an HLS ladder with sounds and subtitles.",
        options: [output] + HLSPackager.Settings.options.map(Option.init) + [.dryRun, .threads] + Option.input,
        examples: [
            "hls clip.mp4 -o stream", "hls clip.mp4 --rungs 720p,360p --segment 2 -o stream", "hls clip.mp4 --dry-run",
        ]
    ) { invocation in
        let settings = try invocation.applying(HLSPackager.Settings.options, to: HLSPackager.Settings())
        let packager = HLSPackager(
            asset: try invocation.asset(), settings: settings, threadCount: try invocation.threads)
        if invocation.has(.dryRun) { return try await packager.plan().reply }
        let folder = try invocation.folderPath(output)
        return try await packager.write(to: folder.url, progress: ProgressBar("Stream", for: invocation).update).reply
    }
}

private func rate(_ bits: Int64) -> String { Quantity.text(bits, unit: "b/s") }

extension HLSPackager.Plan {
    fileprivate var reply: Reply {
        let described = rungs.map { rung -> JSON in
            [
                "width": rung.size.width, "height": rung.size.height, "maxBitrate": rung.maximumBitRate,
                "video": rung.video.rawValue,
            ]
        }
        let rows = rungs.map { ("\($0.size)", "at most \(rate($0.maximumBitRate)), \($0.video.rawValue)") }
        let lines = [
            "Would write a stream of \(duration.clockText)", Help.table(rows), explanation(reasons, droppedTracks),
        ]
        return Reply(
            json: [
                "duration": duration, "renditions": described, "reasons": reasons,
                "droppedTracks": droppedTracks.map(\.json),
            ],
            text: lines.filter { !$0.isEmpty }.joined(separator: "\n"))
    }
}

extension HLSPackager.Report {
    fileprivate var reply: Reply {
        let path = FilePath(playlist).text
        let described = renditions.map { rendition -> JSON in
            [
                "width": rendition.size?.width, "height": rendition.size?.height, "bandwidth": rendition.bandwidth,
                "averageBandwidth": rendition.averageBandwidth, "playlist": FilePath(rendition.playlist).text,
                "video": rendition.video?.rawValue,
            ]
        }
        let rows = renditions.map {
            ($0.size?.description ?? "sound", "\(rate($0.averageBandwidth)), peak \(rate($0.bandwidth))")
        }
        let headline = "\(path.printable)  \(Quantity.text(bytes))  \(duration.clockText)"
        return Reply(
            json: [
                "playlist": path, "duration": duration, "bytes": bytes, "renditions": described, "reasons": reasons,
                "droppedTracks": droppedTracks.map(\.json),
            ], text: [headline, Help.table(rows), explanation(reasons, droppedTracks)].joined(separator: "\n"),
            warnings: warnings)
    }
}
