import FoundationEssentials

extension String {
    /// Decodes a file that a user hands over: UTF-8, or UTF-16 behind its byte order mark.
    /// - Throws: `usage` for anything else, since a guess would garble names.
    package init(textFile bytes: [UInt8], name: String) throws(MediaError) {
        let isUTF16 = bytes.starts(with: [0xFF, 0xFE]) || bytes.starts(with: [0xFE, 0xFF])
        guard let text = String(bytes: bytes, encoding: isUTF16 ? .utf16 : .utf8), !text.utf8.contains(0) else {
            throw MediaError(.usage, "\(name) is not UTF-8 text. Save it as UTF-8.")
        }
        // Files that were joined have a mark at each seam.
        self = String(
            text.unicodeScalars.lazy.filter { $0 != "\u{FEFF}" }.reduce(into: UnicodeScalarView()) { $0.append($1) })
    }

    /// The lines of a file that a user hands over.
    /// - Throws: `usage` for a line that is far too long to be one entry.
    package func lines(ofFile name: String) throws(MediaError) -> [Substring] {
        let longestLine = 1 << 16
        var length = 0
        for byte in utf8 {
            length = byte == 0x0A || byte == 0x0D ? 0 : length + 1
            if length > longestLine {
                throw MediaError(.usage, "\(name) has a line of over 64 KiB. Put each entry on a line of its own.")
            }
        }
        return split(omittingEmptySubsequences: false) { $0 == "\n" || $0 == "\r\n" || $0 == "\r" }
    }
}
