import SystemSupport

extension MediaFile {
    /// The best-looking of a few frames spread over the video, keyframes where any are near.
    func posterTime(options: DecodeOptions, interrupt: Interrupt) throws -> MediaTime {
        let candidates = 7
        // The very start and end are left out: that is where titles and fades are.
        let step = try duration(interrupt).scaled(by: 1, over: Int64(candidates + 1))
        var options = options
        options.tolerance = Tolerance(before: step.scaled(by: 1, over: 2), after: step.scaled(by: 1, over: 2))
        let job = try FrameJob(
            file: self, times: (1...candidates).map { step * $0 }, options: options, outputBytes: 0,
            interrupt: interrupt
        ) { frame, _ in (time: frame.time, score: try frame.posterScore()) }

        var best: (time: MediaTime, score: Double)?
        try job.deliverAll { delivery in
            switch delivery.outcome {
            case .success(let candidate): if candidate.score > best?.score ?? -1 { best = candidate }
            case .failure(let error): if error.code != .damagedInput { throw error }
            }
        }
        return best?.time ?? .zero
    }
}

extension ShownFrame {
    /// How well the frame would serve as a poster. Scores compare only within one video.
    package func posterScore() throws -> Double {
        let score = try image(size: size.fitting(PixelSize(width: 160, height: 160))).posterScore
        return decoded.isDamaged ? score / 10 : score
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
