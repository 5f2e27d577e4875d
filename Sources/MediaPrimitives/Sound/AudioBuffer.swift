/// A type that holds one sample of sound: `Float`, from -1 to 1, or `Int16`.
public protocol AudioSample: Hashable, Sendable {
    /// The sample for a level from -1 to 1.
    init(level: Float)
    /// The sample's level, from -1 to 1.
    var level: Float { get }
}

extension Float: AudioSample {
    /// The level itself.
    public init(level: Float) { self = level }
    /// The sample itself.
    public var level: Float { self }
}

extension Int16: AudioSample {
    /// The nearest sample, which stops at the type's bounds.
    public init(level: Float) { self = level.asInt16 }
    /// The sample over 32,768.
    public var level: Float { Float(self) / 32768 }
}

/// A timed run of sound.
public struct AudioBuffer<Sample: AudioSample>: Hashable, Sendable {
    /// The samples, interleaved: one of each channel, and then the next of each.
    public var samples: [Sample]
    /// Samples a second, in each channel.
    public var sampleRate: Int
    /// The number of channels.
    public var channelCount: Int
    /// When the first sample is heard.
    public var time: MediaTime

    /// Wraps samples that you already have.
    public init(samples: [Sample], sampleRate: Int, channelCount: Int, time: MediaTime = .zero) {
        self.samples = samples
        self.sampleRate = sampleRate
        self.channelCount = channelCount
        self.time = time
    }

    /// How long the samples last.
    public var duration: MediaTime { format.time(ofSample: samples.count / max(1, channelCount)) }

    package var format: SoundFormat { SoundFormat(sampleRate: sampleRate, channelCount: channelCount) }

    /// - Throws: `usage` if the samples do not suit the format.
    package func sound() throws(MediaError) -> Sound {
        try format.check()
        guard samples.count.isMultiple(of: channelCount) else {
            throw MediaError(
                .usage, "\(samples.count) samples do not divide among \(channelCount) channels. Interleave them.")
        }
        return Sound(interleaved: samples.map(\.level), channelCount: channelCount)
    }
}
