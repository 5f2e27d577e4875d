import MediaToolkit
import SystemSupport

private let output = Option.output("FILE", help: "The MP4 to write.")
private let settings = [ExportSettings.presetOption] + ExportSettings.encodingOptions

extension Option {
    static let scene = Option(
        "scene", value: "FILE", help: "A JSON file of clips and slots. Any INPUT is a further clip.")
    static let canvasSize = Option(
        "size", value: "WxH", help: "The size of the picture (default: the scene's, else the first clip's).")
    static let fps = Option("fps", value: "N", help: "Frames a second, such as 25 or 30000/1001.")
}

extension Command {
    static let compose = Command(
        name: "compose", usage: "[INPUT...] [--scene FILE] -o FILE",
        summary: "Put a story together from clips, pictures, text and music.",
        operandCount: 0...Int.max,
        options: [output, .scene, .canvasSize, .fps, .aspect] + settings.map(Option.init) + [.dryRun, .threads]
            + Option.input,
        examples: [
            "compose clip.mp4 clip.mp4 -o twice.mp4",
            "compose clip.mp4 photo.jpg --size 360x640 --aspect blur -o story.mp4",
            "compose --scene scene.json --max-bytes 8M -o story.mp4",
        ]
    ) { invocation in
        guard !invocation.operands.isEmpty || invocation.has(.scene) else {
            throw invocation.usageError("An INPUT, or --scene FILE, is needed.")
        }
        if let scene = invocation.path(.scene), let identity = scene.status?.identity,
            invocation.path(output)?.status?.identity == identity
        {
            throw MediaError(.cannotWrite, "The output would replace the scene \(scene). Choose another name.")
        }
        let session = ExportSession(
            composition: try invocation.composition(),
            settings: try invocation.applying(settings, to: ExportSettings()),
            threadCount: try invocation.threads)
        return try await session.run(for: invocation, output: output, label: "Compose")
    }
}

extension Invocation {
    /// The scene, with the inputs as further clips and the flags over its own values.
    func composition() throws -> Composition {
        let options = try assetOptions()
        var composition =
            try path(.scene).map { try Composition(contentsOf: $0.textFile.url, options: options) } ?? Composition()
        composition.size = try value(.canvasSize, .size) ?? composition.size
        composition.frameDuration = try value(.fps, .frameRate) ?? composition.frameDuration
        let aspect = try value(.aspect, ValueKind<AspectMode>.choice)
        if aspect != nil, operands.isEmpty {
            throw usageError("--aspect applies to each INPUT. A scene's clips have an aspect of their own.")
        }
        composition.clips += try operands.map { word in
            let device = word.status == nil ? DeviceDescriptor(id: word.text) : nil
            var clip = Clip(asset: try device.map(MediaAsset.init) ?? MediaAsset(url: word.inputURL, options: options))
            clip.aspect = aspect ?? clip.aspect
            return clip
        }
        return composition
    }
}
