/// Reads the big-endian fields of a box that is in memory, one after another.
struct FieldReader {
    /// The box ends before a field does, or holds nonsense.
    struct Malformed: Error {}

    struct Box {
        let type: String
        let content: FieldReader
    }

    private(set) var rest: ArraySlice<UInt8>

    init(_ bytes: ArraySlice<UInt8>) { rest = bytes }

    mutating func bytes(_ count: Int) throws(Malformed) -> ArraySlice<UInt8> {
        guard (0...rest.count).contains(count) else { throw Malformed() }
        defer { rest = rest.dropFirst(count) }
        return rest.prefix(count)
    }

    mutating func skip(_ count: Int) throws(Malformed) { _ = try bytes(count) }

    /// Never negative, and small enough that sums of a few cannot overflow.
    mutating func number(size: Int) throws(Malformed) -> Int {
        let largest: UInt64 = 1 << 56
        guard size <= 8 else { throw Malformed() }
        let value = try bytes(size).reduce(UInt64(0)) { $0 << 8 | UInt64($1) }
        guard value <= largest else { throw Malformed() }
        return Int(value)
    }

    mutating func code() throws(Malformed) -> String { String(decoding: try bytes(4), as: UTF8.self) }

    /// The opening of a full box.
    mutating func versionAndFlags() throws(Malformed) -> (version: Int, flags: Int) {
        (try number(size: 1), try number(size: 3))
    }

    /// The boxes that fill the rest.
    func boxes() throws(Malformed) -> [Box] {
        let headerSize = 8
        var reader = self
        var found: [Box] = []
        while reader.rest.count >= headerSize {
            let stated = try reader.number(size: 4)
            let type = try reader.code()
            let length =
                switch stated {
                case 0: reader.rest.count
                case 1: try reader.number(size: 8) - headerSize - 8
                default: stated - headerSize
                }
            found.append(Box(type: type, content: FieldReader(try reader.bytes(length))))
        }
        return found
    }
}
