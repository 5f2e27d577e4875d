import FFmpegCore
import MediaPrimitives
import SystemSupport

/// A stream from a pipe, played at its own pace as it arrives. A writer that is too quick is made to wait.
///
///     pipe -> demux, place on the clock -> video packets -> decode -> a few pictures
///                                       -> decode sound  -> samples
package final class StreamedInput: LiveSource {
    private static let format = SoundFormat.stereo
    private static let longestAhead = MediaTime(value: 2, timescale: 1)
    private static let mostWaitingPictures = 4
    private static let mostWaitingPackets = 512
    /// Sound that is stamped no further than this from where it has got to just goes on.
    private static let soundTolerance = format.sampleRate / 25

    private struct VideoPacket: Sendable {
        let packet: Packet
        let stream: StreamInfo
        let offset: MediaTime
    }

    private struct State {
        var pictures: [(due: MediaTime, picture: FeedPicture)] = []
        var shown: FeedPicture?
        var shownTime = MediaTime.zero
        var sound = Sound(silence: 0, channelCount: format.channelCount)
        /// The mix's sample at which `sound` starts.
        var soundStart = 0
        var given: (start: Int, sound: Sound)?
        var hasOnlySound = false
        var ending: Result<MediaTime, any Error>?
    }

    private let state = Monitor(State())
    private let slack: MediaTime

    package init(
        descriptor: Int32, limits: MediaLimits, frameDuration: MediaTime, clock: any PipelineClock, in scope: JobScope
    ) {
        slack = frameDuration.scaled(by: 1, over: 4)
        let name = "standard input"
        let packets = Handoff<VideoPacket>(depth: Self.mostWaitingPackets)
        scope.threads.start { [self] in
            let ending = Result {
                let demuxer = try LiveDemuxer(
                    descriptor: descriptor, name: name, limits: limits, interrupt: scope.interrupt)
                return try demux(
                    demuxer, into: packets, frameDuration: frameDuration, limits: limits, clock: clock, in: scope)
            }
            packets.end()
            state.update { $0.ending = $0.ending ?? ending }
        }
        scope.threads.start { [self] in
            do { try decode(packets, name: name, limits: limits, in: scope) } catch {
                packets.end(.failure(error))
                state.update { $0.ending = .failure(error) }
            }
        }
    }

    /// When the stream runs out, once that is known. Throws what reading it threw.
    package func end() throws -> MediaTime? { try state.read(\.ending)?.get() }

    package func picture(at time: MediaTime) -> FeedPicture? {
        state.update { state in
            while let first = state.pictures.first, first.due <= time + slack {
                state.shown = first.picture
                state.shownTime = time
                state.pictures.removeFirst()
            }
            return state.shown
        }
    }

    package func isStalled(at time: MediaTime) -> Bool {
        state.read { !$0.hasOnlySound && time - $0.shownTime > Self.stallTime }
    }

    package func sound(of block: Range<Int>) -> Sound? {
        state.update { state in
            if let given = state.given, given.start == block.lowerBound { return given.sound }
            state.soundStart += state.sound.removeFirst(upTo: max(0, block.lowerBound - state.soundStart)).count
            guard !state.sound.isEmpty, state.soundStart < block.upperBound else { return nil }
            var sound = Sound(silence: state.soundStart - block.lowerBound, channelCount: Self.format.channelCount)
            let own = state.sound.removeFirst(upTo: block.upperBound - state.soundStart)
            state.soundStart += own.count
            sound.append(own)
            state.given = (block.lowerBound, sound)
            return sound
        }
    }

    /// Gives the time at which the stream ends.
    private func demux(
        _ demuxer: LiveDemuxer, into packets: Handoff<VideoPacket>, frameDuration: MediaTime, limits: MediaLimits,
        clock: any PipelineClock, in scope: JobScope
    ) throws -> MediaTime {
        var arrival = ArrivalClock(frameDuration: frameDuration)
        var streams: [StreamInfo.Kind: StreamInfo] = [:]
        var nextTimes: [Int: MediaTime] = [:]
        var soundDecoder: Decoder?
        let resampler = Resampler(format: Self.format, name: demuxer.name)
        while let packet = try demuxer.read() {
            let stream = try streams.values.first { $0.index == packet.stream } ?? demuxer.stream(of: packet)
            let isPlayable = [.video, .audio].contains(stream.kind) && !stream.isCover
            guard isPlayable, streams[stream.kind, default: stream].index == stream.index else { continue }
            streams[stream.kind] = stream
            let start = (packet.pts ?? packet.dts).map(stream.time(ofTick:)) ?? nextTimes[stream.index] ?? .zero
            let length =
                packet.duration > 0 ? stream.time(ofTick: packet.duration) : stream.frameInterval ?? frameDuration
            nextTimes[stream.index] = start + length
            if stream.kind == .video { arrival.beat = start }
            let offset = arrival.place(start..<start + length, arrivingAt: clock.now)
            state.update { $0.hasOnlySound = streams[.video] == nil }
            if stream.kind == .video {
                try packets.put(VideoPacket(packet: packet, stream: stream, offset: offset), interrupt: scope.interrupt)
            } else {
                soundDecoder =
                    try soundDecoder ?? Decoder(stream: stream, threads: 1, limits: limits, name: demuxer.name)
                var position = Self.format.samples(in: start + offset)
                try soundDecoder?.decode(packet) { frame in
                    let sound = try resampler.convert(frame)
                    add(sound, at: position)
                    position += sound.count
                }
            }
            try clock.wait(until: start + offset - Self.longestAhead, interrupt: scope.interrupt)
        }
        guard arrival.offset != nil else {
            throw MediaError(
                .damagedInput, "Nothing of \(demuxer.name) can be played as it arrives. Send MPEG-TS, FLV or Matroska.")
        }
        return arrival.reached
    }

    private func add(_ sound: Sound, at position: Int) {
        state.update { state in
            let gap = position - (state.soundStart + state.sound.count)
            if state.sound.isEmpty, abs(gap) > Self.soundTolerance {
                state.soundStart = position
            } else if gap > Self.soundTolerance {
                state.sound.pad(to: position - state.soundStart)
            } else if gap < -Self.soundTolerance {
                return
            }
            state.sound.append(sound)
        }
    }

    private func decode(_ packets: Handoff<VideoPacket>, name: String, limits: MediaLimits, in scope: JobScope) throws {
        guard var current = try packets.take(scope.interrupt) else { return }
        let stream = current.stream
        let decoder = try Decoder(stream: stream, threads: scope.threadCount, limits: limits, name: name)
        var nextTime = MediaTime.zero
        var hasPicture = false
        func show(_ frame: Frame) throws {
            let time = frame.time.map(stream.time(ofTick:)) ?? nextTime
            nextTime =
                time + (frame.duration > 0 ? stream.time(ofTick: frame.duration) : stream.frameInterval ?? slack * 4)
            hasPicture = true
            try state.wait(scope.interrupt) { state -> Void? in
                guard state.pictures.count < Self.mostWaitingPictures else { return nil }
                // After a jump back, the decoder still holds a few frames from before it.
                let latest = (current.packet.pts.map(stream.time(ofTick:)) ?? time) + Self.stallTime
                let due = (time > latest ? .zero : time + current.offset)
                return state.pictures.append((due, FeedPicture(frame, traits: PictureTraits(live: stream))))
            }
        }
        while true {
            try decoder.decode(current.packet, take: show)
            guard let following = try packets.take(scope.interrupt) else { break }
            current = following
        }
        try decoder.decode(nil, take: show)
        guard hasPicture else {
            throw MediaError(.damagedInput, "The video of \(name) cannot be decoded. Send MPEG-TS, FLV or Matroska.")
        }
    }
}
