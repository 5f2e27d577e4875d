import FFmpegCore
// Drags a finger along a video and back at 60 Hz, and compares the decoding with one `image(at:)` for each position.
//
//     swift run -c release scrub-benchmark VIDEO
import FoundationEssentials
import MediaReading
import MediaToolkit
import SystemSupport

struct Drag {
    static let movesEachWay = 180
    static let box = PixelSize(width: 320, height: 180)

    let url: URL
    let times: [MediaTime]

    /// Three seconds each way, over `span` from the start of the video.
    init(url: URL, span: MediaTime, startsBackwards: Bool) {
        let rising = (0...Self.movesEachWay).map { span.scaled(by: Int64($0), over: Int64(Self.movesEachWay)) }
        let out = startsBackwards ? rising.reversed() : rising
        self.url = url
        times = out + out.reversed().dropFirst()
    }

    /// For each move, the milliseconds until a picture for it or for a newer one.
    func scrub() async throws -> (waits: [Double], exactShare: Double, decodedFrames: Int) {
        let asset = MediaAsset(url: url)
        let (stream, finger) = AsyncStream.makeStream(of: MediaTime.self)
        let moves = Monitor<[ContinuousClock.Instant]>([])
        Task { [times] in
            let start = ContinuousClock.now
            for (number, time) in times.enumerated() {
                try? await Task.sleep(until: start + .seconds(number) / 60)
                moves.update { $0.append(.now) }
                finger.yield(time)
            }
            finger.finish()
        }
        var waits = [Double]()
        var exactCount = 0
        for await result in Scrubber(asset: asset, maximumSize: Self.box).previews(for: stream) {
            let preview = try result.get()
            let made = moves.update { $0 }
            // Each time comes twice. The earlier reading is the one that cannot flatter the result.
            let answered = times[max(0, waits.count - 1)...].firstIndex(of: preview.requestedTime) ?? 0
            waits += made[..<(answered + 1)].dropFirst(waits.count).map { $0.duration(to: .now) / .milliseconds(1) }
            exactCount += preview.isExact ? 1 : 0
        }
        return (waits.sorted(), Double(exactCount) / Double(times.count), try decodedFrames(of: asset))
    }

    func decodedFramesOneByOne() async throws -> Int {
        var generator = ImageGenerator(asset: MediaAsset(url: url))
        generator.maximumSize = Self.box
        for time in times { _ = try await generator.image(at: time) }
        return try decodedFrames(of: generator.asset)
    }

    private func decodedFrames(of asset: MediaAsset) throws -> Int {
        try asset.file(Interrupt()).container.statistics.counts.decodedFrames
    }
}

func benchmark(_ url: URL) async throws {
    let duration = try await MediaAsset(url: url).load(.duration)
    let short = min(duration, MediaTime(value: 8, timescale: 1))
    for (span, startsBackwards) in [(short, false), (short, true), (duration, true)] {
        let drag = Drag(url: url, span: span, startsBackwards: startsBackwards)
        let (waits, exactShare, decoded) = try await drag.scrub()
        let separate = try await drag.decodedFramesOneByOne()
        func wait(_ percent: Int) -> String { waits[(waits.count - 1) * percent / 100].decimalText(places: 1) }
        print(
            """
            \(span), \(startsBackwards ? "backwards" : "forwards") first, \(waits.count) moves
              first picture: median \(wait(50)) ms, 95th percentile \(wait(95)) ms, longest \(wait(100)) ms
              exact before the next move: \(Int(exactShare * 100))%
              frames decoded: \(decoded), against \(separate) for image(at:), \
            or \((Double(separate) / Double(decoded)).decimalText(places: 1))x fewer
            """)
    }
}

if CommandLine.arguments.count == 2 {
    try await benchmark(URL(filePath: CommandLine.arguments[1]))
} else {
    print("Usage: scrub-benchmark VIDEO")
}
