/// The `meta` box of a HEIF or AVIF file (ISO/IEC 23008-12): its items, where their bytes are, and how they relate.
struct ItemTable {
    typealias ID = Int

    struct Property {
        /// Its place in the file's list. Items share properties.
        let index: Int
        let type: String
        let content: FieldReader
        /// Whether a reader that does not know it must not show the item.
        let isEssential: Bool
    }

    struct Item {
        var type = ""
        var isProtected = false
        /// Places in the file. Nil where the bytes are in another file, or made of other items.
        var extents: [Range<Int64>]?
        var properties: [Property] = []
        /// By kind of reference, the items that it refers to.
        var references: [String: [ID]] = [:]

        func property(_ type: String) -> Property? { properties.first { $0.type == type } }
    }

    /// Far more than any camera writes. A few bytes could otherwise describe billions.
    private static let extentLimit = 1 << 18

    private(set) var items: [ID: Item] = [:]
    private(set) var primary: ID = 0

    /// - Parameters:
    ///   - bytes: The content of the box.
    ///   - offset: Where that starts in the file.
    ///   - fileLength: The end of an extent that states none.
    /// - Throws: `FieldReader.Malformed`.
    init(_ bytes: [UInt8], at offset: Int64, fileLength: Int64) throws {
        var meta = FieldReader(bytes[...])
        _ = try meta.versionAndFlags()
        let boxes = try meta.boxes()
        let inline = boxes.first { $0.type == "idat" }?.content.rest.indices ?? 0..<0
        let inlineData = offset + Int64(inline.lowerBound)..<offset + Int64(inline.upperBound)
        var seen: Set<String> = []
        for box in boxes where seen.insert(box.type).inserted {
            var fields = box.content
            switch box.type {
            case "pitm": primary = try fields.number(size: fields.versionAndFlags().version == 0 ? 2 : 4)
            case "iinf": try readTypes(&fields)
            case "iloc": try readLocations(&fields, file: 0..<fileLength, inlineData: inlineData)
            case "iref": try readReferences(&fields)
            case "iprp": try readProperties(fields.boxes())
            default: break
            }
        }
    }

    private mutating func readTypes(_ fields: inout FieldReader) throws {
        let countSize = try fields.versionAndFlags().version == 0 ? 2 : 4
        try fields.skip(countSize)
        for box in try fields.boxes() where box.type == "infe" {
            var entry = box.content
            let version = try entry.versionAndFlags().version
            guard version >= 2 else { continue }
            let id = try entry.number(size: version == 2 ? 2 : 4)
            items[id, default: Item()].isProtected = try entry.number(size: 2) != 0
            items[id]?.type = try entry.code()
        }
    }

    private mutating func readLocations(_ fields: inout FieldReader, file: Range<Int64>, inlineData: Range<Int64>)
        throws
    {
        let version = try fields.versionAndFlags().version
        let sizes = try fields.number(size: 2)
        let offsetSize = sizes >> 12
        let lengthSize = sizes >> 8 & 15
        let baseSize = sizes >> 4 & 15
        let indexSize = version == 0 ? 0 : sizes & 15
        let idSize = version < 2 ? 2 : 4
        var extentTotal = 0
        for _ in 0..<(try fields.number(size: idSize)) {
            let id = try fields.number(size: idSize)
            let method = try version == 0 ? 0 : fields.number(size: 2) & 15
            let isInThisFile = try fields.number(size: 2) == 0
            let store = method == 0 ? file : inlineData
            let base = try store.lowerBound + Int64(fields.number(size: baseSize))
            let count = try fields.number(size: 2)
            extentTotal += count
            guard extentTotal <= Self.extentLimit else { throw FieldReader.Malformed() }
            var extents: [Range<Int64>] = []
            for _ in 0..<count {
                try fields.skip(indexSize)
                let start = try base + Int64(fields.number(size: offsetSize))
                let length = try Int64(fields.number(size: lengthSize))
                extents.append(start..<(length == 0 ? max(start, store.upperBound) : start + length))
            }
            if isInThisFile, method <= 1 { items[id, default: Item()].extents = extents }
        }
    }

    private mutating func readReferences(_ fields: inout FieldReader) throws {
        let idSize = try fields.versionAndFlags().version == 0 ? 2 : 4
        for box in try fields.boxes() {
            var entry = box.content
            let id = try entry.number(size: idSize)
            for _ in 0..<(try entry.number(size: 2)) {
                items[id, default: Item()].references[box.type, default: []].append(try entry.number(size: idSize))
            }
        }
    }

    private mutating func readProperties(_ boxes: [FieldReader.Box]) throws {
        let list = try boxes.first { $0.type == "ipco" }?.content.boxes() ?? []
        let propertyLimit = 255
        for box in boxes where box.type == "ipma" {
            var fields = box.content
            let header = try fields.versionAndFlags()
            let entrySize = header.flags & 1 == 0 ? 1 : 2
            let essentialBit = 1 << (8 * entrySize - 1)
            for _ in 0..<(try fields.number(size: 4)) {
                let id = try fields.number(size: header.version == 0 ? 2 : 4)
                var properties = items[id]?.properties ?? []
                for _ in 0..<(try fields.number(size: 1)) {
                    let entry = try fields.number(size: entrySize)
                    // They count from 1, and 0 stands for none.
                    let index = (entry & ~essentialBit) - 1
                    guard index < list.count, properties.count < propertyLimit else { throw FieldReader.Malformed() }
                    if index < 0 { continue }
                    properties.append(
                        Property(
                            index: index, type: list[index].type, content: list[index].content,
                            isEssential: entry & essentialBit != 0))
                }
                items[id, default: Item()].properties = properties
            }
        }
    }
}
