import FFmpegCore
import MediaReading
import SystemSupport

/// A scrubber's decoder and pictures. One thread at a time may use it.
///
/// It works towards a time in short steps, so that a newer time never waits long, and keeps a picture of each frame on
/// the way, so that a finger moving backwards finds them ready.
///
///     keyframe . . . | . . . | . . . x x x x x x x x x x target
///              hops, where the cache   every frame
///              has no room for all
final class ScrubEngine: @unchecked Sendable {
    private struct Position {
        let frame: DecodedFrame
        /// The latest tick at which the frame is known to be on screen.
        let reached: Int64
    }

    /// The frames that one hop passes.
    private static let hop: Int64 = 8

    private let asset: MediaAsset
    private let maximumSize: PixelSize?
    private(set) var cache: PreviewCache
    private var reader: FrameReader?
    private var renderer: PictureRenderer?
    /// Where the reader stands, if it can step on from there.
    private var current: Position?
    /// From a keyframe through the latest tick that is known to need it.
    private var group: ClosedRange<Int64>?

    init(asset: MediaAsset, maximumSize: PixelSize?, maximumCacheBytes: Int) {
        self.asset = asset
        self.maximumSize = maximumSize
        cache = PreviewCache(byteLimit: maximumCacheBytes)
    }

    /// Gives a nearby picture if the exact one is not at hand, and then the exact one unless the time goes stale.
    func answer(_ time: MediaTime, interrupt: Interrupt, isStale: () -> Bool, give: (Scrubber.Preview) -> Void) throws {
        let file = try asset.file(interrupt)
        let timeline = try file.timeline(interrupt)
        let target = timeline.tick(at: min(time, try file.duration(interrupt)))
        var isExact: Bool { cache.nearest(to: target)?.ticks.contains(target) == true }
        func giveNearest() {
            guard let entry = cache.nearest(to: target) else { return }
            let actualTime = timeline.time(ofTick: entry.ticks.lowerBound)
            give(Scrubber.Preview(image: entry.image, requestedTime: time, actualTime: actualTime, isExact: isExact))
        }
        defer { if isExact { giveNearest() } }
        guard !isExact else { return }

        do {
            let keyframe = try keyframe(for: target, in: file, interrupt: interrupt)
            let distanceAtHand = cache.nearest(to: target)?.distance(to: target) ?? .max
            if distanceAtHand > target - keyframe {
                try jump(to: keyframe, stepsOn: false, finger: target, in: file, interrupt: interrupt)
            }
            if !isExact { giveNearest() }
            while !isExact, !isStale() { try step(to: target, from: keyframe, in: file, interrupt: interrupt) }
        } catch {
            // Damage on the way need not touch the frame itself.
            reader = nil
            current = nil
            try jump(to: target, stepsOn: false, finger: target, in: file, interrupt: interrupt)
        }
    }

    private func keyframe(for target: Int64, in file: MediaFile, interrupt: Interrupt) throws -> Int64 {
        if let group, group.contains(target) { return group.lowerBound }
        let timeline = try file.timeline(interrupt)
        guard timeline.canJump else { return timeline.firstFrame }
        let earlier = Tolerance(before: .positiveInfinity, after: .zero)
        let found =
            try KeyframeFinder(file, interrupt: interrupt).cheapestTicks(near: [target], tolerance: earlier).first
            ?? target
        group = min(found, target)...target
        return min(found, target)
    }

    private func step(to target: Int64, from keyframe: Int64, in file: MediaFile, interrupt: Interrupt) throws {
        let frameTicks = try file.timeline(interrupt).frameTicks
        let room = Int64(min(cache.byteLimit / max(1, file.imageBytes(fitting: maximumSize)) / 2, 1 << 16))
        let firstKept = target - max(0, room) * frameTicks
        guard let reader, let frame = current?.frame, let reached = current?.reached,
            (keyframe..<target).contains(reached)
        else {
            return try jump(to: keyframe, stepsOn: true, finger: target, in: file, interrupt: interrupt)
        }
        guard reached >= firstKept else {
            // A wrong frame rate must not make the hops endless.
            let stop = min(firstKept, reached + max(Self.hop * frameTicks, (firstKept - reached) / 256))
            return try jump(to: stop, stepsOn: true, finger: target, in: file, interrupt: interrupt)
        }
        reader.interrupt = interrupt
        let next = try reader.nextFrame()
        try keep(frame, through: next.map { $0.tick - 1 } ?? .endOfTime, finger: target)
        current = next.map { Position(frame: $0, reached: max($0.tick, reached)) }
        guard let next else { return }
        try keep(next, through: next.tick, finger: target)
    }

    /// Decodes the frame at a tick. Alone, a keyframe costs one decode; to step on from it takes a few more.
    private func jump(to tick: Int64, stepsOn: Bool, finger: Int64, in file: MediaFile, interrupt: Interrupt) throws {
        // A reader that has thrown is of no more use, and neither is one that was told to stop at a frame.
        let reader = try self.reader.take() ?? file.frameReader(interrupt)
        reader.interrupt = interrupt
        current = nil
        let frame = try reader.frame(at: tick, upcoming: stepsOn ? nil : [])
        self.reader = reader
        renderer = renderer ?? file.makeRenderer(for: reader.timeline)
        try keep(frame, through: tick, finger: finger)
        // Where nothing decodes as early as the tick, the first frame that does stands in for it.
        if frame.tick > tick, let image = cache.nearest(to: frame.tick)?.image {
            cache.add(tick...frame.tick - 1, finger: finger) { image }
        }
        if stepsOn {
            current = Position(frame: frame, reached: max(tick, frame.tick))
        } else if let reader = self.reader.take() {
            file.close(reader)
        }
    }

    private func keep(_ decoded: DecodedFrame, through end: Int64, finger: Int64) throws {
        guard let timeline = reader?.timeline, let renderer else { return }
        let frame = ShownFrame(decoded, timeline: timeline, renderer: renderer)
        try cache.add(decoded.tick...max(decoded.tick, end), finger: finger) {
            try frame.image(size: frame.size.fitting(maximumSize))
        }
    }
}
