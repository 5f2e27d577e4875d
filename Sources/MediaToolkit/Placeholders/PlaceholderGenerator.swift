import FFmpegCore
import MediaReading
import SystemSupport

/// Makes the blurred picture and the hashes that stand in for a video or a still while it loads.
///
/// ```swift
/// let placeholder = try await PlaceholderGenerator().placeholder(for: asset)
/// try placeholder.write(to: folder.appending(path: "placeholder.jpg"))
/// print(placeholder.blurHash, placeholder.averageColor)
/// ```
public struct PlaceholderGenerator: Sendable, Codable {
    /// A box that the picture is shrunk to fit before it is blurred. The default is 160x160; nil keeps the full size.
    public var maximumSize: PixelSize? = PixelSize(width: 160, height: 160)
    /// The blur's radius in pixels of the result. The default, nil, is a 27th of the longer side, and at least 1.
    public var radius: Int?
    /// How many box blurs are applied. The default is 3.
    public var passes = 3
    /// The detail of the BlurHash. The default is 4x3.
    public var blurHashComponents = BlurHash.Components.standard

    /// Creates a generator whose pictures look heavily blurred at any size.
    public init() {}

    /// The placeholder for a still, or for the frame of a video that is on screen at `time`.
    /// The default is the first frame, so that the placeholder matches what starts playing.
    public func placeholder(for asset: MediaAsset, at time: MediaTime = .zero) async throws(MediaError) -> Placeholder {
        try await placeholder(for: asset, position: .time(time))
    }

    /// The placeholder for an image in memory.
    public func placeholder(for image: RasterImage) async throws(MediaError) -> Placeholder {
        try await runBlocking { _ in try placeholder(sourceSize: image.size, render: image.resized(to:)) }
    }

    package func placeholder(for asset: MediaAsset, position: TimePosition) async throws(MediaError) -> Placeholder {
        try checkSettings()
        return try await runBlocking { interrupt in
            let file = try asset.file(interrupt)
            return try placeholder(for: file, at: file.time(at: position, interrupt: interrupt), interrupt: interrupt)
        }
    }

    /// Blocks.
    func placeholder(for file: MediaFile, at time: MediaTime, interrupt: Interrupt) throws -> Placeholder {
        let job = try FrameJob(
            file: file, times: [time], options: DecodeOptions(), outputBytes: 0, interrupt: interrupt
        ) { frame, _ in
            var placeholder = try placeholder(for: frame)
            placeholder.sourceFile = file.source.identity
            placeholder.warnings = file.warnings(isDamaged: frame.decoded.isDamaged)
            return placeholder
        }
        var result: Placeholder?
        try job.deliverAll { result = try $0.outcome.get() }
        guard let result else { throw MediaError.cancelled }
        return result
    }

    /// The placeholder for a frame that is decoded already. Blocks.
    package func placeholder(for frame: ShownFrame) throws -> Placeholder {
        var placeholder = try placeholder(sourceSize: frame.size, render: frame.image(size:))
        placeholder.actualTime = frame.time
        return placeholder
    }

    /// Throws `usage` for settings that no input could satisfy.
    package func checkSettings() throws(MediaError) {
        _ = try BoxBlur(radius: radius ?? 0, passes: passes)
        if let maximumSize, min(maximumSize.width, maximumSize.height) < 0 {
            throw MediaError(
                .usage, "A placeholder cannot fit in \(maximumSize). Use sides of 1 or more, or 0 for no limit.")
        }
    }

    private func placeholder(sourceSize: PixelSize, render: (PixelSize) throws -> RasterImage) throws -> Placeholder {
        try checkSettings()
        var image = try render(sourceSize.fitting(maximumSize))
        try BoxBlur(radius: radius ?? Self.heavyRadius(for: image.size), passes: passes).apply(to: &image)
        // Rendered apart from the picture, so that the hashes do not depend on its size.
        let sample = try render(sourceSize.fitting(PixelSize(width: 100, height: 100)))
        return Placeholder(
            image: image, sourceSize: sourceSize, blurHash: BlurHash(image: sample, components: blurHashComponents),
            thumbHash: ThumbHash(image: sample), averageColor: sample.averageColor, dataURI: try sample.tinyDataURI())
    }

    private static func heavyRadius(for size: PixelSize) -> Int { max(1, (max(size.width, size.height) + 13) / 27) }
}
