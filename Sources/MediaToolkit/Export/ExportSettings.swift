import MediaPipeline
import SystemSupport

/// The kind of MP4 to make.
@nonexhaustive public enum ExportPreset: String, Sendable, Codable, CaseIterable {
    /// Copies each track that already plays everywhere, and encodes the rest to H.264 and AAC.
    case auto
    /// Copies the tracks whatever their codec, and fails rather than encode.
    case passthrough
    /// H.264 at the source's size and CRF 18.
    case highest
    /// H.264 with a shorter side of at most 360 pixels.
    case upTo360p = "360p"
    /// H.264 with a shorter side of at most 480 pixels.
    case upTo480p = "480p"
    /// H.264 with a shorter side of at most 540 pixels.
    case upTo540p = "540p"
    /// H.264 with a shorter side of at most 720 pixels.
    case upTo720p = "720p"
    /// H.264 with a shorter side of at most 1080 pixels.
    case upTo1080p = "1080p"
    /// H.264 with a shorter side of at most 2160 pixels.
    case upTo2160p = "2160p"
    /// HEVC at the source's size. HDR stays 10-bit HDR.
    case hevc

    var shorterSideLimit: Int? { Int(rawValue.dropLast()) }
    var defaultCRF: Int {
        switch self {
        case .highest: 18
        case .hevc: 26
        default: VideoRules.usualCRF
        }
    }

    var soundBitRatePerChannel: Int64 { self == .highest ? 96000 : SoundFormat.usualBitRatePerChannel }
}

/// How hard the encoder works: slower gives a smaller file of the same quality. The names are x264's.
public enum EncoderSpeed: String, Sendable, Codable, CaseIterable {
    /// The quickest, and by far the largest files.
    case ultrafast
    /// Between `ultrafast` and `veryfast`.
    case superfast
    /// Our default.
    case veryfast
    /// A step slower than `veryfast`.
    case faster
    /// A step slower than `faster`.
    case fast
    /// The default of x264 itself.
    case medium
    /// A step slower than `medium`.
    case slow
    /// A step slower than `slow`.
    case slower
    /// The slowest, and the smallest files.
    case veryslow
}

/// Everything that decides what an export contains.
public struct ExportSettings: Hashable, Sendable, Codable {
    /// The kind of MP4.
    public var preset: ExportPreset
    /// Where the export begins, with the frame that is on screen then. The default is zero.
    public var start: TimePosition?
    /// Where it ends. A frame that first shows then is left out. The default is the duration.
    public var end: TimePosition?
    /// Whether a trim of H.264 encodes only the partial GOPs at its ends, and copies the rest.
    public var usesSmartCut = false
    /// A size that the file never exceeds. Bit rate and then resolution give way; the duration does not.
    public var maximumBytes: Int64?
    /// Whether the sound is left out.
    public var isMuted = false
    /// Whether location, device and other tags are kept. By default they are removed.
    public var keepsMetadata = false
    /// How hard the encoder works. The default is `veryfast`.
    public var speed = EncoderSpeed.veryfast
    /// Constant quality from 1 (best) to 51. The default is 23; for `highest` 18, and for `hevc` 26.
    public var crf: Int?
    /// An average video bit rate, in bits a second, to use in place of constant quality.
    public var bitRate: Int64?

    /// Exactly the size of the picture, whatever the source's shape. Both sides must be even. The default is nil.
    public var size: PixelSize?
    /// How a source of another shape meets `size`. The default is `fit`.
    public var aspect = AspectMode.fit
    /// A box that the picture must fit in. Video that already does may still be copied. The default is nil.
    public var maximumSize: PixelSize?
    /// The shortest time from one frame to the next, such as 1/30 s. Slower video may still be copied. The default is nil.
    public var minimumFrameDuration: MediaTime?
    /// The video's most bits a second, over any four seconds. Leaner video may still be copied. The default is nil.
    public var maximumBitRate: Int64?
    /// The longest that the export may last. A shorter source is no error. The default is nil.
    public var maximumDuration: MediaTime?
    /// The loudness to bring the sound to, in LUFS from -70 to -5. It never clips. The default, nil, leaves it.
    public var loudness: Double?
    /// The sound track to keep. The default, nil, is that of the asset's options, or else the file's own default.
    public var audioTrack: AudioTrackChoice?

    /// `start` and `end` together; nil unless both are plain times.
    public var timeRange: Range<MediaTime>? {
        get {
            guard case .time(let start) = start, case .time(let end) = end, start <= end else { return nil }
            return start..<end
        }
        set {
            start = newValue.map { .time($0.lowerBound) }
            end = newValue.map { .time($0.upperBound) }
        }
    }

    /// The defaults for a preset.
    public init(preset: ExportPreset = .auto) { self.preset = preset }

    /// Stands for the settings in the keys of caches and batches. Defaults are left out, so that a new setting changes
    /// no stored key.
    var keyText: String {
        let members: KeyValuePairs<String, (any CustomStringConvertible)?> = [
            "preset": preset.rawValue, "start": start?.exactText, "end": end?.exactText,
            "smartCut": usesSmartCut ? true : nil,
            "maxBytes": maximumBytes, "mute": isMuted ? true : nil, "keepMetadata": keepsMetadata ? true : nil,
            "speed": speed == .veryfast ? nil : speed.rawValue, "crf": crf, "bitrate": bitRate,
            "size": size, "aspect": aspect == .fit ? nil : aspect.rawValue, "maxSize": maximumSize,
            "minFrameDuration": minimumFrameDuration?.exactText, "maxBitrate": maximumBitRate,
            "maxDuration": maximumDuration?.exactText, "loudness": loudness, "audioTrack": audioTrack,
        ]
        return members.compactMap { name, value in value.map { "\(name)=\($0)" } }.joined(separator: ",")
    }

    /// These settings, with the asset's choice of sound where they make none.
    func following(_ asset: MediaAsset) -> ExportSettings {
        var settings = self
        settings.audioTrack = audioTrack ?? asset.options.audioTrack
        return settings
    }

    /// Refuses what is wrong whatever the source.
    package func validate() throws(MediaError) {
        func refusal(_ message: String) -> MediaError { MediaError(.usage, message) }
        if let crf, !(1...51).contains(crf) { throw refusal("The CRF cannot be \(crf). It goes from 1 to 51.") }
        try VideoRules.check(bitRate: bitRate)
        try VideoRules.check(bitRate: maximumBitRate)
        try VideoRules.check(size: size)
        try VideoRules.check(frameDuration: minimumFrameDuration)
        try LoudnessCorrection.check(target: loudness)
        if let maximumBytes, maximumBytes < 1 { throw refusal("The maximum size must be above 0.") }
        if let maximumDuration, maximumDuration <= .zero { throw refusal("The maximum duration must be above 0.") }
        if crf != nil, bitRate != nil { throw refusal("A CRF and a bit rate cannot be used together. Choose one.") }
        if size != nil, maximumSize != nil || preset.shorterSideLimit != nil {
            throw refusal("An exact size cannot be used together with a cap on the size. Choose one.")
        }
        if isMuted, loudness != nil { throw refusal("A muted export has no loudness to set. Leave one of them out.") }
        if preset == .passthrough, crf != nil || bitRate != nil {
            throw MediaError(
                .incompatiblePreset,
                "The passthrough preset encodes nothing, so it takes no CRF or bit rate. Choose another preset.")
        }
    }
}
