import FFmpegCore
import SystemSupport

/// A value in a JSON file that a person wrote, with its place, so that a mistake can be pointed at.
struct JSONNode {
    struct Member {
        let key: String
        let place: Place
        let node: JSONNode
    }

    enum Value {
        case null
        case bool(Bool)
        /// As it was spelled, so that a long id loses no digits.
        case number(String)
        case string(String)
        case array([JSONNode])
        case object([Member])
    }

    struct Place: CustomStringConvertible {
        let line: Int
        let column: Int

        var description: String { "line \(line), column \(column)" }
    }

    let value: Value
    let place: Place

    /// A string, number or truth value as text.
    var scalar: String? {
        switch value {
        case .bool(let flag): "\(flag)"
        case .number(let text), .string(let text): text
        case .null, .array, .object: nil
        }
    }

    /// The values of a file, one after another as in JSON Lines. Comments and trailing commas are let through.
    static func documents(in text: String, name: String) throws(MediaError) -> [JSONNode] {
        var parser = Parser(bytes: Array(text.utf8), name: name)
        var documents = [JSONNode]()
        while parser.peek() != nil { documents.append(try parser.node(depth: 0)) }
        return documents
    }
}

private struct Parser {
    let bytes: [UInt8]
    let name: String
    var offset = 0
    var line = 1
    var lineStart = 0

    private var place: JSONNode.Place { JSONNode.Place(line: line, column: offset - lineStart + 1) }

    /// The next character that is neither space nor comment.
    mutating func peek() -> Unicode.Scalar? {
        var isInComment = false
        while offset < bytes.count {
            let character = Unicode.Scalar(bytes[offset])
            let isLoneReturn = character == "\r" && !bytes[offset...].starts(with: "\r\n".utf8)
            if character == "\n" || isLoneReturn {
                line += 1
                lineStart = offset + 1
                isInComment = false
            } else if character == "/", bytes[offset...].starts(with: "//".utf8) {
                isInComment = true
            } else if !isInComment, character > " " {
                return character
            }
            offset += 1
        }
        return nil
    }

    mutating func node(depth: Int) throws(MediaError) -> JSONNode {
        let first = peek()
        let start = place
        guard depth < 64 else { throw mistake("fewer levels of nesting") }
        switch first {
        case "\"": return JSONNode(value: .string(try string()), place: start)
        case "[":
            var nodes: [JSONNode] = []
            while try advance(before: "]", isFirst: nodes.isEmpty) { nodes.append(try node(depth: depth + 1)) }
            return JSONNode(value: .array(nodes), place: start)
        case "{":
            var members: [JSONNode.Member] = []
            while try advance(before: "}", isFirst: members.isEmpty) {
                guard peek() == "\"" else { throw mistake("a name in double quotes") }
                let place = place
                let key = try string()
                guard take(":") else { throw mistake("a colon") }
                members.append(JSONNode.Member(key: key, place: place, node: try node(depth: depth + 1)))
            }
            return JSONNode(value: .object(members), place: start)
        default: return JSONNode(value: try word(), place: start)
        }
    }

    private mutating func take(_ character: Unicode.Scalar) -> Bool {
        guard peek() == character else { return false }
        offset += 1
        return true
    }

    /// Passes the opening bracket or a comma, and tells whether an element follows.
    private mutating func advance(before closing: Unicode.Scalar, isFirst: Bool) throws(MediaError) -> Bool {
        if isFirst { offset += 1 }
        guard isFirst || take(",") || peek() == closing else { throw mistake("a comma or \(closing)") }
        return !take(closing)
    }

    private mutating func word() throws(MediaError) -> JSONNode.Value {
        let letters = bytes[offset...].prefix { $0 > 0x20 && !",]}/".utf8.contains($0) }
        let text = String(decoding: letters, as: UTF8.self)
        let isNumber = Double(text) != nil && letters.allSatisfy("0123456789+-.eE".utf8.contains)
        guard isNumber || text == "null" || Bool(text) != nil else {
            throw mistake("a number, true, false, null, or text in double quotes")
        }
        offset += letters.count
        return isNumber ? .number(text) : Bool(text).map { .bool($0) } ?? .null
    }

    private mutating func string() throws(MediaError) -> String {
        var text: [UInt8] = []
        offset += 1
        while offset < bytes.count, bytes[offset] != 0x0A {
            if bytes[offset] == UInt8(ascii: "\\") {
                text += try escape()
                continue
            }
            offset += 1
            if bytes[offset - 1] == UInt8(ascii: "\"") { return String(decoding: text, as: UTF8.self) }
            text.append(bytes[offset - 1])
        }
        throw mistake("a closing double quote")
    }

    private mutating func escape() throws(MediaError) -> [UInt8] {
        // A character outside the basic plane takes two of these in a row.
        var units: [UInt16] = []
        while bytes[offset...].starts(with: "\\u".utf8), offset + 6 <= bytes.count,
            let unit = UInt16(String(decoding: bytes[offset + 2..<offset + 6], as: UTF8.self), radix: 16)
        {
            units.append(unit)
            offset += 6
        }
        guard units.isEmpty else { return Array(String(decoding: units, as: UTF16.self).utf8) }
        let meanings = zip(#""\/bfnrt"#.utf8, "\"\\/\u{8}\u{C}\n\r\t".utf8)
        guard offset + 1 < bytes.count, let meaning = meanings.first(where: { $0.0 == bytes[offset + 1] }) else {
            throw mistake(#"a valid escape; write a backslash as \\"#)
        }
        offset += 2
        return [meaning.1]
    }

    /// What was found is not repeated, because it may be part of a signed URL.
    private func mistake(_ expected: String) -> MediaError {
        let problem = offset < bytes.count ? "this is not valid JSON" : "the JSON ends too soon"
        return MediaError(.usage, "\(name), \(place): \(problem). Expected \(expected).")
    }
}
