extension Batch.Recipe {
    private static let version = 1

    /// Reads a recipe. `name` is what to call it in an error.
    /// - Throws: `usage`, naming the place of the first mistake.
    public init(json: String, name: String = "The recipe") throws(MediaError) {
        let documents = try JSONNode.documents(in: json.withoutCodeFence, name: name)
        guard documents.count == 1, case .object(let members) = documents[0].value else {
            throw MediaError(.usage, "\(name) must be one JSON object, like \(Self.standard.text).")
        }
        var top = RecipeSection(members, at: documents[0].place, prefix: "", fileName: name)
        do {
            let version = try top.integer("version", in: 1...1_000_000)
            if let version, version > Self.version {
                throw top.mistake(
                    "version \(version) is for a newer mediatool. Upgrade, or use version \(Self.version).")
            }
            self.init(
                text: json, poster: try top.output(.poster, read: Self.poster),
                placeholder: try top.output(.placeholder, read: Self.placeholder),
                storyboard: try top.output(.storyboard, read: Self.storyboard),
                video: try top.output(.video, read: Self.video))
            try top.checkKeys()
            guard version != nil else {
                throw top.mistake(#"the version is missing. Add "version": \#(Self.version)."#)
            }
            guard !outputs.isEmpty else { throw top.mistake(#"no output is asked for. Add one, like "poster": {}."#) }
        } catch {
            throw MediaError(error)
        }
    }

    private static func poster(_ section: inout RecipeSection) throws -> Poster {
        var poster = Poster(position: try section.position("at"), maximumSize: try section.box)
        poster.format = try section.format ?? poster.format
        poster.quality = try section.quality ?? poster.quality
        return poster
    }

    private static func placeholder(_ section: inout RecipeSection) throws -> Blur {
        var (blur, generator) = (Blur(), PlaceholderGenerator())
        blur.position = try section.position("at") ?? blur.position
        generator.maximumSize = try section.box ?? generator.maximumSize
        generator.radius = try section.integer("radius", in: 0...100_000)
        generator.passes = try section.integer("passes", in: BoxBlur.allowedPasses) ?? generator.passes
        generator.blurHashComponents =
            try section.value("components", expected: "two numbers from 1 to 9, like 4x3") { text in
                PixelSize(box: text).flatMap { try? BlurHash.Components(across: $0.width, down: $0.height) }
            } ?? generator.blurHashComponents
        blur.generator = generator
        blur.format = try section.format ?? blur.format
        blur.quality = try section.quality ?? blur.quality
        return blur
    }

    private static func storyboard(_ section: inout RecipeSection) throws -> StoryboardWriter.Settings {
        var settings = StoryboardWriter.Settings()
        settings.interval = try section.value("every", expected: "a length of time, like 2, 500ms or 1m") {
            MediaTime($0)
        }
        settings.maximumSize = try section.box ?? settings.maximumSize
        _ = try section.value("grid", expected: "columns and rows from 1 to 1000, like 10x10") {
            settings.setGrid($0) ? true : nil
        }
        settings.format = try section.format ?? settings.format
        settings.quality = try section.quality ?? settings.quality
        settings.tolerance =
            try section.value("tolerance", expected: "a length of time like 0.5, or 'any'", choices: ["any"]) {
                $0.lowercased() == "any" ? .positiveInfinity : MediaTime($0)
            } ?? settings.tolerance
        settings.includesBIF = try section.flag("bif") ?? false
        settings.baseURL = try section.value("baseURL", expected: "the address of the output folder") { $0 }
        try section.locating(settings.check)
        return settings
    }

    private static func video(_ section: inout RecipeSection) throws -> ExportSettings {
        let (presets, speeds) = (ExportPreset.allCases.map(\.rawValue), EncoderSpeed.allCases.map(\.rawValue))
        var settings = ExportSettings(preset: try section.choice("preset", of: presets, ExportPreset.init) ?? .auto)
        (settings.start, settings.end) = (try section.position("start"), try section.position("end"))
        settings.usesSmartCut = try section.flag("smartCut") ?? false
        settings.maximumBytes = try section.quantity("maxBytes")
        settings.isMuted = try section.flag("mute") ?? false
        settings.keepsMetadata = try section.flag("keepMetadata") ?? false
        settings.speed = try section.choice("speed", of: speeds, EncoderSpeed.init) ?? settings.speed
        (settings.crf, settings.bitRate) = (try section.integer("crf", in: 1...51), try section.quantity("bitrate"))
        try section.locating(settings.validate)
        return settings
    }
}
