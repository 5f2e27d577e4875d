import FFmpegCore
import SystemSupport

/// The blocking core of an export: plans, writes, and plans again when the source or the size calls for it.
package struct ExportJob {
    /// Nil means the cores that the process may use.
    package var threads: Int?
    /// Told the share that is done. It starts again from 0 with each new attempt.
    package var progress: (Double) -> Void = { _ in }
    /// Told the size that the output is about to reach. It may stop the export by throwing.
    package var willGrow: (Int64) throws -> Void = { _ in }

    private let file: MediaFile
    private let settings: ExportSettings
    private let interrupt: Interrupt
    private let range: ExportRange
    private var source: ExportSource
    private var span: CopySpan?
    private var videoEnd = MediaTime.zero
    private var reorderDepth: Int
    private var allowsNewPictureSets = false

    package init(file: MediaFile, settings: ExportSettings, interrupt: Interrupt) throws {
        try settings.validate()
        (self.file, self.settings, self.interrupt) = (file, settings, interrupt)
        range = try ExportRange(start: settings.start, end: settings.end, file: file, interrupt: interrupt)
        let stream = range.timeline.stream
        if file.format.isStill || stream.isCover {
            throw MediaError(
                .noVideo, "\(file.name) has only a still picture. Use 'mediatool loop' to make a clip of it.")
        }
        if !range.cutsEnd, file.isTruncated(stream) { throw file.truncationError }
        source = try ExportSource(file: file, range: range, interrupt: interrupt)
        reorderDepth = min(max(stream.codec.reorderDelay, 0), 16)

        let isPassthrough = settings.preset == .passthrough
        guard source.video.copyObstacle == nil, isPassthrough || settings.preset == .auto && source.unsafety == nil
        else { return }
        span = try CopySpan(range: range, acceptsOpenStart: isPassthrough, file: file, interrupt: interrupt)
        if span.map({ $0.hasHead || $0.hasTail }) ?? true {
            source.cutObstacle =
                range.isTrim ? "the trim does not fall on keyframes" : "it does not start with a closed GOP"
        }
        if span == nil { source.smartCutObstacle = "no whole closed GOP lies inside the trim" }
    }

    /// What the export is likely to do.
    package func plan() throws -> ExportPlan {
        try ExportPlanner(source: source, settings: settings, budget: firstBudget()).plan
    }

    /// Writes the MP4. The caller commits the output.
    package mutating func write(to output: OutputFile) throws -> ExportReport {
        let audit = try ExportAudit(file: file, range: range, interrupt: interrupt)
        let report = try writeWithinMaximum(to: output)
        try audit.check(output.source, videoEnd: videoEnd, interrupt: interrupt)
        return report
    }

    private mutating func writeWithinMaximum(to output: OutputFile) throws -> ExportReport {
        guard let maximum = settings.maximumBytes else { return try write(to: output, budget: nil) }
        // What was asked for comes first, whatever the estimate says. It stops as soon as it is too large.
        do { return try write(to: output, budget: nil, stoppingAt: maximum) } catch is TooLarge {}
        var budget = SizeBudget(maximumBytes: maximum)
        if settings.preset == .passthrough { throw budget.cannotFit(source) }

        // The encoder misses its rate on short or odd clips, so measure, correct and try again.
        var best: (budget: SizeBudget, bytes: Int64)?
        for attempt in 1...6 {
            let report = try write(to: output, budget: budget)
            let share = Double(report.bytes) / Double(maximum)
            if share <= 1 {
                // A picture too plain to use more bits does not grow when it is given them.
                let isFull = best.map { Double(report.bytes) < Double($0.bytes) * 1.02 } ?? false
                if share >= 0.85 || isFull && report.bytes >= best?.bytes ?? 0
                    || attempt == 6 && report.bytes >= best?.bytes ?? 0
                {
                    return report
                }
                if isFull { break }
                best = (budget, report.bytes)
            }
            let step = SizeBudget.aim / share
            budget.correction *= min(max(share > 1 && attempt > 1 ? step * step : step, 0.1), 4)
        }
        guard let best, case let report = try write(to: output, budget: best.budget), report.bytes <= maximum else {
            throw budget.cannotFit(source)
        }
        return report
    }

    /// Nil if the export may well fit as it is, or has no maximum.
    private func firstBudget() throws -> SizeBudget? {
        guard let maximum = settings.maximumBytes, settings.preset != .passthrough else { return nil }
        let plan = try ExportPlanner(source: source, settings: settings).plan
        let mayFit = Double(maximum) >= Double(plan.estimatedBytes) * 0.9
        return mayFit ? nil : SizeBudget(maximumBytes: maximum)
    }

    private struct TooLarge: Error {}

    private mutating func write(to output: OutputFile, budget: SizeBudget?, stoppingAt limit: Int64 = .max) throws
        -> ExportReport
    {
        while true {
            let planner = try ExportPlanner(source: source, settings: settings, budget: budget)
            do {
                return try attempt(planner, output: output, limit: limit)
            } catch is DecodeClock.TooShallow {
                if reorderDepth == 16 { source.video.copyObstacle = "its frame times are out of order" }
                reorderDepth = 16
            } catch let error as MediaError where error == MediaError(undecodableSoundIn: file.name) {
                for place in source.others.indices where source.others[place].id == planner.audioTrack?.id {
                    source.others[place].isDecodable = false
                }
                guard source.others.contains(where: { $0.isDecodable && source.audioIDs.contains($0.id) }) else {
                    throw error
                }
            } catch let obstacle as CopyObstacle {
                switch obstacle.subject {
                case .pictureSets where settings.preset == .passthrough && planner.plan.video == .copied:
                    allowsNewPictureSets = true
                case .video where planner.plan.video == .copied, .pictureSets where planner.plan.video == .copied:
                    source.video.copyObstacle = obstacle.reason
                case .video, .pictureSets, .smartCut: source.smartCutObstacle = obstacle.reason
                case .sound:
                    for place in source.others.indices { source.others[place].copyObstacle = obstacle.reason }
                }
            }
        }
    }

    private mutating func attempt(_ planner: ExportPlanner, output: OutputFile, limit: Int64) throws -> ExportReport {
        let video = try videoTrack(planner)
        var tracks: [(source: any TrackSource, stream: StreamInfo?)] = [(video, range.timeline.stream)]
        for stream in file.streams where stream.index == planner.audioTrack?.id {
            let sound: any TrackSource =
                planner.plan.audio == .copied
                ? try SoundCopy(
                    stream: stream, file: file, range: range, allowsGaps: settings.preset == .passthrough,
                    interrupt: interrupt)
                : try SoundEncoding(
                    stream: stream, format: planner.soundFormat, bitRate: planner.soundBitRate, file: file,
                    range: range, interrupt: interrupt)
            tracks.append((sound, stream))
        }
        for stream in file.streams where planner.dataTracks.contains(stream.index) {
            tracks.append(
                (
                    try SoundCopy(stream: stream, file: file, range: range, allowsGaps: true, interrupt: interrupt),
                    stream
                ))
        }

        let writer = MovieWriter(
            file: file, output: output, keepsMetadata: settings.keepsMetadata, interrupt: interrupt
        ) { [willGrow] size in
            if size > limit { throw TooLarge() }
            try willGrow(size)
        }
        var plan = planner.plan
        let written = try writer.write(tracks) {
            progress(min(1, max(0, $0.seconds / max(0.001, range.duration.seconds))))
        }
        try (video as? SmartCut)?.verifyJoins(in: output.source, interrupt: interrupt)
        plan.duration = written.duration
        videoEnd = written.videoEnd
        if let track = planner.audioTrack, !written.streams.contains(track.id) {
            plan.audio = nil
            plan.reasons.removeAll { $0.hasPrefix("The sound") }
            plan.droppedTracks.append(
                ExportPlan.DroppedTrack(id: track.id, codec: track.codec, reason: "it has no sound in this stretch"))
        }
        let isDamaged = tracks.contains { $0.source.hasMetDamage }
        return ExportReport(
            plan: plan, bytes: output.descriptor.status.size, warnings: file.warnings(isDamaged: isDamaged))
    }

    private func videoTrack(_ planner: ExportPlanner) throws -> any TrackSource {
        let threads = max(1, threads ?? usableCoreCount)
        switch (planner.plan.video, span) {
        case (.copied, let span?):
            let copy = try VideoCopy(
                file: file, range: range, span: span, depth: reorderDepth, keepsUserData: settings.keepsMetadata,
                interrupt: interrupt)
            copy.allowsNewPictureSets = allowsNewPictureSets
            return copy
        case (.smartCut, let span?):
            return try SmartCut(
                file: file, range: range, span: span, settings: settings, depth: reorderDepth, threads: threads,
                interrupt: interrupt)
        default:
            return try VideoEncoding(
                file: file, range: range, planner: planner, settings: settings, threads: threads, interrupt: interrupt)
        }
    }
}
