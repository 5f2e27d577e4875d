import FFmpegCore
public import FoundationEssentials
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

    /// Which outputs a batch makes, and their options. It is written as JSON:
    ///
    /// ```json
    /// {"version": 1, "poster": {"maxSize": "640x360"}, "video": {"preset": "720p"}}
    /// ```
    public struct Recipe: Sendable {
        struct Poster: Sendable {
            /// Nil picks the best of a few frames.
            var position: TimePosition?
            var maximumSize: PixelSize?
            var format = ImageFormat.jpeg
            var quality = ImageFormat.defaultQuality
        }

        struct Blur: Sendable {
            var position = TimePosition.time(.zero)
            var generator = PlaceholderGenerator()
            var format = ImageFormat.jpeg
            var quality = Placeholder.defaultQuality
        }

        /// What the recipe was read from, for workers to read again.
        let text: String
        var poster: Poster?
        var placeholder: Blur?
        var storyboard: StoryboardWriter.Settings?
        var video: ExportSettings?

        /// A poster, a placeholder, a storyboard and an `auto` export, each with its defaults.
        public static let standard = Recipe(
            text: #"{"version": 1, "poster": {}, "placeholder": {}, "storyboard": {}, "video": {}}"#, poster: Poster(),
            placeholder: Blur(), storyboard: StoryboardWriter.Settings(), video: ExportSettings())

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
