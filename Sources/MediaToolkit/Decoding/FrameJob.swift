import FFmpegCore
import SystemSupport

/// Shared by all jobs, so that a server's many callers do not each have a decoder running at once.
private let decoding = Turnstile(patience: .seconds(5))

/// Decodes the frames for a list of times, GOPs in parallel, and gives what is made of them in order of time.
///
/// Workers run ahead of the caller only as far as a budget of bytes allows.
package final class FrameJob<Output: Sendable>: Sendable {
    /// The outcome for all the requests that one frame answers.
    package struct Delivery: Sendable {
        /// Places in the list of times.
        package let requests: [Int]
        package let outcome: Result<Output, MediaError>
    }

    /// Runs on a worker, given a frame and the places of the requests that it answers.
    package typealias Transform = @Sendable (ShownFrame, _ requests: [Int]) throws -> Output

    /// A place in the order of deliveries, which is filled under the state's lock.
    private final class Slot: @unchecked Sendable {
        var delivery: Delivery?

        init(_ delivery: Delivery? = nil) { self.delivery = delivery }
    }

    /// A frame that waits for its transform.
    private struct Found: Sendable {
        let frame: Result<DecodedFrame, MediaError>
        let requests: [Int]
        let slot = Slot()
    }

    private struct State {
        var unstarted: ArraySlice<Int>
        var ready: [ArraySlice<Slot>]
        var isFinished: [Bool]
        var unfinishedCount: Int
        var head = 0
        var bufferedBytes = 0
        var workers: Int
        /// Workers with no unit left. They transform frames for the others, since a PNG costs far more than a decode.
        var helpers = 0
        /// At most one for each helper, so that it has its next frame waiting.
        var handedOver: [Found] = []
        /// An error that would only repeat for every later time.
        var fatalError: MediaError?
    }

    private static var byteBudget: Int { 48 << 20 }

    private let file: MediaFile
    private let timeline: VideoTimeline
    private let requests: FrameRequests
    private let plan: DecodePlan
    private let skipsFrames: Bool
    private let concurrencyLimit: Int
    private let outputBytes: Int
    private let transform: Transform
    private let state: Monitor<State>
    private let interrupt: Interrupt

    /// Plans the work and starts it. Blocks while planning.
    /// - Parameters:
    ///   - file: The input.
    ///   - times: The requests, in any order.
    ///   - options: Tolerance and threads.
    ///   - outputBytes: About how much memory one output holds; 0 if next to none.
    ///   - interrupt: Stops the whole job.
    ///   - transform: Makes the output for a frame.
    /// - Throws: Whatever keeps the file from giving any picture.
    package init(
        file: MediaFile, times: [MediaTime], options: DecodeOptions, outputBytes: Int, interrupt: Interrupt,
        transform: @escaping Transform
    ) throws {
        try file.limits.check(timeCount: times.count)
        (self.file, self.outputBytes, self.transform, skipsFrames) = (file, outputBytes, transform, options.skipsFrames)
        self.interrupt = Interrupt(parent: interrupt)
        timeline = try file.timeline(interrupt)
        requests = try FrameRequests(times: times, tolerance: options.tolerance, file: file, interrupt: interrupt)
        let (targets, threads) = (requests.targets, options.threadCount(for: timeline.stream))
        let needsKeyframes = targets.count > 1 || file.format.isMP4 && !file.layout.isFragmented
        let keyframes = needsKeyframes ? try file.keyframes(for: targets, interrupt: interrupt) : [timeline.firstFrame]
        let plan = DecodePlan(targets: targets, keyframes: keyframes, frameTicks: timeline.frameTicks, threads: threads)
        self.plan = plan

        // Slot 0 holds the times that were refused outright.
        var order = Array(plan.units.indices)
        if outputBytes.saturatingMultiplied(by: targets.count) < Self.byteBudget, timeline.canSeek, threads > 1 {
            // Ending on the short units keeps every core busy to the last.
            order[max(0, order.count - 8 * threads)...].sort { plan.units[$0].cost > plan.units[$1].cost }
        }
        let refused = requests.refused.map { Slot(Delivery(requests: [$0.place], outcome: .failure($0.error))) }
        let workers = min(threads, targets.count)
        concurrencyLimit = max(workers, 2 * usableCoreCount)
        state = Monitor(
            State(
                unstarted: order[...], ready: [refused[...]] + order.map { _ in [] },
                isFinished: [true] + order.map { _ in false }, unfinishedCount: order.count,
                bufferedBytes: outputBytes * refused.count,
                workers: workers))
        for _ in 0..<workers { startThread { self.work() } }
    }

    /// The next delivery; nil after the last. Blocks.
    package func next(_ waiting: Interrupt) throws(MediaError) -> Delivery? {
        try state.wait(waiting) { state -> Delivery?? in
            while state.head < state.ready.count {
                if let slot = state.ready[state.head].first {
                    guard let delivery = slot.delivery else { return nil }
                    state.ready[state.head] = Array(state.ready[state.head].dropFirst())[...]
                    state.bufferedBytes -= outputBytes
                    return delivery
                }
                guard state.isFinished[state.head] else { return nil }
                state.head += 1
            }
            return .some(nil)
        }
    }

    /// Takes every delivery in turn. When this returns or throws, no worker is running any more.
    package func deliverAll(to body: (Delivery) throws -> Void) throws {
        defer {
            cancel()
            _ = try? state.wait(Interrupt()) { $0.workers == 0 ? true : nil }
        }
        while let delivery = try next(interrupt) { try body(delivery) }
        try interrupt.check()
    }

    package func cancel() { interrupt.raise() }

    private func work() {
        let renderer = file.makeRenderer(for: timeline)
        var reader: FrameReader?
        while let unit = state.update({ $0.unstarted.popFirst() }) {
            // Only the interrupt throws here; other failures are delivered.
            try? decode(unit, reader: &reader, renderer: renderer)
            state.update { ($0.isFinished[unit + 1], $0.unfinishedCount) = (true, $0.unfinishedCount - 1) }
        }
        if !interrupt.isRaised { reader.take()?.close() }
        try? help(renderer: renderer)
        state.update { $0.workers -= 1 }
    }

    private func decode(_ unit: Int, reader: inout FrameReader?, renderer: PictureRenderer) throws {
        var rest = plan.units[unit].targets
        while !rest.isEmpty {
            let found = try decoding.pass(limit: concurrencyLimit, interrupt: interrupt) {
                find(&rest, threads: plan.units[unit].threads, reader: &reader)
            }
            let isHandedOver = try state.wait(interrupt) { state -> Bool? in
                let isAwaited = state.head >= unit && state.ready[unit + 1].isEmpty
                guard isAwaited || state.bufferedBytes + outputBytes <= Self.byteBudget else { return nil }
                state.ready[unit + 1].append(found.slot)
                state.bufferedBytes += outputBytes
                guard state.helpers > state.handedOver.count else { return false }
                state.handedOver.append(found)
                return true
            }
            if !isHandedOver { try fill(found, renderer: renderer) }
        }
    }

    private func help(renderer: PictureRenderer) throws {
        func nextFrame(_ state: inout State) -> Found?? {
            guard state.handedOver.isEmpty else { return .some(state.handedOver.removeFirst()) }
            return state.unfinishedCount == 0 ? .some(nil) : nil
        }
        state.update { $0.helpers += 1 }
        while let found = try state.wait(interrupt, for: nextFrame) {
            try fill(found, renderer: renderer)
        }
    }

    /// The frame for the first of `rest`, and for those after it that turn out to be the same.
    private func find(_ rest: inout ArraySlice<Int64>, threads: Int, reader idle: inout FrameReader?) -> Found {
        let target = rest.removeFirst()
        var places = requests.places(of: target)
        let frame = attempt {
            let reader = try idle.take() ?? FrameReader(file: file, interrupt: interrupt)
            (reader.threads, reader.skipsFrames) = (threads, skipsFrames)
            let decoded = try reader.frame(at: target, upcoming: rest)
            idle = reader
            if reader.isAtEnd {
                // Only now does it matter where the file really ends.
                for place in places { try requests.checkRange(of: place, interrupt: interrupt) }
            } else {
                while let next = rest.first, reader.answerAtHand(for: next) != nil {
                    places += requests.places(of: rest.removeFirst())
                }
            }
            return decoded
        }
        return Found(frame: frame, requests: places)
    }

    private func fill(_ found: Found, renderer: PictureRenderer) throws {
        let outcome = try decoding.pass(limit: concurrencyLimit, interrupt: interrupt) {
            found.frame.flatMap { frame in
                attempt { try transform(ShownFrame(frame, timeline: timeline, renderer: renderer), found.requests) }
            }
        }
        state.update { _ in found.slot.delivery = Delivery(requests: found.requests, outcome: outcome) }
    }

    private func attempt<Value>(_ step: () throws -> Value) -> Result<Value, MediaError> {
        if let error = state.update({ $0.fatalError }) { return .failure(error) }
        do {
            return .success(try step())
        } catch {
            let error = MediaError(error)
            if error.code != .damagedInput, error.code != .timeOutOfRange { state.update { $0.fatalError = error } }
            return .failure(error)
        }
    }
}
