import FFmpegCore
import SystemSupport

/// What the planner knows of a source: plain values, so that planning can be tested without a file.
package struct ExportSource: Sendable {
    package struct Track: Sendable {
        package var id: Int
        package var kind: StreamInfo.Kind
        package var codec: String
        package var isDecodable = true
        package var fitsMP4 = true
        package var isDefault = false
        package var bitRate: Int64?
        package var channelCount = 2
        package var sampleRate = 48000
        package var startsLate = false
        /// Why a sound would not play everywhere, although it is AAC.
        package var unsafety: String?
        /// Why the packets cannot be stored as they are, whatever the codec.
        package var copyObstacle: String?

        package init(id: Int, kind: StreamInfo.Kind, codec: String) {
            (self.id, self.kind, self.codec) = (id, kind, codec)
        }
    }

    package var name = "the source"
    package var video: Track
    /// Why the picture would not play everywhere.
    package var unsafety: String?
    /// Why the picture cannot be cut at the ends of the trim without encoding.
    package var cutObstacle: String?
    /// Why a smart cut is impossible.
    package var smartCutObstacle: String?
    package var size: PixelSize
    /// Frames a second, over the whole duration.
    package var frameRate = 30.0
    package var others: [Track] = []
    /// The sound tracks that go with the picture.
    package var audioIDs: Set<Int> = []
    package var duration: MediaTime
    package var isTrim = false
    /// The bit rate of the whole file.
    package var bitRate: Int64 = 0

    package init(video: Track, size: PixelSize, duration: MediaTime) {
        (self.video, self.size, self.duration) = (video, size, duration)
    }
}

extension ExportSource {
    init(file: MediaFile, range: ExportRange, interrupt: Interrupt) throws {
        let (stream, timeline) = (range.timeline.stream, range.timeline)
        self.init(
            video: Track(stream), size: file.nominalSize ?? PixelSize(width: 2, height: 2), duration: range.duration)
        (name, isTrim, unsafety) = (file.name, range.isTrim, Self.unsafety(of: stream))
        frameRate = min(1 / stream.time(ofTick: timeline.frameTicks).seconds, 240)
        if timeline.isCounted || file.format.lacksPresentationTimes && stream.codec.reorderDelay > 0 {
            video.copyObstacle = "its frames have no stored times"
        } else if file.traits(of: stream).crop != nil {
            video.copyObstacle = "its container crops it"
        }
        others = file.streams.filter { $0.index != stream.index }.map { other in
            var track = Track(other)
            if other.kind == .audio, let start = other.startTime,
                (other.time(ofTick: start) - range.origin).seconds > 0.1
            {
                track.startsLate = true
            }
            return track
        }
        // An empty track is no sound at all.
        let isEmpty = { (audio: StreamInfo) in
            file.format.isMP4 && file.indexEnds[audio.index] == nil && !file.layout.isFragmented
        }
        audioIDs = Set(file.audioStreams.filter { !isEmpty($0) }.map(\.index))
        let seconds = max(0.01, try file.duration(interrupt).seconds)
        // Sound can outlast the picture by far.
        if stream.frameCount > 0 { frameRate = min(frameRate, Double(stream.frameCount) / max(0.01, duration.seconds)) }
        let guess = Double(size.area) * frameRate / 10
        bitRate = Int64(min(file.format.isPlaylist ? guess : Double(file.source.length) * 8 / seconds, 1e12))
    }

    private static func unsafety(of stream: StreamInfo) -> String? {
        let codec = stream.codec
        if codec.name != "h264" { return "it is \(codec.name), not H.264" }
        if codec.color.isHDR { return "it is HDR" }
        if !codec.pixelFormat.isEightBit420 {
            return "it is \(codec.pixelFormat.name ?? "of an unknown format"), not 8-bit 4:2:0"
        }
        if codec.isInterlaced { return "it is interlaced" }
        if codec.profile?.contains(":") == true || codec.profile?.contains("10") == true {
            return "few devices play its profile"
        }
        return codec.size.width % 2 + codec.size.height % 2 > 0 ? "it has an odd side" : nil
    }
}

extension ExportSource.Track {
    fileprivate init(_ stream: StreamInfo) {
        let parameters = stream.codec
        self.init(
            id: stream.index, kind: stream.kind,
            codec: stream.kind == .data && !parameters.tag.isEmpty ? parameters.tag : parameters.name)
        (channelCount, sampleRate, bitRate) = (
            parameters.channelCount, parameters.sampleRate, parameters.bitRate.map { min($0, 1 << 40) }
        )
        isDecodable = parameters.hasDecoder && (stream.kind != .audio || channelCount > 0 && sampleRate > 0)
        if codec == "aac" {
            if let profile = parameters.profile, !["LC", "HE-AAC", "HE-AACv2"].contains(profile) {
                unsafety = "few devices play its profile, \(profile)"
            } else if sampleRate > 48000 {
                unsafety = "its rate is over 48 kHz"
            } else if channelCount > 6 {
                unsafety = "it has \(channelCount) channels"
            }
        }
        (fitsMP4, isDefault) = (Muxer.canHold(parameters), stream.isDefault)
    }
}
