import FFmpegCore
import SystemSupport

extension MediaFile {
    /// Codecs that store each progressive frame in exactly one packet.
    private static let countableCodecs: Set = ["h264", "hevc", "vp9", "av1", "mpeg2video", "prores", "mjpeg", "dnxhd"]

    /// Whether the packets alone tell how many frames there are, and when each is shown.
    func storesOneFramePerPacket(_ timeline: VideoTimeline) -> Bool {
        let codec = timeline.stream.codec
        return Self.countableCodecs.contains(codec.name) && !codec.isInterlaced && !timeline.isCounted
            && !format.lacksPresentationTimes
    }

    /// The time of each numbered frame. A frame that the file does not have gets a time past its end.
    func times(ofFrames numbers: [Int], interrupt: Interrupt) throws -> [MediaTime] {
        let timeline = try timeline(interrupt)
        var tally = Tally(wanted: Set(numbers))
        if try !countPackets(into: &tally, timeline: timeline, interrupt: interrupt) {
            tally = Tally(wanted: Set(numbers))
            try countFrames(into: &tally, timeline: timeline, interrupt: interrupt)
        }
        return try numbers.map { number in
            if let tick = tally.ticks[number] { return timeline.time(ofTick: tick) }
            let step = timeline.stream.time(ofTick: timeline.frameTicks)
            let estimate =
                timeline.time(ofTick: tally.last ?? timeline.firstFrame) + step * (number - tally.count) + step
            return isTruncated(timeline.stream) ? estimate : max(estimate, try duration(interrupt) + step)
        }
    }

    private struct Tally {
        let wanted: Set<Int>
        var ticks: [Int: Int64] = [:]
        var count = 0
        var last: Int64?

        var isDone: Bool { ticks.count == wanted.count }

        mutating func add(_ tick: Int64) {
            if wanted.contains(count) { ticks[count] = tick }
            (count, last) = (count + 1, tick)
        }
    }

    /// False where packets do not stand for frames.
    private func countPackets(into tally: inout Tally, timeline: VideoTimeline, interrupt: Interrupt) throws -> Bool {
        guard storesOneFramePerPacket(timeline), !isTruncated(timeline.stream) else { return false }
        let cursor = try cursor(interrupt)
        try cursor.rewind(in: self)
        var next = timeline.firstFrame
        while !tally.isDone {
            if let tick = cursor.earliestShown(from: next), cursor.hasSettled(tick) {
                tally.add(tick)
                cursor.forgetFrames(before: tick)
                next = tick + 1
            } else if let packet = try cursor.pop() {
                if packet.pts == nil { return false }
            } else if cursor.earliestShown(from: next) == nil {
                break
            }
        }
        try cursor.rewind(in: self)
        keep(cursor)
        return true
    }

    private func countFrames(into tally: inout Tally, timeline: VideoTimeline, interrupt: Interrupt) throws {
        let reader = try FrameReader(file: self, interrupt: interrupt)
        reader.threads = usableCoreCount
        tally.add(try reader.frame(at: timeline.firstFrame, upcoming: nil).tick)
        do {
            while !tally.isDone, let frame = try reader.nextFrame() { tally.add(frame.tick) }
        } catch let error as MediaError where error == truncationError {
            // The frames before the cut keep their numbers; those after it fail when they are read.
        }
    }
}
