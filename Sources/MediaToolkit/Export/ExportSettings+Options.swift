import FFmpegCore
import SystemSupport

extension ExportSettings {
    package static let options =
        [presetOption] + trimOptions + shapeOptions + capOptions + encodingOptions + sourceOptions

    package static let presetOption = Setting<Self>(
        "preset", "P", .choice,
        help: "auto (default), passthrough, highest, 360p, 480p, 540p, 720p, 1080p, 2160p or hevc."
    ) { $0.preset = $1 }

    private static let trimOptions: [Setting<Self>] = [
        Setting("start", "T", .position, help: "Begin with the frame on screen at this time.") { $0.start = $1 },
        Setting("end", "T", .position, help: "End just before this time.") { $0.end = $1 },
        Setting("smart-cut", help: "Trim H.264 by encoding only the ends and copying the rest.") {
            $0.usesSmartCut = $1
        },
    ]

    private static let shapeOptions: [Setting<Self>] = [
        Setting("size", "WxH", .size, help: "Make the picture exactly this size.") { $0.size = $1 },
        Setting("aspect", "A", .choice, help: AspectMode.help) { $0.aspect = $1 },
    ]

    private static let capOptions: [Setting<Self>] = [
        Setting("max-size", "WxH", .box, help: "Shrink to fit this box; also Wx, xH or N. What fits is still copied.") {
            $0.maximumSize = $1
        },
        Setting("max-fps", "N", .frameRate, help: "Drop frames down to this rate.") { $0.minimumFrameDuration = $1 },
        Setting("max-duration", "D", .span, help: "Cut off what lasts longer.") { $0.maximumDuration = $1 },
    ]

    /// Those that `mediatool compose` has too.
    package static let encodingOptions: [Setting<Self>] = [
        Setting("max-bitrate", "N", .quantity, help: "Keep the video under so many bits a second, over any 4 s.") {
            $0.maximumBitRate = $1
        },
        Setting("max-bytes", "SIZE", .quantity, help: "Never exceed this size, such as 8M.") { $0.maximumBytes = $1 },
        Setting("speed", "S", .choice, help: EncoderSpeed.help) { $0.speed = $1 },
        Setting("crf", "N", .integer(in: 1...51), help: "Constant quality, 1 (best) to 51 (default: 23).") {
            $0.crf = $1
        },
        Setting("bitrate", "N", .quantity, help: "The video's bits a second, such as 2M, in place of constant quality.")
        { $0.bitRate = $1 },
        Setting("mute", help: "Leave the sound out.") { $0.isMuted = $1 },
        Setting("loudness", "LUFS", .loudness, help: "Bring the sound to this level, such as -14.") {
            $0.loudness = $1
        },
    ]

    private static let sourceOptions: [Setting<Self>] = [
        Setting("audio-track", "N|LANGUAGE", .audioTrack, help: AudioTrackChoice.help) { $0.audioTrack = $1 },
        Setting("keep-metadata", help: "Keep location, device and other tags.") { $0.keepsMetadata = $1 },
    ]
}

extension AspectMode {
    package static let help = "How another shape meets the size: fit (default; bars), fill (crop) or blur."
}

extension EncoderSpeed {
    static let help = "The encoder's preset, ultrafast to veryslow (default: veryfast)."
}

extension AudioTrackChoice {
    static let help = "The sound, as 'info' numbers it or by language (default: the file's default)."
}
