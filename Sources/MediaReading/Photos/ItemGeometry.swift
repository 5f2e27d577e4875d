import FFmpegCore
import MediaPrimitives

/// An item's crops, turns and mirrors, in whatever order they come, as one crop of the stored picture and then a turn.
struct ItemGeometry {
    private let stored: PixelSize
    private(set) var crop = PictureTraits.Crop()
    private(set) var orientation = Orientation.upright

    /// After the crop, and before the turn.
    var size: PixelSize { crop.applied(to: stored) ?? stored }

    init(stored: PixelSize, properties: [ItemTable.Property]) throws {
        self.stored = stored
        for property in properties {
            var fields = property.content
            let turns = orientation.rotation / 90
            switch property.type {
            case "clap": try cut(to: &fields)
            case "irot":
                let anticlockwise = try fields.number(size: 1) & 3
                orientation = Orientation(quarterTurns: turns - anticlockwise, isMirrored: orientation.isMirrored)
            case "imir":
                let swapsTopAndBottom = try fields.number(size: 1) & 1 == 0
                orientation = Orientation(
                    quarterTurns: (swapsTopAndBottom ? 2 : 0) - turns, isMirrored: !orientation.isMirrored)
            default: break
            }
        }
    }

    private mutating func cut(to aperture: inout FieldReader) throws {
        let shown = orientation.applied(to: size)
        let wanted = PictureTraits.Crop(cleanAperture: Array(try aperture.bytes(32)), of: shown)
        // Viewers show the whole picture when its aperture is nonsense.
        guard wanted.applied(to: shown) != nil else { return }
        // Clockwise from the left. Undoing a quarter turn moves each margin back by one place.
        var margins = [wanted.left, wanted.top, wanted.right, wanted.bottom]
        for _ in 0..<orientation.rotation / 90 { margins.append(margins.removeFirst()) }
        if orientation.isMirrored { margins.swapAt(0, 2) }
        crop.left += margins[0]
        crop.top += margins[1]
        crop.right += margins[2]
        crop.bottom += margins[3]
    }
}

extension PictureTraits.Crop {
    /// From a `clap` box, which gives a size and the offset of its centre, as fractions.
    init(cleanAperture bytes: [UInt8], of stored: PixelSize) {
        let fields = StructureReader.Fields(bytes: bytes)
        func ratio(_ place: Int) -> Double {
            Double(fields.signedNumber(at: place * 8, size: 4))
                / Double(max(1, fields.number(at: place * 8 + 4, size: 4)))
        }
        let spareWidth = stored.width - Int(ratio(0).rounded())
        let spareHeight = stored.height - Int(ratio(1).rounded())
        self.init()
        left = Int((Double(spareWidth) / 2 + ratio(2)).rounded(.down))
        right = spareWidth - left
        top = Int((Double(spareHeight) / 2 + ratio(3)).rounded(.down))
        bottom = spareHeight - top
    }
}
