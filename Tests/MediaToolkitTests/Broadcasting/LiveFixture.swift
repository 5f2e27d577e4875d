import Foundation
import MediaToolkit
import TestSupport

/// A small broadcast to a real server, with a recording.
struct LiveFixture {
    let scratch: Scratch
    let ingest: Ingest
    var configuration = BroadcastConfiguration()

    init() throws {
        scratch = try Scratch()
        ingest = try Ingest()
        configuration.size = PixelSize(width: 320, height: 180)
        configuration.recordingURL = scratch["copy.mp4"]
    }

    var recording: URL { scratch["copy.mp4"] }

    func session(lasting duration: Double? = nil, adjust: (inout BroadcastConfiguration) throws -> Void = { _ in })
        throws -> BroadcastSession
    {
        var own = configuration
        own.duration = duration.map(seconds)
        try adjust(&own)
        return try BroadcastSession(configuration: own)
    }

    /// The clock stands before the second frame.
    func start(_ session: BroadcastSession, pace: Double = 0) async throws -> SteppedClock {
        let clock = SteppedClock(limit: 0.001, pace: pace)
        try await session.start(url: ingest.url, streamKey: Ingest.key, clock: clock)
        return clock
    }

    /// The colour at a place of each recorded frame, by name.
    func colors(x: Int = 128, y: Int = 72) throws -> [String] {
        try Stamp.frames(of: recording).map { Self.name(of: Stamp.pixel($0, x, y)) }
    }

    static let palette = ["red": [200, 40, 40], "green": [40, 200, 40], "blue": [40, 40, 200], "black": [0, 0, 0]]

    static func name(of pixel: [Int]) -> String {
        palette.first { zip($0.value, pixel).allSatisfy { abs($0 - $1) <= 10 } }?.key ?? "\(pixel)"
    }

    static func card(_ name: String) throws -> RasterImage {
        let pixel = (palette[name] ?? []).map { UInt8($0) } + [255]
        return try RasterImage(
            size: PixelSize(width: 64, height: 36), rgba: Array(repeatElement(pixel, count: 64 * 36).joined()))
    }

    func cardAsset(_ name: String) throws -> MediaAsset {
        try Self.card(name).write(to: scratch[name + ".png"])
        return MediaAsset(url: scratch[name + ".png"])
    }
}

extension [String] {
    /// Such as `red 30, blue 15`.
    var runs: String {
        reduce(into: [(name: String, count: Int)]()) { runs, name in
            if runs.last?.name == name { runs[runs.count - 1].count += 1 } else { runs.append((name, 1)) }
        }.map { "\($0.name) \($0.count)" }.joined(separator: ", ")
    }
}
