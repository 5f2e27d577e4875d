import FFmpegCore

/// Decides what to do with each track. A pure function of the source's description and the settings.
package struct ExportPlanner: Sendable {
    package private(set) var plan: ExportPlan
    package private(set) var audioTrack: ExportSource.Track?
    /// Metadata tracks that are copied.
    package private(set) var dataTracks: [Int] = []
    package private(set) var videoRate: VideoEncoderSettings.Rate
    package private(set) var soundFormat = SoundFormat(sampleRate: 48000, channelCount: 2)
    package private(set) var soundBitRate: Int64 = 0
    private let source: ExportSource
    private let settings: ExportSettings

    /// - Parameters:
    ///   - source: What is known of the source.
    ///   - settings: What is asked for.
    ///   - budget: The bytes to aim for, once it is clear that the maximum size forces a bit rate.
    /// - Throws: `incompatiblePreset`, `unsupportedCodec` or `cannotFit`.
    package init(source: ExportSource, settings: ExportSettings, budget: SizeBudget? = nil) throws {
        (self.source, self.settings) = (source, settings)
        let crf = settings.crf ?? [.highest: 18, .hevc: 26][settings.preset] ?? 23
        videoRate = settings.bitRate.map { .average(bitsPerSecond: $0) } ?? .quality(crf: crf)
        plan = ExportPlan(
            video: .encoded, reasons: [], droppedTracks: [], size: source.size, duration: source.duration,
            estimatedBytes: 0)
        try planAudio(budget: budget)
        try planVideo(budget: budget)
        listDroppedTracks()
        plan.estimatedBytes = estimate()
    }

    private var isPassthrough: Bool { settings.preset == .passthrough }

    private mutating func planVideo(budget: SizeBudget?) throws {
        let reason: String
        if let obstacle = obstacleToCopy(hasBudget: budget != nil) {
            if isPassthrough { throw cannotPassThrough("video", obstacle) }
            reason = "The video is encoded: \(obstacle)."
            plan.size = Self.evenSize(source.size, shorterSide: settings.preset.shorterSideLimit)
            let sides = (settings.preset == .hevc ? 16 : 2)...16384
            guard sides.contains(plan.size.width), sides.contains(plan.size.height) else {
                throw MediaError(
                    .incompatiblePreset,
                    "The encoder takes sides of \(sides.lowerBound) to 16384 pixels, and \(source.name) would be \(plan.size). Choose another preset."
                )
            }
        } else if source.cutObstacle != nil {
            (plan.video, reason) = (.smartCut, "The video is encoded at the ends of the trim, and copied between them.")
        } else {
            plan.video = .copied
            reason =
                "The video is copied: "
                + (isPassthrough ? "the preset is passthrough." : "it already plays everywhere.")
        }
        plan.reasons.insert(reason, at: 0)
        guard let budget else { return }
        let bits = try budget.videoBitRate(
            source: source, soundBitRate: soundBitRate, sound: audioTrack == nil ? nil : soundFormat)
        videoRate = .average(bitsPerSecond: bits)
        let affordable = Self.evenSize(
            plan.size, shorterSide: SizeBudget.shorterSide(of: plan.size, bitRate: bits, frameRate: source.frameRate))
        if affordable != plan.size {
            plan.reasons.append("The picture is shrunk to \(affordable) to suit the bit rate.")
        }
        plan.size = affordable
    }

    private func obstacleToCopy(hasBudget: Bool) -> String? {
        if hasBudget { return "it must fit in \(Quantity.text(settings.maximumBytes ?? 0))" }
        if settings.preset != .auto, !isPassthrough { return "the preset is \(settings.preset.rawValue)" }
        if !isPassthrough, let unsafety = source.unsafety { return unsafety }
        if !source.video.fitsMP4 { return "MP4 cannot hold \(source.video.codec)" }
        if let obstacle = source.video.copyObstacle { return obstacle }
        let isSmartCut = settings.usesSmartCut && source.cutObstacle != nil
        if settings.bitRate != nil || settings.crf != nil && !isSmartCut {
            return "a quality or bit rate was asked for"
        }
        guard let cut = source.cutObstacle else { return nil }
        guard settings.usesSmartCut else {
            return cut + (source.isTrim && source.unsafety == nil ? " (--smart-cut would encode only the ends)" : "")
        }
        return (source.unsafety ?? source.smartCutObstacle).map { "a smart cut is not possible, as \($0)" }
    }

    private mutating func planAudio(budget: SizeBudget?) throws {
        let candidates = source.others.filter { source.audioIDs.contains($0.id) }
        guard !settings.isMuted, let first = candidates.first else { return }
        let usable = candidates.filter { isPassthrough ? $0.fitsMP4 : $0.isDecodable }
        guard let track = usable.first(where: \.isDefault) ?? usable.first else {
            if isPassthrough { throw cannotPassThrough("sound", "MP4 cannot hold \(first.codec)") }
            throw MediaError(
                .unsupportedCodec,
                "The \(first.codec) sound of \(source.name) cannot be decoded. Pass --mute to leave it out.")
        }
        audioTrack = track
        soundFormat = SoundFormat(
            sampleRate: track.sampleRate == 44100 ? 44100 : 48000, channelCount: min(max(track.channelCount, 1), 2))
        soundBitRate = Int64(soundFormat.channelCount) * (settings.preset == .highest ? 96000 : 64000)

        if isPassthrough, let obstacle = track.copyObstacle { throw cannotPassThrough("sound", obstacle) }
        let lateStart = track.startsLate ? "it starts late, and the gap is filled with silence" : nil
        var obstacle =
            isPassthrough
            ? nil
            : track.codec != "aac" ? "it is \(track.codec), not AAC" : track.unsafety ?? track.copyObstacle ?? lateStart
        let ownRate = track.bitRate ?? 64000 * Int64(min(max(track.channelCount, 1), 8))
        if let allowance = budget?.soundBitRate(duration: source.duration),
            obstacle != nil || ownRate > allowance * 3 / 2
        {
            obstacle = obstacle ?? "it would take too much of the size"
            soundBitRate = min(soundBitRate, allowance)
            if soundBitRate < 48000 {
                soundFormat = SoundFormat(sampleRate: soundBitRate < 20000 ? 16000 : 24000, channelCount: 1)
            }
        }
        if obstacle == nil { soundBitRate = ownRate }
        plan.audio = obstacle == nil ? .copied : .encoded
        plan.reasons.append(
            obstacle.map { "The sound is encoded: \($0)." }
                ?? "The sound is copied: it is \(isPassthrough ? track.codec : "AAC").")
    }

    private mutating func listDroppedTracks() {
        for track in source.others where track.id != audioTrack?.id {
            if track.codec == "gpmd", settings.keepsMetadata {
                dataTracks.append(track.id)
                continue
            }
            let reason =
                switch track.kind {
                case .audio where settings.isMuted: "the export is muted"
                case .audio: track.isDecodable ? "one sound track is kept" : "it cannot be decoded"
                case .video: "one video track is kept"
                case .subtitle: "subtitles are not exported"
                case .data: settings.keepsMetadata ? "MP4 cannot hold it" : "timecode and metadata tracks are removed"
                }
            plan.droppedTracks.append(ExportPlan.DroppedTrack(id: track.id, codec: track.codec, reason: reason))
        }
    }

    private func estimate() -> Int64 {
        var bits = Double(source.video.bitRate ?? max(source.bitRate / 4, source.bitRate - soundBitRate))
        if plan.video == .encoded {
            switch videoRate {
            case .average(let rate): bits = Double(rate)
            case .quality(let crf):
                // Ordinary footage takes about 0.06 bits a pixel at CRF 23, and half as much for each 6 above.
                let typical = (0..<51 - crf).reduce(0.06 / 25.4) { bits, _ in bits * 1.1225 }
                bits = min(Double(plan.size.area) * source.frameRate * typical, bits * 3)
            }
        }
        let overhead = SizeBudget.overhead(source: source, sound: audioTrack == nil ? nil : soundFormat)
        return Int64(min((bits + Double(soundBitRate)) / 8 * source.duration.seconds + overhead, 1e18))
    }

    private func cannotPassThrough(_ track: String, _ obstacle: String) -> MediaError {
        MediaError(
            .incompatiblePreset,
            "The \(track) of \(source.name) cannot be passed through: \(obstacle). Use the auto preset.")
    }

    /// The size under a cap on its shorter side, with even sides, and never enlarged beyond the 2 pixels of H.264.
    package static func evenSize(_ size: PixelSize, shorterSide limit: Int?) -> PixelSize {
        let scale = min(1, Double(limit ?? .max) / Double(max(1, min(size.width, size.height))))
        func side(_ length: Int) -> Int {
            max(2, min(Int((Double(min(length, 1 << 30)) * scale / 2).rounded()), length / 2) * 2)
        }
        return PixelSize(width: side(size.width), height: side(size.height))
    }
}
