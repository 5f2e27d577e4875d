import FFmpegCore
import MediaPipeline
import SystemSupport

/// Where an MP4 goes, and who hears of it on the way.
package struct MovieDestination {
    let file: OutputFile
    let effort: Effort
    /// Told the share that is done. It starts again from 0 with each new attempt.
    let progress: (Double) -> Void
    /// Told the size that the file is about to reach. It may stop the job by throwing.
    var willGrow: (Int64) throws -> Void = { _ in }

    init(_ file: OutputFile, effort: Effort = Effort(), progress: @escaping (Double) -> Void) {
        self.file = file
        self.effort = effort
        self.progress = progress
    }

    var bytes: Int64 { file.descriptor.status.size }

    func sink(in scope: JobScope) -> MP4Sink {
        let sink = MP4Sink(file, in: scope)
        sink.willGrow = willGrow
        return sink
    }

    /// Runs the tracks into the sink, and gives where each ends.
    @discardableResult func run(
        _ tracks: [any PacketSource], into sink: any PacketSink, lasting duration: MediaTime, in scope: JobScope
    ) throws -> [MediaTime?] {
        var pipeline = Pipeline(tracks, into: sink)
        pipeline.progress = { progress($0.share(of: duration)) }
        return try pipeline.run(in: scope)
    }
}

extension MediaTime {
    /// From 0 to 1.
    func share(of whole: MediaTime) -> Double { min(1, max(0, seconds / max(0.001, whole.seconds))) }
}

/// The blocking core of an `ExportSession`.
protocol MovieJob {
    var settings: ExportSettings { get }
    /// The local files that the job reads, which no output may replace.
    var sourceFiles: [FileStatus.Identity] { get }
    func plan(budget: SizeBudget?) throws -> ExportPlan
    /// Writes the whole file anew.
    mutating func write(to destination: MovieDestination, budget: SizeBudget?) throws -> ExportReport
    func cannotFit(_ budget: SizeBudget) -> MediaError
}

private struct TooLarge: Error {}

extension MovieJob {
    /// What the export is likely to do.
    func plan() throws -> ExportPlan {
        let free = try plan(budget: nil)
        guard let maximum = settings.maximumBytes, settings.preset != .passthrough else { return free }
        let mayFit = Double(maximum) >= Double(free.estimatedBytes) * 0.9
        return mayFit ? free : try plan(budget: SizeBudget(maximumBytes: maximum))
    }

    /// Writes the MP4 within its maximum size. The caller commits the file.
    mutating func write(to destination: MovieDestination) throws -> ExportReport {
        guard let maximum = settings.maximumBytes else { return try write(to: destination, budget: nil) }
        // What was asked for comes first, whatever the estimate says. It stops as soon as it is too large.
        var capped = destination
        capped.willGrow = { size in
            if size > maximum { throw TooLarge() }
            try destination.willGrow(size)
        }
        do { return try write(to: capped, budget: nil) } catch is TooLarge {}

        var search = SizeSearch(maximumBytes: maximum)
        while settings.preset != .passthrough {
            let report = try write(to: destination, budget: search.budget)
            let step = search.step(afterWriting: report.bytes)
            if step == .accept { return report }
            if step == .giveUp { break }
        }
        throw cannotFit(search.budget)
    }
}
