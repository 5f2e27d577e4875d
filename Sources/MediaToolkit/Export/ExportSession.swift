public import FoundationEssentials
import MediaPipeline
import Synchronization
import SystemSupport

/// Makes a fast-start MP4 that plays everywhere, copying what it can.
///
/// ```swift
/// try await ExportSession(asset: asset, preset: .auto).export(to: folder.appending(path: "story.mp4"))
/// ```
public final class ExportSession: Sendable {
    /// Where a session stands.
    @nonexhaustive public enum Status: Hashable, Sendable {
        /// The export has not begun.
        case waiting
        /// The export is under way.
        case exporting
        /// The file is in place.
        case completed
        /// The export failed, and left nothing.
        case failed(MediaError)
        /// The export was cancelled, and left nothing.
        case cancelled
    }

    private struct State {
        var status = Status.waiting
        var share = 0.0
        var listeners: [AsyncStream<Double>.Continuation] = []
    }

    /// The source; for a composition, its first.
    public let asset: MediaAsset
    /// What the export will contain.
    public let settings: ExportSettings
    private let threadCount: Int?
    private let makeJob: @Sendable (Interrupt) throws -> any MovieJob
    private let state = Mutex(State())
    private let interrupt = Interrupt()

    /// Creates a session for one export. By default it works on all the cores that the process may use.
    public init(asset: MediaAsset, settings: ExportSettings, threadCount: Int? = nil) {
        self.asset = asset
        self.settings = settings
        self.threadCount = threadCount
        makeJob = { try ExportJob(file: asset.file($0), settings: settings.following(asset), interrupt: $0) }
    }

    init(
        asset: MediaAsset, settings: ExportSettings, threadCount: Int?,
        makeJob: @escaping @Sendable (Interrupt) throws -> any MovieJob
    ) {
        self.asset = asset
        self.settings = settings
        self.threadCount = threadCount
        self.makeJob = makeJob
    }

    /// Creates a session with a preset's default settings.
    public convenience init(asset: MediaAsset, preset: ExportPreset = .auto, threadCount: Int? = nil) {
        self.init(asset: asset, settings: ExportSettings(preset: preset), threadCount: threadCount)
    }

    deinit { finish(as: .cancelled) }

    /// Where the session stands.
    public var status: Status { state.withLock(\.status) }

    /// The share that is done, from 0 to 1, until the export ends. A slow reader gets only the newest value.
    ///
    /// It goes back to 0 if the export has to start again, as it may to meet `maximumBytes`.
    public var progress: some AsyncSequence<Double, Never> & Sendable {
        let (stream, listener) = AsyncStream<Double>.makeStream(bufferingPolicy: .bufferingNewest(1))
        state.withLock { state in
            listener.yield(state.share)
            if state.status == .waiting || state.status == .exporting {
                state.listeners.append(listener)
            } else {
                listener.finish()
            }
        }
        return stream
    }

    /// What the export would do, without doing it.
    public func plan() async throws(MediaError) -> ExportPlan {
        try settings.validate()
        return try await runBlocking { try self.makeJob($0).plan() }
    }

    /// Writes the MP4, whole or not at all. An existing file is replaced only on success, and never the source.
    @discardableResult
    public func export(to destination: URL) async throws(MediaError) -> ExportReport {
        let isFirst = state.withLock { state in
            defer { if state.status == .waiting { state.status = .exporting } }
            return state.status == .waiting
        }
        guard isFirst else {
            throw status == .cancelled
                ? .cancelled : MediaError(.usage, "This session has already exported. Make a new one.")
        }
        do {
            let report = try await WorkLimiter.heavy.run(alsoEndedBy: interrupt) { [self] interrupt in
                try settings.validate()
                let path = try FilePath(local: destination)
                try path.checkNameHoldsMP4()
                var job = try makeJob(interrupt)
                let output = try OutputFile(path: path, sparingAll: job.sourceFiles)
                let report = try job.write(
                    to: MovieDestination(output, effort: Effort(threadCount: threadCount), progress: advance))
                try interrupt.check()
                try output.commit()
                return report
            }
            advance(to: 1)
            finish(as: .completed)
            return report
        } catch {
            finish(as: error.code == .cancelled ? .cancelled : .failed(error))
            throw error
        }
    }

    /// Stops the export, as cancelling its task does.
    public func cancel() {
        interrupt.raise()
        if status == .waiting { finish(as: .cancelled) }
    }

    private func advance(to share: Double) {
        state.withLock { state in
            // Reordered frames make the position wobble, and listeners need no more than a thousand steps.
            guard share >= state.share + 0.001 || share == 1 || share < state.share / 2 - 0.05 else { return }
            state.share = share
            for listener in state.listeners { listener.yield(share) }
        }
    }

    private func finish(as status: Status) {
        state.withLock { state in
            for listener in state.listeners { listener.finish() }
            state.status = status
            state.listeners = []
        }
    }
}
