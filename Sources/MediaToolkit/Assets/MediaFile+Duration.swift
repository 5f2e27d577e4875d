import FFmpegCore
import SystemSupport

extension MediaFile {
    /// From zero to the end of the picture or the sound, whichever is later.
    package func duration(_ interrupt: Interrupt) throws -> MediaTime { try extent(interrupt).duration }

    /// The duration, and how much of it the packets bear out. That is less where the end is cut off or destroyed.
    func extent(_ interrupt: Interrupt) throws -> (duration: MediaTime, readable: MediaTime) {
        try durationOnce.value(interrupt) {
            if format.isStill || isProtected { return (format.isStill ? .zero : statedDuration ?? .zero, .zero) }
            let timeline = try timelineIfDecodable(interrupt)
            let tracks = (videoStream.map { $0.isCover ? [] : [$0] } ?? []) + audioStreams
            let starts = tracks.compactMap { track in track.startTime.map { track.time(ofTick: max(0, $0)) } }
            let zero = timeline?.zero ?? starts.min() ?? .zero
            let (end, readable) = try end(of: tracks, zero: zero, timeline: timeline, interrupt: interrupt)
            return (max(.zero, end - zero), max(.zero, (readable ?? end) - zero))
        }
    }

    private func timelineIfDecodable(_ interrupt: Interrupt) throws -> VideoTimeline? {
        guard videoStream?.isCover == false else { return nil }
        do {
            return try timeline(interrupt)
        } catch let error as MediaError where [.unsupportedCodec, .damagedInput].contains(error.code) {
            return nil
        }
    }

    /// Only MP4's sample tables are taken at their word. Other headers are often absent or wrong.
    private func end(
        of tracks: [StreamInfo], zero: MediaTime, timeline: VideoTimeline?, interrupt: Interrupt
    ) throws -> (end: MediaTime, readable: MediaTime?) {
        if format.isMP4, !layout.isFragmented {
            let ends = tracks.compactMap { track in
                indexEnds[track.index].map {
                    track.time(ofTick: max((track.startTime ?? 0) + (track.duration ?? 0), $0.tick))
                }
            }
            let stated = ends.max() ?? zero
            guard let timeline, timeline.stream.codec.reorderDelay > 0,
                indexEnds[timeline.stream.index]?.isSteady == false,
                let measured = try measuredEnd(
                    of: [timeline.stream], zero: zero, timeline: timeline, interrupt: interrupt)
            else { return (stated, nil) }
            // An edit list may end during the last frame, but not before that frame starts.
            return (measured.lastStart >= stated ? measured.end : stated, nil)
        }
        let tail = try measuredEnd(of: tracks, zero: zero, timeline: timeline, interrupt: interrupt)
        let measured = tail?.end ?? zero
        guard let stated = statedEnd(zero: zero), stated > measured else { return (measured, nil) }
        // A header is still the best word on the last frame's rounded length, and on a part that is missing.
        let excess = (stated - measured).seconds
        if excess < 0.002 { return (stated, nil) }
        let isMissing = isTruncated || excess > 1 && (tail?.isDamaged == true || format.isPlaylist)
        return isMissing && excess < 86400 ? (stated, measured) : (measured, nil)
    }

    private func statedEnd(zero: MediaTime) -> MediaTime? {
        // FFmpeg shortens the duration of a cut AVI to match; the frame count still tells.
        if format.name == "avi", let videoStream { return zero + videoStream.time(ofTick: videoStream.frameCount) }
        return statedDuration.map { format.isByteStream ? zero + $0 : $0 }
    }

    private typealias Tail = (lastStart: MediaTime, end: MediaTime, isDamaged: Bool)

    /// Reads the packets at the end of the file, or all of them where there is no way to get there.
    private func measuredEnd(
        of tracks: [StreamInfo], zero: MediaTime, timeline: VideoTimeline?, interrupt: Interrupt
    ) throws -> Tail? {
        let indices = Set(tracks.map(\.index))
        if let timeline, timeline.canSeek {
            let demuxer = try openDemuxer(selecting: indices, interrupt: interrupt)
            let guess = statedEnd(zero: zero) ?? MediaTime(seconds: 1e7)
            for margin in [1.0, 12, 60] where (guess - zero).seconds > margin {
                let tick = (guess - MediaTime(seconds: margin)).count(of: timeline.stream.timeBase)
                guard try demuxer.seek(stream: timeline.stream.index, to: tick) else { continue }
                if let end = try lastEnd(in: demuxer, of: tracks, timeline: timeline, isAtStart: false) { return end }
            }
        }
        let demuxer = try openDemuxer(selecting: indices, interrupt: interrupt)
        return try lastEnd(in: demuxer, of: tracks, timeline: timeline, isAtStart: true)
    }

    private func lastEnd(in demuxer: Demuxer, of tracks: [StreamInfo], timeline: VideoTimeline?, isAtStart: Bool) throws
        -> Tail?
    {
        var tails: [Int: (start: Int64, end: Int64)] = [:]
        var (repair, lacksTimes) = (timeline?.repair, false)
        while let packet = try demuxer.read() {
            guard !packet.isHidden, let track = tracks.first(where: { $0.index == packet.stream }) else { continue }
            repair?.apply(to: packet, of: track)
            let video = track.index == timeline?.stream.index ? timeline : nil
            // Where only some frames are timed, the last one shown may be among the others.
            lacksTimes = lacksTimes || video != nil && (packet.pts == nil || format.lacksPresentationTimes)
            if video != nil, lacksTimes, packet.dts != nil { packet.pts = nil }
            // A bare stream's time starts with the first frame that can be decoded.
            if format.isRaw, tails.isEmpty, !packet.isKey { continue }
            let stamped = format.isRaw ? nil : video?.shownTick(of: packet) ?? packet.pts ?? packet.dts
            guard let start = stamped ?? tails[track.index]?.end ?? (isAtStart ? 0 : nil),
                start >= tails[track.index]?.start ?? .min
            else { continue }
            tails[track.index] = (
                start, start.saturatingAdding(video?.ticks(lasting: packet.duration) ?? packet.duration)
            )
        }
        return tracks.compactMap { track in
            tails[track.index].map {
                (track.time(ofTick: $0.start), track.time(ofTick: $0.end), demuxer.damageCount > 0)
            }
        }
        .max { $0.1 < $1.1 }
    }
}
