import FFmpegCore
import MediaPrimitives
import SystemSupport

/// The tiles of a `storyboard.vtt`. A page that is opened from disk may not fetch that file, so it carries these.
struct StoryboardCues {
    /// The names of the sheets, which lie beside the VTT file whatever base URL it gives them.
    private(set) var sheets: [FilePath] = []
    /// For each tile: its start in seconds, its sheet's index, and its x, y, width and height.
    private(set) var cues: [[Double]] = []

    /// Fails unless there is at least one cue, and all are tiles and in order.
    init?(vtt bytes: [UInt8]) {
        guard let text = try? String(textFile: bytes, name: "") else { return nil }
        // Splitting bytes and not characters is what keeps thousands of storyboards quick.
        let lines = text.utf8.split { $0 == 10 || $0 == 13 }
        var lastSheet: Substring.UTF8View?
        for (timing, payload) in zip(lines, lines.dropFirst()) {
            let words = timing.split(whereSeparator: Self.isBlank)
            guard words.count >= 3, words[1].elementsEqual("-->".utf8) else { continue }
            guard let start = Self.seconds(words[0]), start >= (cues.last?.first ?? 0),
                let mark = payload.lastIndex(of: UInt8(ascii: "#")), let region = Self.region(payload[mark...])
            else { return nil }
            if lastSheet?.elementsEqual(payload[..<mark]) != true {
                lastSheet = payload[..<mark]
                let address = payload[..<mark].drop(while: Self.isBlank).prefix { $0 != UInt8(ascii: "?") }
                sheets.append(FilePath(percentEncoded: String(decoding: address, as: UTF8.self)).name)
            }
            cues.append([start, Double(sheets.count - 1)] + region)
        }
        if cues.isEmpty { return nil }
    }

    private static func isBlank(_ byte: UInt8) -> Bool { byte == 32 || byte == 9 }

    private static func seconds(_ clock: Substring.UTF8View) -> Double? {
        let fields = clock.split { $0 == UInt8(ascii: ":") || $0 == UInt8(ascii: ".") }.map(number)
        let numbers = fields.compactMap(\.self)
        guard (3...4).contains(fields.count), numbers.count == fields.count, let milliseconds = numbers.last else {
            return nil
        }
        return (numbers.dropLast().reduce(0) { $0 * 60 + $1 } * 1000 + milliseconds) / 1000
    }

    private static func region(_ fragment: Substring.UTF8View) -> [Double]? {
        let prefix = "#xywh=".utf8
        let fields = fragment.dropFirst(prefix.count).split { $0 == UInt8(ascii: ",") || isBlank($0) }
        let numbers = fields.compactMap(number)
        guard fragment.starts(with: prefix), fields.count == 4, numbers.count == 4, numbers[2] > 0, numbers[3] > 0
        else { return nil }
        return numbers
    }

    private static func number(_ digits: Substring.UTF8View) -> Double? {
        UInt32(Substring(digits)).map(Double.init)
    }
}
