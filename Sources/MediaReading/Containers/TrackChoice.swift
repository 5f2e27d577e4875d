import FFmpegCore
import MediaPrimitives

/// Picks the track that a viewer would call the video: a moving picture before a still, and a still before a cover.
struct TrackChoice {
    private let demuxer: Demuxer
    private let name: String
    /// Whether the choice used up the demuxer's first packets.
    private(set) var hasRead = false

    init(demuxer: Demuxer, name: String) {
        self.demuxer = demuxer
        self.name = name
    }

    mutating func video(requested: Int?) throws -> StreamInfo? {
        let videos = demuxer.streams.filter { $0.kind == .video }
        if let requested {
            if let stream = videos.first(where: { $0.index == requested }) { return stream }
            let others =
                videos.isEmpty ? "It has none." : "Choose from \(videos.map { "\($0.index)" }.joined(separator: ", "))."
            throw MediaError(.noVideo, "Track \(requested) of \(name) is not a video track. \(others)")
        }
        guard videos.count > 1 else { return videos.first }

        let counts = try frameCounts(of: videos.filter { !$0.isCover })
        // The variants of a playlist all show the same thing, so the sharpest is best.
        let prefersSize = demuxer.format.isPlaylist
        func rank(_ stream: StreamInfo) -> [Int] {
            let count = counts[stream.index] ?? 0
            let virtues = [
                count > 1 && !stream.isSlideshow, count > 0, stream.isCover, stream.codec.hasDecoder, stream.isDefault,
            ]
            return virtues.map { $0 ? 1 : 0 } + [prefersSize ? stream.codec.size.area : 0, -stream.index]
        }
        return videos.max { rank($0).lexicographicallyPrecedes(rank($1)) }
    }

    /// Enough of a count to tell none, one and many apart.
    private mutating func frameCounts(of videos: [StreamInfo]) throws -> [Int: Int] {
        var counts: [Int: Int] = [:]
        for stream in videos {
            if demuxer.format.isPlaylist || videos.count == 1 {
                counts[stream.index] = 2
            } else if demuxer.format.isMP4 {
                counts[stream.index] = demuxer.index(of: stream.index).count
            }
        }
        guard counts.isEmpty, !videos.isEmpty else { return counts }
        hasRead = true
        demuxer.select(Set(videos.map(\.index)))
        for _ in 0..<30 * videos.count {
            guard let packet = try demuxer.read() else { break }
            counts[packet.stream, default: 0] += 1
        }
        return counts
    }
}
