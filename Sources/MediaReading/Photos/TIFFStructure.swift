import FFmpegCore
import MediaPrimitives

/// Describes the first page of a TIFF file.
enum TIFFStructure {
    private enum ColorModel {
        static let lastGrey = 1
        static let palette = 3
        static let inks = 5
        static let yCbCr = 6
    }

    private static let jpegCompressions = [6, 7]
    private static let premultipliedAlpha = 1
    private static let unsignedSamples = 1

    static func picture(in file: StructureReader) throws -> OwnPicture {
        let page = try TagDirectory(in: file, header: 0)
        if let kind = try unsupportedKind(of: page, in: file) { throw OwnPicture.Unsupported(kind: kind) }
        let size = try PixelSize(width: page.number(.width) ?? 0, height: page.number(.height) ?? 0)
        let offsets = try page.numbers(.stripOffsets)
        guard size.area > 0, !offsets.isEmpty else { throw FieldReader.Malformed() }
        let end = try zip(offsets, page.numbers(.stripLengths)).map(+).max() ?? 0
        let profile = try page.bytes(.profile)
        let lacksProfile = page.has(.profile) && profile == nil

        let codec = try CodecParameters(video: "tiff", size: size, pixelFormat: pixelFormat(of: page), color: .jpeg)
        return OwnPicture(
            track: ListedTrack(still: .tiff, codec: codec, bytes: 0..<file.length),
            coding: try TIFFCoding(profile: profile, samples: samples(of: page)), orientation: try page.orientation,
            isTruncated: end > file.length || lacksProfile)
    }

    private static func unsupportedKind(of page: TagDirectory, in file: StructureReader) throws -> String? {
        // Raw files are TIFF too, and their first page is a small preview.
        let isPreview = try page.has(.subdirectories) && (page.number(.subfileKind) ?? 0) & 1 != 0
        let isCanonRaw = try file.fields(at: 8, count: 3).text(at: 0) == "CR\u{2}"
        if isPreview || isCanonRaw || page.has(.dngVersion) { return "a camera's raw file" }
        if page.has(.tileWidth) { return "a tiled TIFF" }
        if try jpegCompressions.contains(page.number(.compression) ?? 0) { return "a TIFF with JPEG compression" }
        if try (page.number(.colorModel) ?? 0) > ColorModel.yCbCr { return "a TIFF in Lab or sensor colours" }
        if let samples = try page.number(.sampleFormat), samples != unsignedSamples {
            return "a TIFF with signed or floating-point samples"
        }
        return nil
    }

    private static func samples(of page: TagDirectory) throws -> TIFFCoding.Samples {
        if try page.number(.colorModel) == ColorModel.inks, try page.number(.samplesPerPixel) == 4,
            let offset = page.lowestByte(of: .colorModel)
        {
            return .inks(modelOffset: Int(offset))
        }
        return try page.number(.extraSamples) == premultipliedAlpha ? .premultiplied : .plain
    }

    private static func pixelFormat(of page: TagDirectory) throws -> PixelFormat? {
        let model = try page.number(.colorModel) ?? 0
        if model == ColorModel.palette { return PixelFormat(name: "pal8") }
        let isGrey = model <= ColorModel.lastGrey
        let colorCount = isGrey ? 1 : model == ColorModel.inks ? 4 : 3
        let hasAlpha = try (page.number(.samplesPerPixel) ?? 1) > colorCount
        let isDeep = try (page.number(.bitsPerSample) ?? 1) > 8
        let names = isGrey ? ["gray", "gray16le", "ya8", "ya16le"] : ["rgb24", "rgb48le", "rgba", "rgba64le"]
        return PixelFormat(name: names[(hasAlpha ? 2 : 0) + (isDeep ? 1 : 0)])
    }
}
