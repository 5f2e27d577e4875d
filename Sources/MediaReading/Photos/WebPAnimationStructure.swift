import FFmpegCore
import MediaPrimitives

/// Lists the frames of an animated WebP.
enum WebPAnimationStructure {
    private static let animationFlag: Int64 = 0x02
    private static let alphaFlag: Int64 = 0x10
    private static let chunkHeaderSize: Int64 = 8
    private static let largestProfile: Int64 = 16 << 20
    private static let chunkLimit = 1 << 20
    /// Browsers show a frame that claims to be this short, or shorter, for a tenth of a second.
    private static let untimedMilliseconds: Int64 = 10

    /// Nil for any other RIFF file.
    static func picture(in file: StructureReader) throws -> OwnPicture? {
        let head = try file.fields(at: 0, count: 30)
        let flags = head.number(at: 20, size: 1)
        guard head.text(at: 12) == "VP8X", flags & animationFlag != 0 else { return nil }
        let size = PixelSize(
            width: Int(head.littleEndianNumber(at: 24, size: 3)) + 1,
            height: Int(head.littleEndianNumber(at: 27, size: 3)) + 1)
        let end = chunkHeaderSize + head.littleEndianNumber(at: 4, size: 4)

        var frames: [ListedTrack.Entry] = []
        var profile: [UInt8]?
        var offset: Int64 = 12
        for _ in 0..<chunkLimit where offset < end {
            let chunk = try file.fields(at: offset, count: 24)
            let length = chunk.littleEndianNumber(at: 4, size: 4)
            let content = offset + chunkHeaderSize..<offset + chunkHeaderSize + length
            let isNamed = chunk.bytes.prefix(4).allSatisfy { (0x20..<0x7F).contains($0) }
            guard isNamed, content.upperBound <= file.length else { break }
            if chunk.text(at: 0) == "ANMF" {
                let stated = chunk.littleEndianNumber(at: 20, size: 3)
                frames.append(
                    ListedTrack.Entry(bytes: content, milliseconds: stated > untimedMilliseconds ? stated : 100))
            } else if chunk.text(at: 0) == "ICCP", length <= largestProfile {
                profile = try file.fields(at: content.lowerBound, count: content.count).bytes
            }
            offset = content.upperBound + length % 2
        }
        guard !frames.isEmpty else { throw FieldReader.Malformed() }
        let codec = try CodecParameters(
            video: "webp", size: size, pixelFormat: flags & alphaFlag == 0 ? .paddedRGB : .rgba)
        return OwnPicture(
            track: ListedTrack(format: .animatedWebP, codec: codec, entries: frames),
            coding: WebPAnimationCoding(profile: profile), isTruncated: offset < end)
    }
}
