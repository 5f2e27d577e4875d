import MediaToolkit
import SystemSupport

// Options that mean the same in several commands.
extension Option {
    static let json = Option("json", help: "Print the result, or the error, as one JSON document.")
    static let quiet = Option("quiet", short: "q", help: "Print only errors, and JSON if asked for.")
    static let verbose = Option("verbose", short: "v", help: "Show FFmpeg's own log.")
    static let timeout = Option("timeout", value: "D", help: "Give up after this long (default: never).")
    static let help = Option("help", short: "h", help: "Show this help.")
    static let version = Option("version", help: "Show the versions of mediatool and FFmpeg.")
    static let general = [json, quiet, verbose, timeout, help, version]

    static let maxSize = Option(
        "max-size", value: "WxH", help: "Shrink to fit this box; also Wx, xH or N. Never enlarges.")
    static let imageFormat = Option(
        "format", value: "F", choices: ImageFormat.allCases.map(\.rawValue), help: "jpg (default), png or webp.")
    static let quality = Option(
        "quality", value: "N", help: "JPEG and WebP quality, 1 to 100 (default: \(ImageFormat.defaultQuality)).")
    static let tolerance = Option(
        "tolerance", value: "D", choices: ["any"],
        help: "Take a cheaper frame up to this far away; 'any' takes keyframes (default: 0).")
    static let size = Option("size", value: "WxH", help: "Make the picture exactly this size.")
    static let aspect = Option(
        "aspect", value: "A", choices: AspectMode.allCases.map(\.rawValue), help: AspectMode.help)
    static let keyframeInterval = Option(
        "keyframe-interval", value: "D", help: "The time from one keyframe to the next (default: 2s).")
    static let dryRun = Option("dry-run", help: "Print the plan, and write nothing.")
    static let threads = Option("threads", value: "N", help: "Threads to work on (default: the cores available).")

    static let bitRate = Option(
        "bitrate", value: "N", help: "The video's bits a second, such as 2M, in place of constant quality.")

    static func output(_ valueName: String, help: String) -> Option {
        Option("output", short: "o", value: valueName, help: help)
    }
}

extension Invocation {
    var imageFormat: ImageFormat? { get throws { try value(.imageFormat, .imageFormat) } }
    var quality: Int { get throws { try value(.quality, .integer(in: 1...100)) ?? ImageFormat.defaultQuality } }
    var threads: Int? { get throws { try value(.threads, .integer(in: 1...1024)) } }

    /// Where an MP4 is to go.
    func moviePath(_ option: Option) throws -> Word {
        let path = try requiredPath(option)
        if path.text == "-" { throw usageError("A fast-start MP4 cannot be written to standard output. Name a file.") }
        try path.checkNameHoldsMP4()
        return path
    }

    /// Where a folder of outputs is to go.
    func folderPath(_ option: Option) throws -> Word {
        let path = try requiredPath(option)
        try path.checkNameHoldsFolder()
        return path
    }

    /// Refuses `--aspect` with no `--size` for it to meet, and a size that is both set and capped.
    func checkSizeOptions() throws {
        try allowOnlyOne(of: [.size, .maxSize])
        if has(.aspect), !has(.size) { throw usageError("--aspect says how to meet a size, so it needs --size.") }
    }
}
