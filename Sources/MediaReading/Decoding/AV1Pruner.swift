import FFmpegCore

/// Leaves out the AV1 frames that no wanted frame depends on. It must see every packet of a run, in order.
///
/// A frame names all the reference slots that it reads. One that is left out makes its own slots stale, and no frame
/// that reads a stale slot reaches the decoder. So a frame may go missing, but cannot come out wrong.
struct AV1Pruner {
    /// Enough packets to see the slots of a pyramid of 32 frames used again.
    static let lookahead = 64

    enum Verdict {
        case whole
        /// What is left of the packet, perhaps nothing, and whether that still shows a frame.
        case pruned([UInt8], isShown: Bool)
    }

    private var syntax = AV1Syntax()
    private var stale: AV1Syntax.Slots = 0

    mutating func judge(_ packet: Packet, before ahead: ArraySlice<Packet>, isWanted: (Packet) -> Bool) -> Verdict {
        syntax.learn(from: packet)
        if AV1Syntax.startsAfresh(packet) { stale = 0 }
        guard let frames = syntax.frames(in: packet) else {
            if stale == 0 { return .whole }
            stale = .max
            return .pruned([], isShown: false)
        }
        var kept: [AV1Syntax.FrameHeader] = []
        for (place, frame) in frames.enumerated() {
            let isLeftOut =
                frame.reads & stale != 0
                || isUnneeded(frames[place...], of: packet, before: ahead, isWanted: isWanted)
            stale = isLeftOut ? stale | frame.refreshes : stale & ~frame.refreshes
            if !isLeftOut { kept.append(frame) }
        }
        guard kept.count < frames.count else { return .whole }
        return .pruned(kept.flatMap { packet.bytes[$0.bytes] }, isShown: kept.contains(where: \.isShown))
    }

    /// Follows what depends on the first of `frames`, until all of that has left the slots.
    private func isUnneeded(
        _ frames: ArraySlice<AV1Syntax.FrameHeader>, of packet: Packet, before ahead: ArraySlice<Packet>,
        isWanted: (Packet) -> Bool
    ) -> Bool {
        // Replaying a keyframe changes every slot, and replays cost next to nothing.
        guard let first = frames.first, !first.isReplay, !(first.isShown && isWanted(packet)) else { return false }
        var dependents = first.refreshes
        func reachesWantedFrame(_ frames: ArraySlice<AV1Syntax.FrameHeader>, of packet: Packet) -> Bool {
            for frame in frames {
                let depends = frame.reads & dependents != 0
                if depends, frame.isShown, isWanted(packet) { return true }
                dependents = depends ? dependents | frame.refreshes : dependents & ~frame.refreshes
            }
            return false
        }
        if reachesWantedFrame(frames.dropFirst(), of: packet) { return false }
        for later in ahead.prefix(Self.lookahead) {
            if dependents == 0 || AV1Syntax.startsAfresh(later) { return true }
            guard let frames = syntax.frames(in: later), !reachesWantedFrame(frames[...], of: later) else {
                return false
            }
        }
        return dependents == 0
    }
}
