extension Batch.Recipe {
    private static let version = 1
    private static let example = #"{"version": 1, "poster": {}, "placeholder": {}, "storyboard": {}, "video": {}}"#
    private static let synonyms = [
        "export": "video", "transcode": "video", "blur": "placeholder", "thumbs": "poster", "thumbnail": "poster",
        "sprites": "storyboard", "size": "maxSize", "width": "maxSize", "height": "maxSize", "interval": "every",
        "time": "at", "columns": "grid", "rows": "grid", "stream": "hls", "ladder": "hls", "animate": "animation",
        "hover": "animation", "sound": "audio", "peaks": "waveform",
    ]

    /// Reads a recipe. `name` is what to call it in an error.
    /// - Throws: `usage`, naming the place of the first mistake.
    public init(json: String, name: String = "The recipe") throws(MediaError) {
        var top = try JSONSection(file: json, name: name, example: Self.example, synonyms: Self.synonyms)
        self.init()
        do {
            try top.readVersion(upTo: Self.version)
            poster = try top.options("poster", Poster.options, over: Poster())
            placeholder = try top.options("placeholder", Blur.options, over: Blur())
            storyboard = try top.options("storyboard", StoryboardWriter.Settings.options, over: .init()) {
                try $0.check()
            }
            video = try top.options("video", ExportSettings.options, over: ExportSettings()) { try $0.validate() }
            hls = try top.options("hls", HLSPackager.Settings.options, over: .init()) { try $0.check() }
            animation = try top.options("animation", Animation.options, over: Animation()) {
                try $0.settings.check(for: $0.format)
            }
            audio = try top.options("audio", AudioExporter.Settings.soundOptions, over: .init()) { try $0.check() }
            waveform = try top.options("waveform", Peaks.options, over: Peaks(), shorthand: Peaks.options[0])
            soundDefaults = soundDefaults.filter { !top.isFalse($0.rawValue) }
            try top.checkKeys()
            guard !outputs.isEmpty else { throw top.mistake(#"no output is asked for. Add one, like "poster": {}."#) }
        } catch {
            throw MediaError(error)
        }
    }
}

extension Batch.Recipe.Poster {
    fileprivate static let options: [Setting<Self>] = [
        Setting("at", "T", .position, help: "") { $0.position = $1 },
        Setting("max-size", "WxH", .box, help: "") { $0.maximumSize = $1 },
        Setting("format", "F", .imageFormat, help: "") { $0.format = $1 },
        Setting("quality", "N", .quality, help: "") { $0.quality = $1 },
    ]
}

extension Batch.Recipe.Animation {
    fileprivate static let options: [Setting<Self>] =
        AnimationExporter.Settings.options.map { $0.within(\Self.settings) }
        + [Setting("format", "F", .choice, help: "") { $0.format = $1 }]
}

extension Batch.Recipe.Peaks {
    fileprivate static let options: [Setting<Self>] = [
        Setting("count", "N", .integer(in: AudioExporter.Settings.waveformCounts), help: "") { $0.count = $1 }
    ]
}

extension Batch.Recipe.Blur {
    /// Those that `mediatool blur` has too.
    package static let sharedOptions: [Setting<Self>] = [
        Setting("at", "T", .position, help: "The frame on screen at this time (default: the first).") {
            $0.position = $1
        },
        Setting("max-size", "WxH", .box, help: "Shrink to fit this box first; also Wx, xH or N (default: 160).") {
            $0.generator.maximumSize = $1
        },
        Setting(
            "radius", "R", .integer(in: 0...Int.max),
            help: "In pixels of the result (default: a 27th of its longer side)."
        ) { $0.generator.radius = $1 },
        Setting("passes", "N", .integer(in: BoxBlur.allowedPasses), help: "How many box blurs to apply (default: 3).") {
            $0.generator.passes = $1
        },
        Setting("components", "XxY", .components, help: "The BlurHash's detail, 1x1 to 9x9 (default: 4x3).") {
            $0.generator.blurHashComponents = $1
        },
        Setting(
            "quality", "N", .quality, help: "JPEG and WebP quality, 1 to 100 (default: \(Placeholder.defaultQuality))."
        ) { $0.quality = $1 },
    ]

    fileprivate static let options = sharedOptions + [Setting("format", "F", .imageFormat, help: "") { $0.format = $1 }]
}
