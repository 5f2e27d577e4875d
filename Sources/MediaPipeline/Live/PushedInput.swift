import FFmpegCore
import MediaPrimitives
import SystemSupport

/// What a device or a program pushes, on the broadcast's clock from when it arrives.
package final class PushedInput: LiveSource {
    /// With a second one waiting, a source whose frames come a little unevenly still shows each once.
    private static let mostWaitingPictures = 2
    private static let format = SoundFormat.stereo
    private static let mostWaitingSamples = format.sampleRate / 5
    private static let cushionSamples = Int(DriftServo.cushion * Double(format.sampleRate))
    /// A stretch is given in samples over this many.
    private static let stretchSpan = 60 * format.sampleRate

    private struct Pictures {
        var waiting: [FeedPicture] = []
        var shown: FeedPicture?
        var askedTime: MediaTime?
        var freshTime: MediaTime?
    }

    private struct Sounds {
        let resampler = Resampler(format: format, name: "a live source")
        var waiting = Sound(silence: 0, channelCount: format.channelCount)
        var servo = DriftServo()
        /// After it has run dry, the samples to let pass before it plays again.
        var holdBack = cushionSamples
        var given: (start: Int, sound: Sound?)?
        var listenerCount = 0
        /// A source that has to wait for room follows our clock, so it cannot drift.
        var hasWaited = false

        var isFull: Bool { waiting.count > mostWaitingSamples }

        mutating func append(_ frame: Frame) throws {
            guard listenerCount > 0 else { return }
            if hasWaited { servo = DriftServo() }
            hasWaited = false
            waiting.append(try resampler.convert(frame))
            resampler.stretch(by: Int(servo.stretch * Double(stretchSpan)), over: stretchSpan)
        }

        mutating func take(_ count: Int) -> Sound? {
            guard !waiting.isEmpty, holdBack <= 0 else {
                holdBack = waiting.isEmpty ? cushionSamples : holdBack - count
                return nil
            }
            let sound = waiting.removeFirst(upTo: count)
            if sound.count < count { holdBack = cushionSamples }
            servo.note(
                waiting: format.time(ofSample: waiting.count).seconds,
                afterPlaying: format.time(ofSample: count).seconds)
            return sound
        }
    }

    private let pictures = Monitor(Pictures())
    private let sounds = Monitor(Sounds())

    package init() {}

    package var newestPicture: FeedPicture? { pictures.read { $0.waiting.last ?? $0.shown } }

    package func push(_ picture: FeedPicture) {
        pictures.update { $0.waiting = $0.waiting.suffix(Self.mostWaitingPictures - 1) + [picture] }
    }

    /// Suspends until there is room.
    package func push(sound frame: Frame) async throws {
        try await sounds.suspend { sounds -> Result<Void, any Error>? in
            sounds.hasWaited = sounds.hasWaited || sounds.isFull
            return sounds.isFull ? nil : Result { try sounds.append(frame) }
        }.get()
    }

    /// For a device, which cannot wait. If the mix has fallen behind, the oldest sound goes.
    package func push(captured frame: Frame) throws {
        try sounds.update { sounds in
            let isFarBehind = sounds.waiting.count > Self.format.sampleRate
            if isFarBehind { sounds.waiting.removeFirst(upTo: sounds.waiting.count - Self.cushionSamples) }
            return Result { try sounds.append(frame) }
        }.get()
    }

    /// Sound is kept only while a mix listens. Each `true` is followed by a `false`.
    package func setListened(_ isListened: Bool) {
        let count = sounds.update { sounds in
            sounds.listenerCount += isListened ? 1 : -1
            if sounds.listenerCount == 0 { sounds = Sounds() }
            return sounds.listenerCount
        }
        if count == 0 { pictures.update { $0 = Pictures(shown: $0.waiting.last ?? $0.shown) } }
    }

    package func picture(at time: MediaTime) -> FeedPicture? {
        pictures.update { pictures in
            if pictures.askedTime != time, !pictures.waiting.isEmpty {
                pictures.shown = pictures.waiting.removeFirst()
                pictures.freshTime = time
            }
            pictures.freshTime = pictures.freshTime ?? time
            pictures.askedTime = time
            return pictures.shown
        }
    }

    package func isStalled(at time: MediaTime) -> Bool {
        pictures.read { time - ($0.freshTime ?? time) > Self.stallTime }
    }

    package func sound(of block: Range<Int>) -> Sound? {
        sounds.update { sounds in
            if sounds.given?.start != block.lowerBound { sounds.given = (block.lowerBound, sounds.take(block.count)) }
            return sounds.given?.sound
        }
    }
}
