import FFmpegCore
import MediaPrimitives
import SystemSupport

/// Requested times, turned into the distinct ticks that have to be decoded.
struct FrameRequests: Sendable {
    /// In order.
    let targets: [Int64]
    /// Requests that lie after the duration.
    private(set) var refused: [(place: Int, error: MediaError)] = []
    private let times: [MediaTime]
    private let file: MediaFile
    private let placesByTick: [Int64: [Int]]

    init(times: [MediaTime], tolerance: Tolerance, file: MediaFile, interrupt: Interrupt) throws {
        let timeline = try file.timeline(interrupt)
        self.times = times
        self.file = file
        // Measuring the duration can mean reading the whole file, so that waits until a time seems to be past it.
        // A tolerance can move a late time onto an early frame, where the end would go unnoticed.
        let isCheap = timeline.isCounted && !file.format.isRaw
        let safe =
            isCheap || tolerance != .exact
            ? .zero : file.container.statedDuration ?? MediaTime(value: 86400, timescale: 1)
        var accepted: [(place: Int, tick: Int64)] = []
        for (place, time) in times.enumerated() {
            if time > safe, let error = try file.rangeError(for: time, interrupt: interrupt) {
                refused.append((place, error))
            } else {
                accepted.append((place, timeline.tick(at: time)))
            }
        }
        accepted.sort { ($0.tick, $0.place) < ($1.tick, $1.place) }
        let ticks = try KeyframeFinder(file, interrupt: interrupt).cheapestTicks(
            near: accepted.map(\.tick), tolerance: tolerance)
        placesByTick = zip(ticks, accepted).reduce(into: [:]) { $0[$1.0, default: []].append($1.1.place) }
        targets = placesByTick.keys.sorted()
    }

    func places(of target: Int64) -> [Int] { placesByTick[target] ?? [] }

    func checkRange(of place: Int, interrupt: Interrupt) throws {
        guard times[place] > .zero, !file.format.isStill else { return }
        if let error = try file.rangeError(for: times[place], interrupt: interrupt) { throw error }
    }
}
