import FFmpegCore
import MediaPrimitives
import MediaReading
import SystemSupport

/// The pictures that a caller pushes. Each lasts until the next.
package final class PushedPictures: PictureSource {
    private let queue: Handoff<VideoFrame>
    private let interrupt: Interrupt
    private let lastDuration: (_ time: MediaTime) -> MediaTime?
    private var usualDuration: MediaTime
    private var upcoming: VideoFrame?

    /// `lastDuration` is asked how long the last picture lasts. Failing that and its own duration, it lasts as the one
    /// before it did.
    package init(
        _ queue: Handoff<VideoFrame>, usualDuration: MediaTime, in scope: JobScope,
        lastDuration: @escaping (MediaTime) -> MediaTime?
    ) {
        self.queue = queue
        self.usualDuration = usualDuration
        self.lastDuration = lastDuration
        interrupt = scope.interrupt
    }

    package func next() throws -> TimedPicture? {
        guard let current = try upcoming.take() ?? queue.take(interrupt) else { return nil }
        upcoming = try queue.take(interrupt)
        let duration = upcoming.map { $0.time - current.time } ?? lastDuration(current.time) ?? current.duration
        if let duration, duration > .zero { usualDuration = duration }
        return TimedPicture(try Frame(current), time: current.time, duration: usualDuration)
    }
}

/// The sound that a caller pushes, in any formats. Gaps become silence.
package final class PushedSound: SoundSource {
    package struct Piece: Sendable {
        package let sound: Sound
        package let sampleRate: Int
        package let time: MediaTime

        package init(_ buffer: AudioBuffer<some AudioSample>, time: MediaTime) throws(MediaError) {
            sound = try buffer.sound()
            sampleRate = buffer.sampleRate
            self.time = time
        }

        package var format: SoundFormat { SoundFormat(sampleRate: sampleRate, channelCount: sound.channels.count) }
        package var duration: MediaTime { format.time(ofSample: sound.count) }
    }

    /// Times that stray by less than this from where the sound has got to were only rounded.
    package static let tolerance = MediaTime(value: 2, timescale: 1000)

    package let format: SoundFormat
    private let queue: Handoff<Piece>
    private let interrupt: Interrupt
    private let resampler: Resampler
    private var upcoming: Piece?
    private var owedSilence = 0
    private var reached = MediaTime.zero
    private var isFinished = false

    package init(_ queue: Handoff<Piece>, format: SoundFormat, in scope: JobScope) {
        self.queue = queue
        self.format = format
        interrupt = scope.interrupt
        resampler = Resampler(format: format, name: "the caller")
    }

    package func next() throws -> Sound? {
        guard !isFinished else { return nil }
        guard let piece = try upcoming.take() ?? arrival() else {
            isFinished = true
            return try resampler.convert(nil)
        }
        var sound = piece.sound
        if owedSilence > 0 {
            sound = Sound(silence: min(owedSilence, SoundBlocks.usualSize), channelCount: piece.format.channelCount)
            owedSilence -= sound.count
            upcoming = piece
        } else if reached - piece.time > Self.tolerance {
            sound.removeFirst(upTo: piece.format.samples(in: reached - piece.time))
        }
        reached = reached + piece.format.time(ofSample: sound.count)
        return sound.isEmpty
            ? Sound(silence: 0, channelCount: format.channelCount)
            : try resampler.convert(Frame(sound, sampleRate: piece.sampleRate))
    }

    private func arrival() throws -> Piece? {
        guard let piece = try queue.take(interrupt) else { return nil }
        if piece.time - reached > Self.tolerance { owedSilence = piece.format.samples(in: piece.time - reached) }
        return piece
    }
}
