import FFmpegCore
import MediaPrimitives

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

    let decoder: any FrameDecoder
    let threads: Int
    /// The tick of the keyframe; nil for a run from the start.
    let keyframe: Int64?
    /// The latest frame that is not after the target, and the one after it if that has come out.
    private(set) var current: DecodedFrame?
    private(set) var successor: DecodedFrame?
    private(set) var hasDrainedEarly = false
    private var isDraining = false
    private(set) var hasMetDamage = false
    /// Set once an earlier keyframe has been tried, after which a frame that does not come is taken not to exist.
    var hasRunUp = false

    private let cursor: PacketCursor
    private let timeline: VideoTimeline
    private let container: MediaContainer
    private var awaitsIntraFrame: Bool?
    private var hasSkipped = false
    private var av1Pruner: AV1Pruner?
    /// The ticks that have gone into the decoder and not yet come out.
    private var inFlight: Set<Int64> = []
    private var followingTick: Int64?
    /// About where packets failed to decode, since the last sound intra frame.
    private var failedTicks: [Int64] = []
    private var sentTick: Int64 = .min
    private var countedFailures: Int = 0

    init(
        decoder: any FrameDecoder, threads: Int, cursor: PacketCursor, timeline: VideoTimeline,
        container: MediaContainer
    ) {
        self.decoder = decoder
        self.threads = threads
        self.cursor = cursor
        self.timeline = timeline
        self.container = container
        keyframe = cursor.isAtStart ? nil : cursor.head.flatMap(timeline.shownTick)
        av1Pruner = timeline.stream.codec.name == "av1" ? AV1Pruner() : nil
    }

    /// `current`, where the packets or its successor show it to be on screen at `target`.
    func provenAnswer(for target: Int64) -> DecodedFrame? {
        guard let current, current.tick <= target, !hasLostFrames(by: target) else { return nil }
        let isListed = cursor.knowsFrameTimes && cursor.latestShown(by: target) == current.tick
        if isListed, cursor.hasSettled(target) { return current }
        let mayHaveMissedFrames = hasTakenShortcuts || expectsEveryFrame
        guard let successor, successor.tick > target, isListed || !mayHaveMissedFrames else { return nil }
        return isDraining && isCutShort ? nil : current
    }

    func advance(to target: Int64, upcoming: ArraySlice<Int64>?, takesShortcuts: Bool) throws -> Outcome {
        while true {
            if let successor, successor.tick <= target { accept(successor) }
            if let answer = provenAnswer(for: target) { return .found(answer) }
            if successor != nil { break }
            successor = try decode(for: takesShortcuts ? Wish(target: target, upcoming: upcoming) : nil)
            if successor == nil { break }
        }
        guard let current else {
            let hasSkippedFromStart = hasSkipped && keyframe == nil
            return hasDrainedEarly || hasSkippedFromStart ? .unproven : .startedTooLate
        }
        if hasLostFrames(by: target) { return .lost }
        let isListed = cursor.knowsFrameTimes && cursor.latestShown(by: target) == current.tick
        if !isListed, hasTakenShortcuts || expectsEveryFrame { return hasTakenShortcuts ? .unproven : .withheld }
        // Frames that a cut took away may belong between those that are left, so only its own length vouches for one.
        let isVouchedFor = target < current.tick + timeline.ticks(lasting: current.frame.duration)
        return isCutShort && !isVouchedFor ? .lost : .found(current)
    }

    /// The frame after `current`, skipping none.
    func peek() throws -> DecodedFrame? {
        if successor == nil { successor = try decode(for: nil) }
        return successor
    }

    /// Whether so many packets have failed that the picture at `tick` is stale, or built on frames that are gone.
    func hasLostFrames(by tick: Int64) -> Bool {
        let bearable = max(2, timeline.ticks(in: VideoTimeline.longestConcealment) / timeline.frameTicks)
        return failedTicks.count { $0 <= tick } > min(bearable, 60)
    }

    /// Started in an open GOP near the end, FFmpeg's H.264 decoder silently keeps the last frames back.
    var expectsEveryFrame: Bool {
        keyframe != nil && !hasRunUp && cursor.knowsFrameTimes && cursor.syntax != nil
            && current?.frame.isInterlaced != true
    }

    private var hasTakenShortcuts: Bool { hasSkipped || hasDrainedEarly }
    private var isCutShort: Bool { cursor.isExhausted && container.isTruncated(timeline.stream) }

    func accept(_ frame: DecodedFrame) {
        current = frame
        successor = nil
        if frame.frame.isIntra, !frame.frame.isDamaged { failedTicks.removeAll { $0 <= frame.tick } }
        cursor.forgetFrames(before: frame.tick)
    }

    private struct Wish {
        let target: Int64
        /// The ticks that are wanted after it. Nil means every later frame.
        let upcoming: ArraySlice<Int64>?
    }

    /// The next clean frame; nil when the decoder has no more.
    private func decode(for wish: Wish?) throws -> DecodedFrame? {
        while true {
            try cursor.feed.demuxer.interrupt.check()
            let output = try decoder.receive()
            if decoder.failureCount > countedFailures, failedTicks.count < 1024 { failedTicks.append(sentTick) }
            countedFailures = decoder.failureCount
            switch output {
            case .finished: return nil
            case .needsInput: try feed(for: wish)
            case .frame(let frame):
                if awaitsIntraFrame == true, !frame.isIntra { continue }
                awaitsIntraFrame = false
                let stamped = timeline.isCounted ? nil : frame.time
                let counted = followingTick ?? (keyframe == nil ? 0 : nil)
                guard let tick = stamped ?? counted else { continue }
                followingTick = min(tick + timeline.ticks(lasting: frame.duration), .endOfTime)
                inFlight = inFlight.filter { $0 > tick }
                // What fails before the first frame is the normal debris of starting in mid-stream.
                if current == nil { failedTicks.removeAll { $0 <= tick } }
                hasMetDamage =
                    hasMetDamage || frame.isDamaged || cursor.feed.hasMetDamage || failedTicks.contains { $0 <= tick }
                return DecodedFrame(frame: frame, tick: tick, isDamaged: hasMetDamage)
            }
        }
    }

    private func feed(for wish: Wish?) throws {
        if let wish, cursor.knowsFrameTimes {
            try cursor.look(through: wish.target)
            if try holdsAllThatIsWanted(wish) {
                hasDrainedEarly = true
                isDraining = true
                return try decoder.drain()
            }
        }
        guard let packet = try cursor.pop() else {
            isDraining = true
            return try decoder.drain()
        }
        if packet.isEncrypted { throw MediaError(protected: container.name) }
        if awaitsIntraFrame == nil {
            // H.264 withholds frames until it has recovered. Other decoders make grey ones out of missing references.
            let isOpeningKeyframe = packet.isKey && (keyframe == nil || packet.isHidden)
            let isCountedFromStart = timeline.isCounted && timeline.stream.codec.name != "hevc"
            let isTrusted = isOpeningKeyframe || isCountedFromStart
            awaitsIntraFrame = !isTrusted && timeline.stream.codec.name != "h264"
        }
        let (needed, isShown) = try neededPart(of: packet, for: cursor.knowsFrameTimes ? wish : nil)
        hasSkipped = hasSkipped || needed !== packet
        guard let needed, isShown else {
            if let needed { try decoder.send(needed) }
            return container.statistics.record { $0.skippedFrames += 1 }
        }
        if !packet.isHidden, let pts = packet.pts, inFlight.count < 256 { inFlight.insert(pts) }
        container.statistics.record { $0.decodedFrames += 1 }
        sentTick = (timeline.isCounted ? followingTick : timeline.shownTick(of: packet)) ?? sentTick
        try decoder.send(needed)
    }

    /// What the wanted frames need of the packet, and whether that still shows the packet's own frame.
    private func neededPart(of packet: Packet, for wish: Wish?) throws -> (Packet?, isShown: Bool) {
        func matters(_ packet: Packet) -> Bool { wish.map { isWanted(packet, $0) } ?? true }
        guard av1Pruner != nil else {
            let isSkipped = !matters(packet) && cursor.syntax?.isDisposable(packet) == true
            return isSkipped ? (nil, false) : (packet, true)
        }
        let ahead = wish == nil ? [] : try cursor.packetsAhead(wanting: AV1Pruner.lookahead)
        guard case .pruned(let bytes, let isShown) = av1Pruner?.judge(packet, before: ahead, isWanted: matters) else {
            return (packet, true)
        }
        return (bytes.isEmpty ? nil : try Packet(like: packet, bytes: bytes), isShown)
    }

    /// If so, draining the decoder gets those frames out without decoding any after them.
    private func holdsAllThatIsWanted(_ wish: Wish) throws -> Bool {
        guard let upcoming = wish.upcoming, let head = cursor.head else { return false }
        guard let last = upcoming.last else {
            return cursor.hasSettled(wish.target) && cursor.latestShown(by: wish.target).map(inFlight.contains) == true
        }
        guard head.isKey, let headTick = head.pts, headTick > last else { return false }
        try cursor.look(through: last)
        return cursor.hasSettled(last) && !cursor.hasQueuedFrame(by: last)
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
