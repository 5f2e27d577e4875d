extension TimePosition {
    /// Reads a text file with one time a line, as editors and spreadsheets save it.
    ///
    /// The file may be UTF-8 or UTF-16, and may have a heading, blank lines, `#` comments and decimal commas.
    /// - Parameters:
    ///   - bytes: The content of the file.
    ///   - name: What to call the file in an error.
    /// - Returns: The times in the file's order; at least one.
    /// - Throws: `usage`, naming the first line that is not a time.
    public static func list(from bytes: [UInt8], name: String) throws(MediaError) -> [TimePosition] {
        var positions: [TimePosition] = []
        var headings = 0
        let lines = try String(textFile: bytes, name: name).lines(ofFile: name)
        for (index, line) in lines.enumerated() {
            let cell = onlyCell(of: line)
            if cell.isEmpty { continue }
            if let position = TimePosition(String(cell.map { $0 == "," ? "." : $0 })) {
                positions.append(position)
            } else if positions.isEmpty, headings < 3, isHeading(cell) {
                headings += 1
            } else {
                throw MediaError(
                    .usage,
                    "\(name), line \(index + 1): '\(String(cell).withoutURLSecrets.prefix(60))' is not a time. "
                        + "Write one a line, like \(spellings).")
            }
        }
        guard !positions.isEmpty else {
            throw MediaError(.usage, "\(name) holds no times. Write one a line, like \(spellings).")
        }
        return positions
    }

    /// The line without its comment, and without the quotes and empty columns that spreadsheets add.
    private static func onlyCell(of line: Substring) -> Substring {
        var cell = line.prefix { $0 != "#" }.trimmed
        while let last = cell.last, ",;\"'\u{1A}".contains(last) || last.isWhitespace { cell.removeLast() }
        return cell.drop { "\"';".contains($0) || $0.isWhitespace }
    }

    /// A mistyped first time must be an error, so a heading has to start like a word.
    private static func isHeading(_ cell: Substring) -> Bool {
        cell.prefix { !$0.isNumber }.count(where: \.isLetter) >= min(2, cell.count)
    }
}
