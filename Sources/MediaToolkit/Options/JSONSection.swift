import MediaPrimitives

/// One object of a recipe or a scene, read key by key. A key that nobody asked for is a mistake.
struct JSONSection {
    private let members: [JSONNode.Member]
    let place: JSONNode.Place
    /// Such as `poster.`; empty at the top.
    private let prefix: String
    private let fileName: String
    /// Names that people reach for, which no count of typing slips would lead to ours.
    private let synonyms: [String: String]
    private var knownKeys: [String] = []
    /// The version that the file should state, and does not.
    private var missingVersion: Int?

    /// The one object of a file. `example` is shown if the file holds anything else.
    init(file text: String, name: String, example: String, synonyms: [String: String]) throws(MediaError) {
        let documents = try JSONNode.documents(in: text.withoutCodeFence, name: name)
        guard documents.count == 1, case .object(let members) = documents[0].value else {
            throw MediaError(.usage, "\(name) must be one JSON object, like \(example).")
        }
        self.init(members, at: documents[0].place, prefix: "", fileName: name, synonyms: synonyms)
    }

    private init(
        _ members: [JSONNode.Member], at place: JSONNode.Place, prefix: String, fileName: String,
        synonyms: [String: String]
    ) {
        self.members = members
        self.place = place
        self.prefix = prefix
        self.fileName = fileName
        self.synonyms = synonyms
    }

    func mistake(at place: JSONNode.Place? = nil, _ problem: String) -> MediaError {
        MediaError(.usage, "\(fileName), \(place ?? self.place): \(problem)")
    }

    /// Refuses a newer version at once. A missing one waits for `checkKeys`, as a misspelt key is better named first.
    mutating func readVersion(upTo known: Int) throws {
        guard let version = try value("version", .integer(in: 1...1_000_000)) else {
            missingVersion = known
            return
        }
        if version > known {
            throw mistake("version \(version) is for a newer mediatool. Upgrade, or use version \(known).")
        }
    }

    /// The key's value; nil if it is absent or null.
    mutating func value<Value>(_ key: String, _ kind: ValueKind<Value>) throws -> Value? {
        try node(key).map { try value(of: $0, key: key, kind) }
    }

    func value<Value>(of node: JSONNode, key: String, _ kind: ValueKind<Value>) throws -> Value {
        if let value = node.scalar.flatMap(kind.parse) { return value }
        if kind.isList, case .array(let entries) = node.value,
            let value = kind.parse(entries.map { $0.scalar ?? "?" }.joined(separator: ","))
        {
            return value
        }
        // JSON writers give some numbers an exponent.
        if case .number(let text) = node.value,
            let value = Double(text).flatMap({ kind.parse($0.decimalText(places: 9)) })
        {
            return value
        }
        let found = node.scalar.map { "'\($0.prefix { $0 != "?" && $0 != "@" }.prefix(60).printable)'" }
        let advice = node.scalar?.closest(in: kind.choices).map { " Did you mean '\($0)'?" } ?? ""
        throw mistake(
            at: node.place,
            "\(prefix)\(key) cannot be \(found ?? "a list or an object"). It takes \(kind.expected).\(advice)")
    }

    mutating func apply<Target>(_ settings: [Setting<Target>], to target: inout Target) throws {
        for setting in settings { try value(setting.key, setting.kind)?(&target) }
    }

    /// Reads an object of options over their defaults. `true` asks for the defaults; `false`, null or no key gives nil.
    /// A bare number is the value of `shorthand`.
    mutating func options<Target>(
        _ key: String, _ settings: [Setting<Target>], over defaults: Target, shorthand: Setting<Target>? = nil,
        check: (Target) throws -> Void = { _ in }
    ) throws -> Target? {
        guard let node = node(key) else { return nil }
        if case .bool(let isWanted) = node.value { return isWanted ? defaults : nil }
        var target = defaults
        if let shorthand, case .number = node.value {
            try value(of: node, key: key, shorthand.kind)(&target)
            return target
        }
        guard var section = section(of: node, named: key) else {
            throw mistake(at: node.place, "\(key) takes its options in { }, or true or false.")
        }
        try section.apply(settings, to: &target)
        try section.checkKeys()
        try section.locating { try check(target) }
        return target
    }

    func isFalse(_ key: String) -> Bool {
        if case .bool(false) = members.first(where: { $0.key == key })?.node.value { true } else { false }
    }

    /// The objects of a list.
    mutating func sections(_ key: String) throws -> [JSONSection] {
        guard let node = node(key) else { return [] }
        let form = #"\#(key) takes a list of objects, like [{"source": "a.mp4"}]."#
        guard case .array(let entries) = node.value else { throw mistake(at: node.place, form) }
        return try entries.enumerated().map { place, entry in
            guard let section = section(of: entry, named: "\(key)[\(place)]") else {
                throw mistake(at: entry.place, form)
            }
            return section
        }
    }

    /// A value that may also be written as a list of two whole numbers.
    mutating func pair<Value>(_ key: String, _ kind: ValueKind<Value>, make: (Int, Int) -> Value) throws -> Value? {
        guard let node = node(key) else { return nil }
        guard case .array(let parts) = node.value, parts.count == 2 else { return try value(of: node, key: key, kind) }
        let numbers = try parts.map { try value(of: $0, key: key, .integer(in: -1_000_000...1_000_000)) }
        return make(numbers[0], numbers[1])
    }

    /// Nil unless the node is an object.
    func section(of node: JSONNode, named name: String) -> JSONSection? {
        guard case .object(let members) = node.value else { return nil }
        return JSONSection(members, at: node.place, prefix: name + ".", fileName: fileName, synonyms: synonyms)
    }

    /// Gives a complaint about options that do not go together the place of this section.
    func locating(_ check: () throws -> Void) throws {
        do { try check() } catch {
            let location = mistake(prefix.isEmpty ? "" : "in \(prefix.dropLast()): ").message
            throw MediaError(
                MediaError(error).code == .limitExceeded ? .limitExceeded : .usage,
                advising: "\(location)\(MediaError(error).advice)")
        }
    }

    func checkKeys() throws {
        var seen: Set<String> = []
        for member in members where !["$schema", "comment"].contains(member.key) {
            let name = "'\(prefix)\(member.key.prefix(60).printable)'"
            guard seen.insert(member.key).inserted else { throw mistake(at: member.place, "\(name) is given twice.") }
            if knownKeys.contains(member.key) { continue }
            let synonym = synonyms[member.key.lowercased()].flatMap { knownKeys.contains($0) ? $0 : nil }
            let advice = (synonym ?? member.key.closest(in: knownKeys)).map { "Did you mean '\($0)'?" }
            throw mistake(
                at: member.place,
                "there is no key \(name). \(advice ?? "The keys here are \(knownKeys.joined(separator: ", ")).")")
        }
        if let missingVersion { throw mistake(#"the version is missing. Add "version": \#(missingVersion)."#) }
    }

    mutating func node(_ key: String) -> JSONNode? {
        knownKeys.append(key)
        let node = members.first { $0.key == key }?.node
        if case .null = node?.value { return nil }
        return node
    }
}

extension String {
    /// Text that was pasted with the backticks around it, with its lines where they were.
    var withoutCodeFence: String {
        guard trimmed.hasPrefix("```"), trimmed.hasSuffix("```") else { return self }
        return "\(prefix(while: \.isWhitespace))\(trimmed.dropLast(3).drop { !$0.isNewline })"
    }
}
