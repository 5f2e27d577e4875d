import FFmpegCore
import MediaReading
import SystemSupport

/// Picks the best-looking of a few frames spread over a video.
struct PosterChoice {
    struct Candidate: Sendable {
        let frame: DecodedFrame
        let time: MediaTime
        /// Scores compare only within one video.
        let score: Double

        init(_ shown: ShownFrame) throws {
            frame = shown.decoded
            time = shown.time
            let looks = try shown.image(size: shown.size.fitting(PixelSize(width: 160, height: 160))).posterScore
            score = frame.isDamaged ? looks / 10 : looks
        }
    }

    private(set) var best: Candidate?

    /// Up to seven times away from the start and the end, where titles and fades are. They lie on the default
    /// storyboard's cues, so they cost no decoding beside one, yet the poster never depends on a storyboard's options.
    static func candidates(in duration: MediaTime) -> [MediaTime] {
        let interval = StoryboardLayout.defaultInterval(for: duration)
        let cues = duration.count(of: interval)
        guard cues >= 3 else { return (1...3).map { duration.scaled(by: $0, over: 4) } }
        return Set((1...7).map { max(1, cues * $0 / 8) }).sorted().map { interval * Int($0) }
    }

    /// When a file's poster is on screen.
    static func time(in file: MediaFile, threads: Int?, interrupt: Interrupt) throws -> MediaTime {
        if file.format.isStill { return .zero }
        var options = DecodeOptions()
        options.threads = threads
        let times = candidates(in: try file.duration(interrupt))
        let job = try FrameJob(file: file, times: times, options: options, outputBytes: 0, interrupt: interrupt) {
            frame, _ in try Candidate(frame)
        }
        var choice = PosterChoice()
        try job.deliverAll { delivery in
            switch delivery.outcome {
            case .success(let candidate): choice.consider(candidate)
            case .failure(let error): if error.code != .damagedInput { throw error }
            }
        }
        return choice.best?.time ?? .zero
    }

    mutating func consider(_ candidate: Candidate) {
        if let best, best.score >= candidate.score { return }
        best = candidate
    }
}

extension ImageGenerator {
    /// One sharp, well-lit frame that is neither black nor in mid-fade, and the time at which it first shows.
    public func poster() async throws(MediaError) -> (image: RasterImage, actualTime: MediaTime) {
        try await image(at: times(for: .poster).first ?? .zero)
    }
}

extension RasterImage {
    /// Detail, weighted by exposure. A fade to black or white lowers both.
    package var posterScore: Double {
        let bytes = flattened().rgba
        let luma = stride(from: 0, to: bytes.count, by: 4).map { pixel -> Int in
            let color = SIMD3(Int(bytes[pixel]), Int(bytes[pixel + 1]), Int(bytes[pixel + 2]))
            return (color &* SIMD3(54, 183, 19)).wrappedSum() >> 8
        }
        var histogram = [Int](repeating: 0, count: 256)
        var edges = 0
        for (place, value) in luma.enumerated() {
            histogram[value] += 1
            if place % width > 0 { edges += abs(value - luma[place - 1]) }
            if place >= width { edges += abs(value - luma[place - width]) }
        }
        func level(_ percent: Int) -> Double {
            var remaining = luma.count * percent / 100
            let level = histogram.firstIndex { count in
                remaining -= count
                return remaining < 0
            }
            return Double(level ?? 255) / 255
        }
        let contrast = level(98) - level(2)
        // White lettering on black has edges and contrast, but its middle tone gives it away.
        let exposure = min(1, 0.02 + 5 * min(level(50), 1 - level(50)))
        return (0.01 + Double(edges) / Double(luma.count)).squareRoot() * (0.01 + contrast * contrast) * exposure
    }
}
