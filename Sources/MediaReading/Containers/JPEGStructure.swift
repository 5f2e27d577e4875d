import MediaPrimitives
import SystemSupport

/// The markers of one JPEG picture, from its start to its end. Phones append videos and gain maps after that.
struct JPEGStructure {
    private enum Marker {
        static let prefix: UInt8 = 0xFF
        static let progressiveFrame: UInt8 = 0xC2
        static let startOfImage: UInt8 = 0xD8
        static let endOfImage: UInt8 = 0xD9
        static let startOfScan: UInt8 = 0xDA
        static let multiPicture: UInt8 = 0xE2

        /// Padding, a byte of data, or a restart: none has a length.
        static func standsAlone(_ code: UInt8) -> Bool { code <= 1 || code == prefix || (0xD0...0xD7).contains(code) }
        static func startsFrame(_ code: UInt8) -> Bool { code >> 4 == 0xC && ![0xC4, 0xC8, 0xCC].contains(code) }
    }

    /// The offset just past the picture.
    private(set) var end: Int64
    private(set) var size: PixelSize?
    /// Whether the markers show that data is missing. A file that stops inside its last scan may still be whole.
    private(set) var isCut = true
    /// The kind of coding, if it is one that cannot be decoded.
    private(set) var unsupportedCoding: String?
    private var announcesMorePictures = false
    private var isProgressive = false
    /// By component, a bit for each coefficient that no scan has finished yet.
    private var unfinished: [Int64: UInt64] = [:]

    init(reading file: StructureReader, at start: Int64 = 0) throws {
        end = file.length
        var scanner = ByteScanner(file, at: start + 2)
        while try scanner.skip(past: Marker.prefix), let code = try scanner.next() {
            if code == Marker.prefix { scanner.offset -= 1 }
            if Marker.standsAlone(code) { continue }
            if code == Marker.endOfImage || code == Marker.startOfImage {
                end = scanner.offset - (code == Marker.startOfImage ? 2 : 0)
                isCut = isCut && (code == Marker.startOfImage || !isProgressive)
                return
            }
            let segment = try file.fields(at: scanner.offset, count: 32)
            read(segment, marked: code)
            scanner.offset += max(2, segment.number(at: 0, size: 2))
        }
    }

    /// Whether this is the first of a run of video frames, and not a photo with attachments.
    func startsMotionJPEG(in file: StructureReader) throws -> Bool {
        guard !announcesMorePictures else { return false }
        let following = try file.fields(at: end, count: 16).bytes
        guard let start = following.firstRange(of: [Marker.prefix, Marker.startOfImage, Marker.prefix]) else {
            return false
        }
        return try JPEGStructure(reading: file, at: end + Int64(start.lowerBound)).size == size
    }

    private mutating func read(_ segment: StructureReader.Fields, marked code: UInt8) {
        if Marker.startsFrame(code) {
            readFrame(segment, marked: code)
        } else if code == Marker.startOfScan {
            readScan(segment)
        } else if code == Marker.multiPicture, segment.text(at: 2) == "MPF\0" {
            announcesMorePictures = true
        }
    }

    private mutating func readFrame(_ segment: StructureReader.Fields, marked code: UInt8) {
        size = PixelSize(width: Int(segment.number(at: 5, size: 2)), height: Int(segment.number(at: 3, size: 2)))
        isProgressive = code == Marker.progressiveFrame
        if code > 0xC3 { unsupportedCoding = code > 0xC8 ? "an arithmetic-coded JPEG" : "a hierarchical JPEG" }
        for component in 0..<min(Int(segment.number(at: 7, size: 1)), 4) {
            unfinished[segment.number(at: 8 + 3 * component, size: 1)] = .max
        }
    }

    private mutating func readScan(_ segment: StructureReader.Fields) {
        let count = min(Int(segment.number(at: 2, size: 1)), 4)
        let first = segment.number(at: 3 + 2 * count, size: 1)
        let last = segment.number(at: 4 + 2 * count, size: 1)
        let isLastRefinement = segment.number(at: 5 + 2 * count, size: 1) & 15 == 0
        let band = (UInt64.max << first) & (UInt64.max >> (63 - min(last, 63)))
        for component in 0..<count where isLastRefinement {
            unfinished[segment.number(at: 3 + 2 * component, size: 1)]? &= ~band
        }
        isCut = isProgressive && unfinished.values.contains { $0 != 0 }
    }
}
