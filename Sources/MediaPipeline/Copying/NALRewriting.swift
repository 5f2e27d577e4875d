import FFmpegCore
import MediaReading

extension Packet {
    /// A packet like this one with the given units, each behind its length or, with no length size, a start code.
    func holding(_ units: [some Collection<UInt8>], lengthSize: Int?) throws -> Packet {
        let bytes = units.reduce(into: [UInt8]()) { bytes, unit in
            withUnsafeBytes(of: UInt32(lengthSize == nil ? 1 : unit.count).bigEndian) {
                bytes += $0.suffix(lengthSize ?? 4)
            }
            bytes += unit
        }
        return try Packet(like: self, bytes: bytes)
    }
}

extension NALSyntax {
    /// The packet without makers' private messages, in which camcorders store their position and model.
    func removingUserData(from packet: Packet) throws -> Packet {
        let all = units(in: packet.bytes)
        let hasUserData = all.contains { isSEI($0[0]) && removingUserData(fromUnit: Array($0)) != Array($0) }
        guard hasUserData else { return packet }
        return try packet.holding(all.compactMap { removingUserData(fromUnit: Array($0)) }, lengthSize: lengthSize)
    }

    /// Nil if nothing is left of the unit.
    func removingUserData(fromUnit unit: [UInt8]) -> [UInt8]? {
        guard let first = unit.first, isSEI(first) else { return unit }
        let headerSize = isHEVC ? 2 : 1
        // What cannot be parsed cannot be vouched for.
        guard let messages = SEIMessage.list(in: unit.dropFirst(headerSize)) else { return nil }
        let kept = messages.filter { !$0.isPrivate }
        if kept.count == messages.count { return unit }
        return kept.isEmpty ? nil : unit.prefix(headerSize) + SEIMessage.unitBody(of: kept)
    }

    private func isSEI(_ header: UInt8) -> Bool { isHEVC ? [39, 40].contains(header >> 1 & 63) : header & 31 == 6 }
}

/// One of the messages that an SEI unit holds.
private struct SEIMessage {
    private static let unregisteredUserData = 5
    private static let identifierSize = 16
    private static let stopBit: UInt8 = 0x80

    let type: Int
    let payload: ArraySlice<UInt8>

    /// x264's note stays, because decoders read it to work round that encoder's old faults.
    var isPrivate: Bool {
        type == Self.unregisteredUserData && !payload.dropFirst(Self.identifierSize).starts(with: "x264 - core".utf8)
    }

    static func list(in body: ArraySlice<UInt8>) -> [SEIMessage]? {
        var rest = unescaped(body)[...]
        func number() -> Int? {
            let run = rest.prefix { $0 == 0xFF }.count
            rest.removeFirst(run)
            return rest.popFirst().map { run * 0xFF + Int($0) }
        }
        var messages: [SEIMessage] = []
        while rest.count > 1, rest.first != stopBit || rest.dropFirst().contains(where: { $0 != 0 }) {
            guard let type = number(), let size = number(), size <= rest.count else { return nil }
            messages.append(SEIMessage(type: type, payload: rest.prefix(size)))
            rest.removeFirst(size)
        }
        return messages
    }

    static func unitBody(of messages: [SEIMessage]) -> [UInt8] {
        func spelled(_ number: Int) -> [UInt8] {
            [UInt8](repeating: 0xFF, count: number / 0xFF) + [UInt8(number % 0xFF)]
        }
        return escaped(messages.flatMap { spelled($0.type) + spelled($0.payload.count) + $0.payload } + [stopBit])
    }

    // A 3 after two zeros keeps a unit's bytes from looking like a start code.

    private static func unescaped(_ bytes: ArraySlice<UInt8>) -> [UInt8] {
        var zeros = 0
        return bytes.filter { byte in
            defer { zeros = byte == 0 ? zeros + 1 : 0 }
            return zeros < 2 || byte != 3
        }
    }

    private static func escaped(_ bytes: [UInt8]) -> [UInt8] {
        var result: [UInt8] = []
        for byte in bytes {
            if byte <= 3, result.suffix(2) == [0, 0] { result.append(3) }
            result.append(byte)
        }
        return result
    }
}
