import FoundationEssentials

/// A picture's coarsest detail, alpha and rough shape as at most 25 bytes, in the ThumbHash format.
public struct ThumbHash: Hashable, Sendable, CustomStringConvertible {
    /// The hash as it is stored.
    public let bytes: [UInt8]

    /// The hash in base64.
    public var description: String { Data(bytes).base64EncodedString() }

    /// The picture's width over its height, roughly.
    public var aspectRatio: Double {
        let detail = ThumbHashHeader(bytes).detail
        return Double(detail.width) / Double(detail.height)
    }

    /// Hashes an image, shrunk to 100 pixels if it is larger.
    public init(image: RasterImage) {
        let sample = image.averaged(toFit: CosineBasis.sampleBox)
        var header = ThumbHashHeader(size: sample.size, hasAlpha: !sample.isOpaque)
        var nibbles: [UInt8] = []
        for (index, (waves, channel)) in zip(header.waves, Self.channels(of: sample)).enumerated() {
            let amplitudes = CosineBasis(size: sample.size, waves: waves, phase: 0.5).amplitudes(of: channel)
            let scale = amplitudes.dropFirst().map(abs).max() ?? 0
            header.means[index] = amplitudes[0]
            header.scales[index] = scale
            nibbles += amplitudes.dropFirst().map { scale > 0 ? UInt8(nearest: 7.5 + 7.5 * $0 / scale) : 0 }
        }
        nibbles.append(0)
        bytes = header.bytes + stride(from: 1, to: nibbles.count, by: 2).map { nibbles[$0 - 1] | nibbles[$0] << 4 }
    }

    /// Wraps a stored hash.
    /// - Throws: `usage` if the bytes are not a ThumbHash.
    public init(bytes: [UInt8]) throws(MediaError) {
        let header = ThumbHashHeader(bytes)
        guard header.isValid, bytes.count == header.hashLength else {
            throw MediaError(
                .usage, "These \(bytes.count) bytes are not a ThumbHash: they do not match their header. Copy it whole."
            )
        }
        self.bytes = bytes
    }

    /// Reads a hash in base64, with or without padding, in the standard or the URL-safe alphabet.
    /// - Throws: `usage` if the text is not a ThumbHash.
    public init(_ text: String) throws(MediaError) {
        var standard = String(text.map { $0 == "-" ? "+" : $0 == "_" ? "/" : $0 })
        while standard.utf8.count % 4 != 0 { standard += "=" }
        guard let data = Data(base64Encoded: standard) else {
            throw MediaError(
                .usage, "'\(text.prefix(200).printable)' is not a ThumbHash: it is not base64. Copy it whole.")
        }
        try self.init(bytes: Array(data))
    }

    /// Draws the hash; by default in its own rough shape, 32 pixels along the longer side.
    /// - Throws: `usage` unless both sides are from 1 to 4096.
    public func image(size: PixelSize? = nil) throws(MediaError) -> RasterImage {
        let header = ThumbHashHeader(bytes)
        let size = size ?? header.detail.filling(PixelSize(width: 32, height: 32))
        try CosineBasis.checkDecodedSize(size)

        var nibbles = bytes.dropFirst(header.bytes.count).flatMap { [$0 & 15, $0 >> 4] }[...]
        let channels = header.waves.enumerated().map { index, waves in
            // The format's decoders boost colour, to make up for what four bits lose.
            let scale = 2 * header.scales[index] * (index == 1 || index == 2 ? 1.25 : 1)
            let details = nibbles.prefix(waves.count - 1).map { (Double($0) / 7.5 - 1) * scale }
            nibbles = nibbles.dropFirst(details.count)
            return (
                basis: CosineBasis(size: size, waves: waves, phase: 0.5), amplitudes: [header.means[index]] + details
            )
        }
        return RasterImage(size: size) { bytes in
            for y in 0..<size.height {
                let rows = channels.map { $0.basis.row(y, amplitudes: $0.amplitudes) }
                for x in 0..<size.width {
                    let lightness = rows[0][x]
                    let yellowness = rows[1][x]
                    let redness = rows[2][x]
                    let at = (y * size.width + x) * 4
                    bytes[at] = UInt8(nearest: 255 * (lightness + yellowness / 3 + redness / 2))
                    bytes[at + 1] = UInt8(nearest: 255 * (lightness + yellowness / 3 - redness / 2))
                    bytes[at + 2] = UInt8(nearest: 255 * (lightness - yellowness * 2 / 3))
                    bytes[at + 3] = header.hasAlpha ? UInt8(nearest: 255 * rows[3][x]) : 255
                }
            }
        }
    }

    /// Lightness, yellow against blue, red against green, and alpha, of the picture over its own mean colour.
    private static func channels(of image: RasterImage) -> [[Double]] {
        let fractions = (0...255).map { Double($0) / 255 }
        let alpha = image.channel(3, through: fractions)
        let coverage = alpha.reduce(0, +)
        let colours = (0..<3).map { index -> [Double] in
            let weighted = zip(image.channel(index, through: fractions), alpha).map { $0 * $1 }
            let mean = coverage > 0 ? weighted.reduce(0, +) / coverage : 0
            return zip(weighted, alpha).map { $0 + mean * (1 - $1) }
        }
        let red = colours[0]
        let green = colours[1]
        let blue = colours[2]
        let lightness: [Double] = red.indices.map { (red[$0] + green[$0] + blue[$0]) / 3 }
        let yellowness: [Double] = red.indices.map { (red[$0] + green[$0]) / 2 - blue[$0] }
        return [lightness, yellowness, zip(red, green).map { $0 - $1 }, alpha]
    }
}
