extension String {
    /// Decodes a file that a user hands over: UTF-8 or UTF-16, with or without a BOM, or else Latin-1.
    package init(textFile bytes: [UInt8]) {
        let start = Array(bytes.prefix(2))
        let text: String
        if start == [0xFF, 0xFE] || start.count == 2 && start[0] != 0 && start[1] == 0 {
            text = Self.utf16(bytes, highByte: 1)
        } else if start == [0xFE, 0xFF] || start.count == 2 && start[0] == 0 && start[1] != 0 {
            text = Self.utf16(bytes, highByte: 0)
        } else {
            text = String(validating: bytes, as: UTF8.self) ?? String(decoding: bytes.map(UInt16.init), as: UTF16.self)
        }
        self = String(text.unicodeScalars.filter { $0 != "\u{FEFF}" })
    }

    private static func utf16(_ bytes: [UInt8], highByte: Int) -> String {
        let units = stride(from: 0, to: bytes.count - 1, by: 2).map {
            UInt16(bytes[$0 + highByte]) << 8 | UInt16(bytes[$0 + 1 - highByte])
        }
        return String(decoding: units, as: UTF16.self)
    }
}
