import FFmpegCore

/// One unbroken stretch of decoding, from a keyframe or from the start of the stream.
final class DecoderRun {
    enum Outcome {
        case found(DecodedFrame)
        /// The first clean frame came after the target.
        case startedTooLate
        /// A shortcut did not give the frame that the packets promised.
        case unproven
        /// The promised frame did not come, though no shortcut was taken. It may come after a longer run-up.
        case withheld
        case lost
    }

    let decoder: Decoder
    let threads: Int
    /// The tick of the keyframe; nil for a run from the start.
    let keyframe: Int64?
    /// The latest frame that is not after the target, and the one after it if that has come out.
    private(set) var current: DecodedFrame?
    private(set) var successor: DecodedFrame?
    private(set) var isDraining = false
    private(set) var hasMetDamage = false
    /// Set once an earlier keyframe has been tried, after which a frame that does not come is taken not to exist.
    var hasRunUp = false

    private let cursor: PacketCursor
    private let timeline: VideoTimeline
    private let file: MediaFile
    private var awaitsIntraFrame: Bool?
    private var (hasSkipped, hasDrainedEarly) = (false, false)
    /// The ticks that have gone into the decoder and not yet come out.
    private var inFlight: Set<Int64> = []
    private var followingTick: Int64?
    /// The decoder's failure count when the frame before last, and the last, came out.
    private var failures: (earlier: Int, latest: Int)?

    init(decoder: Decoder, threads: Int, cursor: PacketCursor, timeline: VideoTimeline, file: MediaFile) {
        (self.decoder, self.threads, self.cursor, self.timeline, self.file) = (decoder, threads, cursor, timeline, file)
        keyframe = cursor.isAtStart ? nil : cursor.head.flatMap(timeline.shownTick)
    }

    /// `current`, where the packets or its successor show it to be on screen at `target`.
    func provenAnswer(for target: Int64) -> DecodedFrame? {
        guard let current, current.tick <= target else { return nil }
        let isListed = cursor.knowsFrameTimes && cursor.latestShown(by: target) == current.tick
        if isListed, cursor.hasSettled(target) { return current }
        guard let successor, successor.tick > target, isListed || !hasTakenShortcuts && !expectsEveryFrame else {
            return nil
        }
        let mayHaveLostFrames = hasLostFrames(from: current.tick, to: target) || isDraining && isCutShort
        return mayHaveLostFrames ? nil : current
    }

    func advance(to target: Int64, upcoming: ArraySlice<Int64>?, takesShortcuts: Bool) throws -> Outcome {
        while true {
            if let successor, successor.tick <= target { accept(successor) }
            if let answer = provenAnswer(for: target) { return .found(answer) }
            if successor != nil { break }
            successor = try decode(for: takesShortcuts ? (target, upcoming) : nil)
            if successor == nil { break }
        }
        guard let current else { return hasDrainedEarly || hasSkipped && keyframe == nil ? .unproven : .startedTooLate }
        let isListed = cursor.knowsFrameTimes && cursor.latestShown(by: target) == current.tick
        if !isListed, hasTakenShortcuts || expectsEveryFrame { return hasTakenShortcuts ? .unproven : .withheld }
        // Frames that a cut took away may belong between those that are left, so only its own length vouches for one.
        let isVouchedFor = target < current.tick + timeline.ticks(lasting: current.frame.duration)
        return isCutShort && !isVouchedFor || hasLostFrames(from: current.tick, to: target) ? .lost : .found(current)
    }

    /// The frame after `current`, skipping none.
    func peek() throws -> DecodedFrame? {
        if successor == nil { successor = try decode(for: nil) }
        return successor
    }

    /// Whether packets failed to decode in a stretch that is too long to pass over.
    func hasLostFrames(from start: Int64, to end: Int64) -> Bool {
        guard let failures, decoder.failureCount > failures.earlier else { return false }
        return end - start > timeline.ticks(in: FrameReader.longestConcealment) + timeline.frameTicks
    }

    /// Started in an open GOP near the end, FFmpeg's H.264 decoder silently keeps the last frames back.
    var expectsEveryFrame: Bool {
        keyframe != nil && !hasRunUp && cursor.knowsFrameTimes && cursor.syntax != nil
            && current?.frame.isInterlaced != true
    }

    private var hasTakenShortcuts: Bool { hasSkipped || hasDrainedEarly }
    private var isCutShort: Bool { cursor.isExhausted && file.isTruncated(timeline.stream) }

    func accept(_ frame: DecodedFrame) {
        (current, successor) = (frame, nil)
        cursor.forgetFrames(before: frame.tick)
    }

    private typealias Wish = (target: Int64, upcoming: ArraySlice<Int64>?)

    /// The next clean frame; nil when the decoder has no more.
    private func decode(for wish: Wish?) throws -> DecodedFrame? {
        while true {
            try cursor.feed.demuxer.interrupt.check()
            switch try decoder.receive() {
            case .finished: return nil
            case .needsInput: try feed(for: wish)
            case .frame(let frame):
                if awaitsIntraFrame == true, !frame.isIntra { continue }
                awaitsIntraFrame = false
                guard let tick = (timeline.isCounted ? nil : frame.time) ?? followingTick ?? (keyframe == nil ? 0 : nil)
                else {
                    continue
                }
                followingTick = min(tick + timeline.ticks(lasting: frame.duration), 1 << 59)
                inFlight = inFlight.filter { $0 > tick }
                // What fails before the first frame is the normal debris of starting in mid-stream.
                failures = (failures?.latest ?? decoder.failureCount, decoder.failureCount)
                hasMetDamage = hasMetDamage || frame.isDamaged || failures?.earlier != failures?.latest
                return DecodedFrame(frame: frame, tick: tick, isDamaged: hasMetDamage)
            }
        }
    }

    private func feed(for wish: Wish?) throws {
        if let wish, cursor.knowsFrameTimes {
            try cursor.look(through: wish.target)
            // The last wanted frame is inside the decoder. Draining gets it out without decoding those after it.
            if wish.upcoming?.isEmpty == true, cursor.hasSettled(wish.target),
                !cursor.isExhausted || cursor.head != nil,
                let wanted = cursor.latestShown(by: wish.target), inFlight.contains(wanted)
            {
                (hasDrainedEarly, isDraining) = (true, true)
                return try decoder.drain()
            }
        }
        guard let packet = try cursor.pop() else {
            isDraining = true
            return try decoder.drain()
        }
        if packet.isEncrypted { throw MediaError(protected: file.name) }
        if awaitsIntraFrame == nil {
            // H.264 withholds frames until it has recovered. Other decoders make grey ones out of missing references.
            let isTrusted =
                packet.isKey && (keyframe == nil || packet.isHidden)
                || timeline.isCounted && timeline.stream.codec.name != "hevc"
            awaitsIntraFrame = !isTrusted && timeline.stream.codec.name != "h264"
        }
        if let wish, cursor.knowsFrameTimes, !isWanted(packet, wish), cursor.syntax?.isDisposable(packet) == true {
            hasSkipped = true
            return file.statistics.record { $0.skippedFrames += 1 }
        }
        if !packet.isHidden, let pts = packet.pts, inFlight.count < 256 { inFlight.insert(pts) }
        file.statistics.record { $0.decodedFrames += 1 }
        try decoder.send(packet)
    }

    /// A frame is unwanted once a later one is known to be on screen by the first target that it could serve.
    private func isWanted(_ packet: Packet, _ wish: Wish) -> Bool {
        guard !packet.isHidden, let pts = packet.pts else { return !packet.isHidden }
        var target = wish.target
        if pts > target {
            guard let upcoming = wish.upcoming else { return true }
            guard let next = upcoming[upcoming.partitionPoint { $0 >= pts }...].first else { return false }
            target = next
        }
        return (cursor.latestShown(by: target) ?? pts) <= pts
    }
}
