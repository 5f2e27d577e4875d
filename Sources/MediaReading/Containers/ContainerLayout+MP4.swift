import FFmpegCore
import MediaPrimitives

extension ContainerLayout {
    mutating func readMP4(_ file: StructureReader, limits: MediaLimits) throws {
        // Each fragment of a remote file would cost a request, so there we look at the first few only.
        let boxLimit = file.source.origin == nil ? 1 << 20 : 16
        let top = try file.boxes(in: 0..<file.length, limit: boxLimit)
        ownPicture = try HEIFStructure.picture(in: file, boxes: top, limits: limits)
        if ownPicture != nil { return }
        isTruncated = top.contains {
            ["moov", "moof", "mdat"].contains($0.type) && $0.content.upperBound > file.length
        }
        guard let movie = top.first(where: { $0.type == "moov" }) else { return }

        let parts = try file.boxes(in: movie.content, limit: 1024)
        isFragmented = parts.contains { $0.type == "mvex" }
        // FFmpeg takes a hole between fragments for the end of the file.
        if isFragmented, top.count < boxLimit,
            let last = top.last(where: { $0.type.allSatisfy { $0.isASCII && $0 >= " " } })
        {
            var rest = ByteScanner(file, at: last.content.upperBound)
            while !isTruncated, try rest.skip(past: UInt8(ascii: "m")) {
                isTruncated = try ["moof", "mfra"].contains(file.fields(at: rest.offset - 1, count: 4).text(at: 0))
            }
        }
        if let header = parts.first(where: { $0.type == "mvhd" }) {
            let fields = try file.fields(at: header.content.lowerBound, count: 32)
            let isWide = fields.number(at: 0, size: 1) == 1
            statedDuration = MediaTime(
                value: max(0, fields.number(at: isWide ? 24 : 16, size: isWide ? 8 : 4)),
                timescale: max(1, fields.number(at: isWide ? 20 : 12, size: 4)))
        }
        let tracks = parts.filter { $0.type == "trak" }
        for (place, track) in tracks.enumerated() {
            let box = try file.box(at: ["mdia", "minf", "stbl", "stsd"], in: track.content)
            let entries = try box.map { try file.boxes(in: $0.content.dropFirst(8)) } ?? []
            isEncrypted = isEncrypted || entries.contains { $0.type == "encv" || $0.type == "enca" }
            framings[place] = try entries.first.flatMap { try Self.cleanAperture(of: $0, in: file) }
            let edits = try EditList(ofTrack: track.content, isOnlyTrack: tracks.count == 1, in: file)
            openingEdits[place] = isFragmented ? nil : edits.openingEdit
            unsupportedEdits[place] = edits.unsupportedEdit
        }
    }

    private static func cleanAperture(of entry: StructureReader.Box, in file: StructureReader) throws -> Framing? {
        let visualHeaderSize = 78
        let extensions = try file.boxes(in: entry.content.dropFirst(visualHeaderSize))
        guard let aperture = extensions.first(where: { $0.type == "clap" }) else { return nil }
        let stored = try file.fields(at: entry.content.lowerBound + 24, count: 4)
        let ratios = try file.fields(at: aperture.content.lowerBound, count: 32)
        let size = PixelSize(width: Int(stored.number(at: 0, size: 2)), height: Int(stored.number(at: 2, size: 2)))
        let crop = PictureTraits.Crop(cleanAperture: ratios.bytes, of: size)
        return crop == PictureTraits.Crop() ? nil : Framing(crop: crop)
    }
}
