/// A caption, and when it shows.
package struct SubtitleCue: Equatable, Sendable {
    package static let mostInAFile = 50000

    package let span: Range<MediaTime>
    package let text: String

    package init(span: Range<MediaTime>, text: String) {
        self.span = span
        self.text = text
    }

    /// Reads SRT or WebVTT, in order of start. Styling tags are dropped, and any other text stays as it is.
    /// - Throws: `usage`, naming the first line whose times cannot be read.
    package static func list(from bytes: [UInt8], name: String) throws(MediaError) -> [SubtitleCue] {
        let lines = try String(textFile: bytes, name: name).lines(ofFile: name).map {
            $0.trimmed.prefix { $0 != "\u{1A}" }
        }
        let isWebVTT = lines.first { !$0.isEmpty }?.uppercased().hasPrefix("WEBVTT") == true
        let timings = lines.indices.filter { isTiming(lines[$0]) }
        guard !timings.isEmpty else {
            throw MediaError(
                .usage,
                "\(name) holds no subtitles. Save it as SRT or WebVTT, with times like 00:00:01,000 --> 00:00:02,500.")
        }
        guard timings.count <= mostInAFile else {
            throw MediaError(.limitExceeded, "\(name) has over \(mostInAFile) cues. Split it.")
        }
        var cues: [SubtitleCue] = []
        for (place, next) in zip(timings, timings.dropFirst() + [lines.count]) {
            guard let span = span(in: lines[place]) else {
                throw MediaError(
                    .usage,
                    "\(name), line \(place + 1): these are not a start and a later end. Write them like 00:00:01,000 --> 00:00:02,500."
                )
            }
            var body = lines[place + 1..<next].drop(while: \.isEmpty)
            // What stands just above the next times is that cue's number or name.
            if next < lines.count, let last = body.lastIndex(where: { !$0.isEmpty }),
                body[last].isDigits || (isWebVTT && last == next - 1 && lines[last - 1].isEmpty)
            {
                body = body[..<last]
            }
            // In WebVTT, notes and styles follow a blank line. In SRT, only more text can.
            let text = (isWebVTT ? Array(body.prefix { !$0.isEmpty }) : body.filter { !$0.isEmpty }).joined(
                separator: "\n")
            let plain = withoutStyling(text, decodesEntities: isWebVTT)
            if !plain.isEmpty, !span.isEmpty { cues.append(SubtitleCue(span: span, text: plain)) }
        }
        return cues.sorted { $0.span.lowerBound < $1.span.lowerBound }
    }

    private static func isTiming(_ line: Substring) -> Bool {
        line.first?.isNumber == true && line.contains("->") && line.prefix { $0 != "-" }.contains(":")
    }

    private static func span(in line: Substring) -> Range<MediaTime>? {
        let sides = line.split(separator: "->").map { side in
            let clock = side.drop(while: \.isWhitespace).prefix { !$0.isWhitespace && $0 != "-" }
            return clock.contains(":") ? MediaTime(String(clock.map { $0 == "," ? "." : $0 })) : nil
        }
        guard sides.count == 2, let start = sides[0], let end = sides[1], start <= end else { return nil }
        return start..<end
    }

    private static func withoutStyling(_ text: String, decodesEntities: Bool) -> String {
        let tags: Set<Substring> = ["b", "i", "u", "s", "c", "v", "font", "lang", "ruby", "rt"]
        var plain = ""
        var rest = text[...]
        while let character = rest.popFirst() {
            let closing: Character? = character == "<" ? ">" : character == "{" && rest.first == "\\" ? "}" : nil
            if let closing, let end = rest.prefix(200).firstIndex(of: closing) {
                let tag = rest[..<end].trimmingPrefix("/").prefix { $0 != " " && $0 != "." }.lowercased()[...]
                let isTime = tag.contains(":") && tag.first?.isNumber == true
                if closing == "}" || tags.contains(tag) || isTime {
                    rest = rest[end...].dropFirst()
                    continue
                }
            }
            plain.append(character)
        }
        let entities = [
            ("&lt;", "<"), ("&gt;", ">"), ("&nbsp;", "\u{A0}"), ("&lrm;", "\u{200E}"), ("&rlm;", "\u{200F}"),
            ("&amp;", "&"),
        ]
        return String((decodesEntities ? entities.reduce(plain) { $0.replacing($1.0, with: $1.1) } : plain).trimmed)
    }
}
