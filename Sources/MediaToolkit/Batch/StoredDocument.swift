import FoundationEssentials
import MediaReading
import SystemSupport

/// The versioned JSON files that a batch keeps.
enum StoredDocument {
    private struct Header: Decodable { let version: Int }

    /// Reads a document of at most this version. `remedy` is the way out when it is damaged.
    static func read<Content: Decodable>(_ path: FilePath, version: Int, remedy: Advice) throws(MediaError) -> Content {
        let data = Data(try path.contents(limit: 2 << 30))
        let damage = MediaError(
            .damagedInput, advising: "\(path) is damaged, or was not written by mediatool. \(remedy)")
        guard let header = try? JSONDecoder().decode(Header.self, from: data), header.version > 0 else { throw damage }
        guard header.version <= version else {
            throw MediaError(
                .damagedInput, "\(path) has format version \(header.version), from a newer mediatool. Upgrade this one."
            )
        }
        guard let content = try? JSONDecoder().decode(Content.self, from: data) else { throw damage }
        return content
    }

    /// Writes the header's members and then `items`, one a line, without holding the whole text.
    static func write(_ header: JSON, count: Int, to path: FilePath, _ item: (Int) throws(MediaError) -> JSON)
        throws(MediaError)
    {
        let file = try OutputFile(path: path)
        var pending = Array(header.line.dropLast().utf8) + Array(#", "items": ["#.utf8)
        var written = Int64(0)
        var separator = "\n  "
        for place in 0..<count {
            pending += (separator + (try item(place)).line).utf8
            separator = ",\n  "
            guard pending.count >= 1 << 16 else { continue }
            try file.write(pending, at: written)
            written += Int64(pending.count)
            pending.removeAll(keepingCapacity: true)
        }
        try file.write(pending + "\n]}\n".utf8, at: written)
        try file.commit()
    }
}
