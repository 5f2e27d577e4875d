import FFmpegCore
import SystemSupport

/// What an MP4 track's edit list asks for that FFmpeg does not do.
struct EditList {
    private struct Edit {
        let mediaTime: Int64
        /// In 65,536ths.
        let rate: Int64
    }

    /// A frame that would stay on screen no longer than this after the cut is dropped, as FFmpeg's players do. The rest
    /// then come that much early, which matters more where there is sound to keep in step with.
    private static func negligibleSeconds(isOnlyTrack: Bool) -> Double { isOnlyTrack ? 0.5 : 0.05 }
    private static let mostEdits = 4096
    private static let mostRuns = 1 << 22

    private(set) var openingEdit: OpeningEdit?
    /// Finishes the sentence "The file has ...".
    private(set) var unsupportedEdit: String?

    init(ofTrack track: Range<Int64>, isOnlyTrack: Bool, in file: StructureReader) throws {
        let edits = try Self.edits(in: track, of: file)
        // Some writers leave the rate at 0, or put a plain 1 in the wrong half.
        let normalRates: Set<Int64> = edits.count == 1 ? [0x10000, 0, 1] : [0x10000, 1]
        if edits.contains(where: { !normalRates.contains($0.rate) }) {
            unsupportedEdit = "an edit that changes the speed"
            return
        }
        guard edits.contains(where: { $0.mediaTime > 0 }), try Self.isVideo(track, in: file),
            let timescale = try Self.timescale(of: track, in: file)
        else { return }
        let latest = edits.map(\.mediaTime).max() ?? 0
        let times = try Self.frameTimes(of: track, in: file, reaching: latest)
        for edit in edits {
            let next = times.partitionPoint { $0 >= edit.mediaTime }
            guard next > 0, next < times.count else { continue }
            let rest = times[next] - edit.mediaTime
            guard Double(rest) / Double(timescale) > Self.negligibleSeconds(isOnlyTrack: isOnlyTrack) else { continue }
            if edits.count == 1 {
                openingEdit = OpeningEdit(rest: rest, frameTicks: times[next] - times[next - 1])
            } else {
                unsupportedEdit = "several edits, of which one starts inside a long frame"
            }
        }
    }

    /// Without the empty edits, which only wait.
    private static func edits(in track: Range<Int64>, of file: StructureReader) throws -> [Edit] {
        guard let box = try file.box(at: ["edts", "elst"], in: track) else { return [] }
        let fields = try file.fields(at: box.content.lowerBound, count: min(box.content.count, 8 + mostEdits * 20))
        let size = fields.number(at: 0, size: 1) == 1 ? 8 : 4
        let rowSize = 2 * size + 4
        let count = min(Int(fields.number(at: 4, size: 4)), (fields.bytes.count - 8) / rowSize)
        return (0..<max(0, count)).map { row in
            let start = 8 + row * rowSize
            return Edit(
                mediaTime: fields.signedNumber(at: start + size, size: size),
                rate: fields.number(at: start + 2 * size, size: 4))
        }
        .filter { (0..<Int64.endOfTime / 2).contains($0.mediaTime) }
    }

    private static func isVideo(_ track: Range<Int64>, in file: StructureReader) throws -> Bool {
        guard let handler = try file.box(at: ["mdia", "hdlr"], in: track) else { return false }
        return try file.fields(at: handler.content.lowerBound, count: 12).text(at: 8) == "vide"
    }

    private static func timescale(of track: Range<Int64>, in file: StructureReader) throws -> Int64? {
        guard let header = try file.box(at: ["mdia", "mdhd"], in: track) else { return nil }
        let fields = try file.fields(at: header.content.lowerBound, count: 24)
        let scale = fields.number(at: fields.number(at: 0, size: 1) == 1 ? 20 : 12, size: 4)
        return scale > 0 ? scale : nil
    }

    /// When the frames are shown on the media's own clock, in order, up to a little past `tick`.
    private static func frameTimes(of track: Range<Int64>, in file: StructureReader, reaching tick: Int64) throws
        -> [Int64]
    {
        var durations = try RunTable("stts", of: track, in: file)
        var offsets = try RunTable("ctts", of: track, in: file)
        var times: [Int64] = []
        var decodeTime: Int64 = 0
        var laterCount = 0
        while laterCount <= CodecParameters.reorderLimit, times.count < mostRuns, let duration = try durations.next() {
            times.append(decodeTime + (try offsets.next() ?? 0))
            if decodeTime > tick { laterCount += 1 }
            decodeTime += max(0, duration)
        }
        return times.sorted()
    }
}

/// A sample table of counts and values, read a sample at a time.
private struct RunTable {
    private static let rowSize = 8

    private let file: StructureReader
    private var unread: Range<Int64>
    private var rows = StructureReader.Fields(bytes: [])
    private var place = 0
    private var remaining: Int64 = 0
    private var value: Int64 = 0

    init(_ type: String, of track: Range<Int64>, in file: StructureReader) throws {
        self.file = file
        unread = try file.box(at: ["mdia", "minf", "stbl", type], in: track)?.content.dropFirst(8) ?? 0..<0
    }

    mutating func next() throws -> Int64? {
        while remaining == 0 {
            if place + Self.rowSize > rows.bytes.count {
                rows = try file.fields(at: unread.lowerBound, count: min(unread.count, 512 * Self.rowSize))
                unread = unread.dropFirst(rows.bytes.count)
                place = 0
                guard rows.bytes.count >= Self.rowSize else { return nil }
            }
            remaining = rows.number(at: place, size: 4)
            value = rows.signedNumber(at: place + 4, size: 4)
            place += Self.rowSize
        }
        remaining -= 1
        return value
    }
}
