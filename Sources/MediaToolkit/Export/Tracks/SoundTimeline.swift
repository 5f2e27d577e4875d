import FFmpegCore
import SystemSupport

/// Decodes a sound stream into an unbroken run of samples from the output's zero.
///
/// Gaps become silence and overlaps are cut, so that the count of samples keeps time with the picture.
final class SoundTimeline {
    private(set) var hasMetDamage = false
    private let feed: StreamFeed
    private let decoder: Decoder
    private let resampler: Resampler
    private let format: SoundFormat
    private let end: Int64
    private let file: MediaFile
    /// The sample after those taken in so far.
    private var position: Int64 = 0
    private var owedSilence: Int64 = 0
    private var waiting: Sound?
    /// How many frames in a row have been early (below 0) or late.
    private var strays = 0
    private var (hasStarted, isFinished) = (false, false)

    init(stream: StreamInfo, format: SoundFormat, file: MediaFile, range: ExportRange, interrupt: Interrupt) throws {
        feed = try StreamFeed(stream: stream, file: file, range: range, interrupt: interrupt)
        decoder = try Decoder(stream: stream, threads: 1, limits: file.limits, name: file.name)
        resampler = Resampler(format: format, name: file.name)
        (self.format, self.file, end) = (format, file, range.duration.count(of: format.timeBase, rounding: .nearest))
    }

    /// The next samples, perhaps none; nil at the end of the sound or the range.
    func next() throws -> Sound? {
        if owedSilence > 0 {
            let count = min(owedSilence, 4096)
            owedSilence -= count
            return Sound(repeating: [Float](repeating: 0, count: Int(count)), count: format.channelCount)
        }
        if let sound = waiting.take() { return sound }
        guard !isFinished, position < end else { return nil }
        let frame = try decode()
        if frame == nil, !hasStarted, decoder.failureCount > 0 {
            throw MediaError(undecodableSoundIn: file.name)
        }
        isFinished = frame == nil
        let offset =
            frame?.time.map { feed.outputTime($0).count(of: format.timeBase, rounding: .nearest) }
            .map { correction(for: $0.saturatingSubtracting(position + resampler.delay)) } ?? 0
        hasStarted = true
        owedSilence = min(max(0, offset), end - position)
        if owedSilence > Int64(format.sampleRate) * 3600 {
            throw MediaError(
                .damagedInput, "The sound of \(file.name) jumps by over an hour. Pass --mute to leave it out.")
        }
        position += owedSilence
        let (surplus, room) = (Int(clamping: min(0, offset).magnitude), Int(end - position))
        let sound = try resampler.convert(frame).map { Array($0.dropFirst(surplus).prefix(room)) }
        position += Int64(sound[0].count)
        waiting = sound
        return try next()
    }

    /// Recorders stamp sound unevenly, and mending each wobble would click. A small error is mended only if it lasts.
    private func correction(for error: Int64) -> Int64 {
        let millisecond = UInt64(format.sampleRate / 1000)
        let direction = error.magnitude > 4 * millisecond ? Int(error.signum()) : 0
        strays = direction == 0 || direction == strays.signum() ? direction * (abs(strays) + 1) : direction
        guard position == 0 || error.magnitude > 40 * millisecond || abs(strays) > (file.format.isByteStream ? 0 : 6)
        else { return 0 }
        strays = 0
        return error
    }

    private func decode() throws -> Frame? {
        while true {
            switch try decoder.receive() {
            case .frame(let frame):
                hasMetDamage = hasMetDamage || feed.hasMetDamage
                return frame
            case .finished: return nil
            case .needsInput:
                let failures = decoder.failureCount
                let packet = try feed.next()
                // Broadcast streams stamp only some packets, and FFmpeg's guess at the others misses a change of rate.
                if let packet, file.format.isByteStream, position > 0, !packet.startsContainerPacket {
                    (packet.pts, packet.dts) = (nil, nil)
                }
                if let packet { try decoder.send(packet) } else { try decoder.drain() }
                hasMetDamage = hasMetDamage || position > 0 && decoder.failureCount > failures
            }
        }
    }
}

extension MediaError {
    init(undecodableSoundIn name: String) {
        self.init(
            .damagedInput, "The sound of \(name) cannot be decoded. 'mediatool export --mute' makes a copy without it.")
    }
}
