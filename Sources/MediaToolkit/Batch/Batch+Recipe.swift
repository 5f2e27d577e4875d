import FFmpegCore
public import FoundationEssentials
import MediaReading
import SystemSupport

extension Batch {
    /// A kind of file that a batch makes for each input. The raw value is its key in a recipe and in the manifest.
    @nonexhaustive public enum Output: String, Sendable, Codable, CaseIterable {
        /// One sharp, well-lit frame.
        case poster
        /// The blurred first frame, with its hashes.
        case placeholder
        /// Sprite sheets and WebVTT for a seek bar.
        case storyboard
        /// An MP4 that plays everywhere.
        case video

        /// Raise an output's number with any change that makes its files differ; batches then redo it.
        var logicVersion: Int {
            switch self {
            case .poster: 1
            case .placeholder: 1
            case .storyboard: 1
            case .video: 2
            }
        }
    }

    /// Which outputs a batch makes, and their options. It is built in code, or read from JSON:
    ///
    /// ```json
    /// {"version": 1, "poster": {"maxSize": "640x360"}, "video": {"preset": "720p"}}
    /// ```
    public struct Recipe: Sendable {
        /// The options of a poster.
        public struct Poster: Sendable, Codable {
            /// The frame to take. The default, nil, picks the best of a few.
            public var position: TimePosition?
            /// A box to shrink it into. By default it has its full size.
            public var maximumSize: PixelSize?
            /// The default is JPEG.
            public var format = ImageFormat.jpeg
            /// The quality of JPEG and WebP, from 1 to 100. The default is 85.
            public var quality = ImageFormat.defaultQuality

            /// The default options.
            public init() {}
        }

        /// The options of a placeholder.
        public struct Blur: Sendable, Codable {
            /// The frame to take. The default is the first.
            public var position = TimePosition.time(.zero)
            /// The size, the blur and the hashes.
            public var generator = PlaceholderGenerator()
            /// The default is JPEG.
            public var format = ImageFormat.jpeg
            /// The quality of JPEG and WebP, from 1 to 100. The default is 95.
            public var quality = Placeholder.defaultQuality

            /// The default options.
            public init() {}
        }

        /// The poster; nil for none.
        public var poster: Poster?
        /// The placeholder; nil for none.
        public var placeholder: Blur?
        /// The storyboard; nil for none.
        public var storyboard: StoryboardWriter.Settings?
        /// The MP4; nil for none.
        public var video: ExportSettings?

        /// A recipe that asks for nothing yet.
        public init() {}

        /// A poster, a placeholder, a storyboard and an `auto` export, each with its defaults.
        public static var standard: Recipe {
            var recipe = Recipe()
            recipe.poster = Poster()
            recipe.placeholder = Blur()
            recipe.storyboard = StoryboardWriter.Settings()
            recipe.video = ExportSettings()
            return recipe
        }

        /// The outputs that the recipe asks for.
        public var outputs: [Output] { Output.allCases.filter { options(of: $0) != nil } }
    }
}

extension Batch.Recipe {
    /// Reads a recipe file.
    /// - Throws: `usage`, naming the place of the first mistake.
    public init(contentsOf url: URL) throws(MediaError) {
        let path = try FilePath(local: url)
        let text = try String(textFile: path.contents(limit: 1 << 20), name: path.description)
        try self.init(json: text, name: path.description)
    }

    /// Refuses what is wrong whatever the inputs.
    func validate() throws(MediaError) {
        guard !outputs.isEmpty else { throw MediaError(.usage, "The recipe asks for no output. Set at least one.") }
        try placeholder?.generator.checkSettings()
        try storyboard?.check()
        try video?.validate()
    }

    /// Differs whenever any output could.
    var digest: String { SHA256.hexDigest(of: outputs.map { key(of: $0, content: "") }) }

    /// Names one output of one content. It goes by what the options mean, not by how they were spelled.
    func key(of output: Batch.Output, content: String) -> String {
        let options = JSON.array((options(of: output) ?? []).map { $0?.json ?? .null })
        return SHA256.hexDigest(of: [content, output.rawValue, "\(output.logicVersion)", options.line])
    }

    private func options(of output: Batch.Output) -> [(any JSONConvertible)?]? {
        switch output {
        case .poster:
            return poster.map { [$0.position?.exactText, $0.maximumSize?.description, $0.format.rawValue, $0.quality] }
        case .placeholder:
            guard let blur = placeholder else { return nil }
            let (generator, components) = (blur.generator, blur.generator.blurHashComponents)
            return [
                blur.position.exactText, generator.maximumSize?.description, generator.radius, generator.passes,
                components.across, components.down, blur.format.rawValue, blur.quality,
            ]
        case .storyboard:
            guard let board = storyboard else { return nil }
            return [
                board.interval?.exactText, board.maximumSize.description, board.columns, board.rows,
                board.format.rawValue, board.quality, board.tolerance.exactText, board.includesBIF, board.baseURL,
            ]
        case .video:
            return video.map { [$0.keyText] }
        }
    }
}
