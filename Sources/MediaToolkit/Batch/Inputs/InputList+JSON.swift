import SystemSupport

extension InputList {
    /// Takes a source, a record with one, an array of those, an object around such an array, or a map from ids.
    mutating func add(_ document: JSONNode) throws(MediaError) {
        if case .array(let entries) = document.value {
            for entry in entries { try addEntry(entry) }
            return
        }
        guard case .object(let members) = document.value else { return try addEntry(document) }
        let isRecord = Self.source(in: document) != nil
        // The envelope of an API's reply can have a URL of its own.
        let lists = Self.lists(in: members).filter { !isRecord || Self.listKeys.contains($0.key.lowercased()) }
        let filled = lists.filter { $0.entries.contains { Self.source(in: $0)?.looksLikeSource == true } }
        let named = lists.filter { Self.listKeys.contains($0.key.lowercased()) }
        guard filled.count <= 1 else {
            let keys = filled.map { "'\($0.key.prefix(40).printable)'" }.joined(separator: " and ")
            throw mistake(document.place.line, "\(keys) all hold sources. Keep only one of them.")
        }
        if let list = filled.first ?? named.first {
            for entry in list.entries { try addEntry(entry) }
        } else if Self.isMapFromIDs(members, isRecord: isRecord) {
            for member in members { try addEntry(member.node, key: member.key) }
        } else {
            try addEntry(document)
        }
    }

    /// An id can be a word such as "video" too. Unlike a record, a map then also has sources under other words.
    private static func isMapFromIDs(_ members: [JSONNode.Member], isRecord: Bool) -> Bool {
        let sources = members.compactMap { source(in: $0.node) }
        return sources.count == members.count && sources.allSatisfy { $0.looksLikeSource || FilePath($0).status != nil }
            && (!isRecord || members.contains { !FieldName($0.key).isKnown })
    }

    private static let longestSource = 1 << 16

    private static let listKeys: Set = [
        "items", "data", "results", "videos", "inputs", "files", "urls", "sources", "records", "entries", "assets",
        "uploads", "clips", "stories", "rows", "value",
    ]

    private mutating func addEntry(_ entry: JSONNode, key: String? = nil) throws(MediaError) {
        guard let source = Self.source(in: entry) else {
            throw mistake(
                entry.place.line, #"an entry has no path or URL. Write it like {"id": "intro", "url": "in/a.mp4"}."#)
        }
        try add(source, id: Self.id(in: entry) ?? key, line: entry.place.line)
    }

    private static func lists(in members: [JSONNode.Member]) -> [(key: String, entries: [JSONNode])] {
        members.flatMap { member -> [(key: String, entries: [JSONNode])] in
            switch member.node.value {
            case .array(let entries): [(member.key, entries)]
            case .object(let inner): lists(in: inner)
            default: []
            }
        }
    }

    private static func source(in entry: JSONNode) -> String? {
        if case .string(let text) = entry.value { return text.utf8.count <= longestSource ? text : nil }
        guard case .object(let members) = entry.value else { return nil }
        let named = members.compactMap { member in FieldName(member.key).sourceRank.map { ($0, member.node) } }
        let values = named.sorted { $0.0 < $1.0 }.compactMap { source(in: $0.1) }
        // "source" can also say where an upload came from, so a value that looks the part goes first.
        if let value = values.first(where: \.looksLikeSource) ?? values.first { return value }
        return members.first { ["attributes", "fields", "node"].contains($0.key) }.flatMap { source(in: $0.node) }
    }

    private static func id(in entry: JSONNode) -> String? {
        guard case .object(let members) = entry.value else { return nil }
        if let place = members.map({ FieldName($0.key).idRank }).placeOfBest { return members[place].node.scalar }
        return members.first { $0.key == "node" }.flatMap { id(in: $0.node) }
    }
}
