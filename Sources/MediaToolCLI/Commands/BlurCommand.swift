import MediaToolkit
import SystemSupport

private let output = Option.output("FILE", help: "Write the picture to this .jpg, .png or .webp file.")
private let at = Option("at", value: "T", help: "The frame on screen at this time (default: the first).")
private let maxSize = Option(
    "max-size", value: "WxH", help: "Shrink to fit this box first; also Wx, xH or N (default: 160).")
private let radius = Option("radius", value: "R", help: "In pixels of the result (default: a 27th of its longer side).")
private let passes = Option("passes", value: "N", help: "How many box blurs to apply (default: 3).")
private let components = Option("components", value: "XxY", help: "The BlurHash's detail, 1x1 to 9x9 (default: 4x3).")
private let quality = Option(
    "quality", value: "N", help: "JPEG and WebP quality, 1 to 100 (default: \(Placeholder.defaultQuality)).")
private let decode = Option("decode", value: "HASH", help: "Draw a BlurHash or a ThumbHash, in place of an INPUT.")
private let size = Option("size", value: "WxH", help: "The size that --decode draws (default: 256 on the longer side).")
private let kind = Option(
    "kind", value: "K", choices: ["blurhash", "thumbhash"],
    help: "What --decode is given (default: told from the hash).")

extension Command {
    static let blur = Command(
        name: "blur", usage: "INPUT [-o FILE]", summary: "Make a blurred placeholder, its hashes and a tiny data URI.",
        operandCount: 0...1,
        options: [output, at, maxSize, radius, passes, components, quality, decode, size, kind] + Option.input,
        examples: [
            "blur clip.mp4 -o placeholder.jpg", "blur photo.jpg --json",
            "blur clip.mp4 --at 50% --max-size 1280 --radius 20 -o backdrop.jpg",
            "blur --decode 'LYGbn-ErIgI:U=VlX+boi8cPjCiv' --size 320x180 -o hash.png",
        ]
    ) { invocation in
        // A bad name is reported before any work is done.
        _ = try invocation.path(output).map { try ImageFormat(of: $0) }
        let quality = try invocation.integer(quality, in: 1...100) ?? Placeholder.defaultQuality
        if let hash = invocation.text(decode) { return try draw(String(hash.trimmed), invocation, quality: quality) }
        return try await makePlaceholder(invocation, quality: quality)
    }
}

private func makePlaceholder(_ invocation: Invocation, quality: Int) async throws -> Reply {
    guard !invocation.operands.isEmpty else { throw invocation.usageError("An INPUT, or --decode HASH, is needed.") }
    if let stray = [size, kind].first(where: invocation.has) {
        throw invocation.usageError("\(stray.flag) goes only with --decode.")
    }
    var generator = PlaceholderGenerator()
    generator.maximumSize = try invocation.box(maxSize) ?? generator.maximumSize
    generator.radius = try invocation.integer(radius, in: 0...Int.max)
    generator.passes = try invocation.integer(passes, in: BoxBlur.allowedPasses) ?? generator.passes
    generator.blurHashComponents =
        try invocation.value(components, expected: "two numbers from 1 to 9, like 4x3") { text in
            PixelSize(box: text).flatMap { try? BlurHash.Components(across: $0.width, down: $0.height) }
        } ?? .standard

    let result = try await generator.placeholder(
        for: invocation.asset(), position: invocation.position(at) ?? .time(.zero))
    let path = invocation.path(output)
    if let path { try result.write(to: path.url, quality: quality) }

    let json: JSON = [
        "path": path?.text, "width": result.image.width, "height": result.image.height,
        "sourceWidth": result.sourceSize.width, "sourceHeight": result.sourceSize.height,
        "actualTime": result.actualTime, "blurHash": result.blurHash.description,
        "thumbHash": result.thumbHash.description, "averageColor": result.averageColor, "dataURI": result.dataURI,
    ]
    let lines = [
        path.map { "Picture    \($0.text.printable) (\(result.image.size))" },
        "Source     \(result.sourceSize) at \(result.actualTime.clockText)",
        "BlurHash   \(result.blurHash)",
        "ThumbHash  \(result.thumbHash)",
        "Colour     \(result.averageColor)",
        "Data URI   \(result.dataURI)",
    ]
    return Reply(json: json, text: lines.compactMap { $0 }.joined(separator: "\n"), warnings: result.warnings)
}

private func draw(_ text: String, _ invocation: Invocation, quality: Int) throws -> Reply {
    guard invocation.operands.isEmpty else { throw invocation.usageError("--decode takes the place of an INPUT.") }
    for option in [at, radius, passes, components] + Option.input { try invocation.allowOnlyOne(of: [decode, option]) }
    try invocation.allowOnlyOne(of: [size, maxSize])
    let path = try invocation.requiredPath(output)
    let exactSize = try invocation.value(size, expected: "a size in pixels, like 320x180") { text in
        PixelSize(box: text).flatMap { $0.area > 0 ? $0 : nil }
    }
    let box = try invocation.box(maxSize) ?? PixelSize(width: 256, height: 256)
    // A hash has no size of its own, so it fills the box.
    func drawnSize(aspectRatio: Double) -> PixelSize {
        exactSize ?? PixelSize(width: Int(aspectRatio * 4096), height: 4096).fitting(box)
    }

    let image: RasterImage
    let name = try invocation.choice(kind) { kind.choices.contains($0) ? $0 : nil } ?? kindOfHash(text, invocation)
    if name == "blurhash" {
        let hash = try BlurHash(text)
        image = try hash.image(
            size: drawnSize(aspectRatio: Double(hash.components.across) / Double(hash.components.down)))
    } else {
        let hash = try ThumbHash(text)
        image = try hash.image(size: drawnSize(aspectRatio: hash.aspectRatio))
    }
    try image.write(to: path.url, quality: quality)
    return Reply(
        json: ["path": path.text, "width": image.width, "height": image.height, "kind": name],
        text: "\(image.size)  \(path.text.printable)")
}

private func kindOfHash(_ text: String, _ invocation: Invocation) throws -> String {
    switch (try? BlurHash(text), try? ThumbHash(text)) {
    case (_?, nil): return "blurhash"
    case (nil, _?): return "thumbhash"
    case (_?, _?):
        throw invocation.usageError(
            "'\(text)' is valid as both kinds of hash. Add --kind blurhash or --kind thumbhash.")
    case (nil, nil):
        throw invocation.usageError(
            "'\(text.prefix(200).printable)' is neither a BlurHash nor a ThumbHash. Copy it whole, in single quotes.")
    }
}
