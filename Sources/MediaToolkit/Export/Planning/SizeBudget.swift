import FFmpegCore

/// Shares a maximum size out among the index, the sound and the picture.
package struct SizeBudget: Sendable {
    package let maximumBytes: Int64
    /// What earlier attempts taught: the encoder is asked for this much of the picture's share.
    package var correction = 1.0

    /// The share of the maximum to aim for, which leaves room for the encoder to miss.
    package static let aim = 0.93

    package init(maximumBytes: Int64) { self.maximumBytes = maximumBytes }

    func soundBitRate(duration: MediaTime) -> Int64 {
        Int64(min(max(Double(maximumBytes) * 8 * 0.15 / max(0.01, duration.seconds), 8000), 1e6))
    }

    func videoBitRate(source: ExportSource, soundBitRate: Int64, sound: SoundFormat?) throws -> Int64 {
        let seconds = max(0.01, source.duration.seconds)
        let bytes =
            Double(maximumBytes) * Self.aim - Self.overhead(source: source, sound: sound) - Double(soundBitRate) / 8
            * seconds
        // Even a frame that repeats the one before takes about a dozen bytes.
        guard bytes > 12 * source.frameRate * seconds else { throw cannotFit(source) }
        return Int64(min(max(bytes * 8 / seconds * correction, 1000), 1e9))
    }

    func cannotFit(_ source: ExportSource) -> MediaError {
        MediaError(
            .cannotFit,
            "The \(source.duration) of \(source.name) cannot be made to fit in \(Quantity.text(maximumBytes)). Allow more, trim it, or pass --mute."
        )
    }

    /// The header, and the index's rows for each packet.
    static func overhead(source: ExportSource, sound: SoundFormat?) -> Double {
        let soundPackets = sound.map { Double($0.sampleRate) / Double(Encoder.aacPacketSamples) }
        return 1600
            + (soundPackets.map { source.frameRate * 18 + $0 * 12 + 600 / max(0.01, source.duration.seconds) } ?? source
                .frameRate * 12) * source.duration.seconds
    }

    /// Under about 0.035 bits a pixel, a smaller picture looks better than a blockier one.
    static func shorterSide(of size: PixelSize, bitRate: Int64, frameRate: Double) -> Int {
        let affordableArea = Double(bitRate) / min(max(frameRate, 1), 60) / 0.035
        let scale = min(1, (affordableArea / Double(max(1, size.area))).squareRoot())
        return max(32, Int(Double(min(size.width, size.height)) * scale))
    }
}
