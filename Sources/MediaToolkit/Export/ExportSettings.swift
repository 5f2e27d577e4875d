/// The kind of MP4 to make.
@nonexhaustive public enum ExportPreset: String, Sendable, Codable, CaseIterable {
    /// Copies each track that already plays everywhere, and encodes the rest to H.264 and AAC.
    case auto
    /// Copies the tracks whatever their codec, and fails rather than encode.
    case passthrough
    /// H.264 at the source's size and CRF 18.
    case highest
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
public struct ExportSettings: Hashable, Sendable {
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
        ]
        return members.compactMap { name, value in value.map { "\(name)=\($0)" } }.joined(separator: ",")
    }

    /// Refuses what is wrong whatever the source.
    package func validate() throws(MediaError) {
        if let crf, !(1...51).contains(crf) {
            throw MediaError(.usage, "The CRF cannot be \(crf). It goes from 1 to 51.")
        }
        if let bitRate, bitRate < 1000 {
            throw MediaError(.usage, "A bit rate of \(bitRate) b/s is too low. Write it like 2M or 800k.")
        }
        if let maximumBytes, maximumBytes < 1 { throw MediaError(.usage, "The maximum size must be above 0.") }
        if crf != nil, bitRate != nil {
            throw MediaError(.usage, "A CRF and a bit rate cannot be used together. Choose one.")
        }
        if preset == .passthrough, crf != nil || bitRate != nil {
            throw MediaError(
                .incompatiblePreset,
                "The passthrough preset encodes nothing, so it takes no CRF or bit rate. Choose another preset.")
        }
    }
}
