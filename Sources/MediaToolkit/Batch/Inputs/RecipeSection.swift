/// One object of a recipe, read key by key. A key that nobody asked for is a mistake.
struct RecipeSection {
    /// Names that people reach for, which no count of typing slips would lead to ours.
    private static let synonyms = [
        "export": "video", "transcode": "video", "blur": "placeholder", "thumbs": "poster", "thumbnail": "poster",
        "sprites": "storyboard", "size": "maxSize", "width": "maxSize", "height": "maxSize", "interval": "every",
        "time": "at", "columns": "grid", "rows": "grid",
    ]

    private let members: [JSONNode.Member]
    private let place: JSONNode.Place
    /// Such as `poster.`; empty at the top.
    private let prefix: String
    private let fileName: String
    private var knownKeys: [String] = []

    init(_ members: [JSONNode.Member], at place: JSONNode.Place, prefix: String, fileName: String) {
        (self.members, self.place, self.prefix, self.fileName) = (members, place, prefix, fileName)
    }

    func mistake(at place: JSONNode.Place? = nil, _ problem: String) -> MediaError {
        MediaError(.usage, "\(fileName), \(place ?? self.place): \(problem)")
    }

    /// The key's value, read by `parse`; nil if it is absent or null. `expected` finishes the sentence "It takes ...".
    mutating func value<Value>(
        _ key: String, expected: String, choices: [String] = [], _ parse: (String) -> Value?
    ) throws -> Value? {
        guard let node = node(key) else { return nil }
        if let value = node.scalar.flatMap(parse) { return value }
        // JSON writers give some numbers an exponent.
        if case .number(let text) = node.value, let value = Double(text).flatMap({ parse($0.decimalText(places: 9)) }) {
            return value
        }
        let found = node.scalar.map { "'\($0.prefix { $0 != "?" && $0 != "@" }.prefix(60).printable)'" }
        let advice = node.scalar?.closest(in: choices).map { " Did you mean '\($0)'?" } ?? ""
        throw mistake(
            at: node.place,
            "\(prefix)\(key) cannot be \(found ?? "a list or an object"). It takes \(expected).\(advice)")
    }

    mutating func choice<Value>(_ key: String, of choices: [String], _ parse: (String) -> Value?) throws -> Value? {
        try value(key, expected: "one of " + choices.joined(separator: ", "), choices: choices) {
            parse($0.lowercased())
        }
    }

    mutating func integer(_ key: String, in range: ClosedRange<Int>) throws -> Int? {
        try value(key, expected: "a whole number from \(range.lowerBound) to \(range.upperBound)") {
            Int($0.trimmed).flatMap { range.contains($0) ? $0 : nil }
        }
    }

    mutating func flag(_ key: String) throws -> Bool? {
        try value(key, expected: "true or false") { Bool($0.lowercased()) }
    }

    mutating func position(_ key: String) throws -> TimePosition? {
        try value(key, expected: "a time like \(TimePosition.spellings)") { TimePosition($0) }
    }

    mutating func quantity(_ key: String) throws -> Int64? {
        try value(key, expected: "an amount above 0, like 500000, 500k or 8M") {
            Quantity.parse($0).flatMap { $0 > 0 ? $0 : nil }
        }
    }

    var box: PixelSize? {
        mutating get throws {
            try value("maxSize", expected: "a box in pixels, like 320x180, 320x, x180 or 320") { PixelSize(box: $0) }
        }
    }

    var format: ImageFormat? {
        mutating get throws {
            try choice("format", of: ImageFormat.allCases.map(\.rawValue)) { ImageFormat(fileExtension: $0) }
        }
    }

    var quality: Int? { mutating get throws { try integer("quality", in: 1...100) } }

    /// Reads an output's options. `true` asks for its defaults; `false`, null or no key leaves it out.
    mutating func output<Value>(_ output: Batch.Output, read: (inout RecipeSection) throws -> Value) throws -> Value? {
        guard let node = node(output.rawValue) else { return nil }
        var members: [JSONNode.Member] = []
        switch node.value {
        case .bool(let isWanted): guard isWanted else { return nil }
        case .object(let options): members = options
        default: throw mistake(at: node.place, "\(output.rawValue) takes its options in { }, or true or false.")
        }
        var section = RecipeSection(members, at: node.place, prefix: output.rawValue + ".", fileName: fileName)
        let value = try read(&section)
        try section.checkKeys()
        return value
    }

    /// Gives a complaint about options that do not go together the place of this section.
    func locating(_ check: () throws -> Void) throws {
        do { try check() } catch { throw mistake("in \(prefix.dropLast()): \(MediaError(error).message)") }
    }

    func checkKeys() throws {
        var seen: Set<String> = []
        for member in members where !["$schema", "comment"].contains(member.key) {
            let name = "'\(prefix)\(member.key.prefix(60).printable)'"
            guard seen.insert(member.key).inserted else { throw mistake(at: member.place, "\(name) is given twice.") }
            if knownKeys.contains(member.key) { continue }
            let synonym = Self.synonyms[member.key.lowercased()].flatMap { knownKeys.contains($0) ? $0 : nil }
            let advice = (synonym ?? member.key.closest(in: knownKeys)).map { "Did you mean '\($0)'?" }
            throw mistake(
                at: member.place,
                "there is no key \(name). \(advice ?? "The keys here are \(knownKeys.joined(separator: ", ")).")")
        }
    }

    private mutating func node(_ key: String) -> JSONNode? {
        knownKeys.append(key)
        let node = members.first { $0.key == key }?.node
        if case .null = node?.value { return nil }
        return node
    }
}
