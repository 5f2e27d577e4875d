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
        let hasUserData = all.contains { kind(of: $0) == .sei && removingUserData(fromUnit: Array($0)) != Array($0) }
        guard hasUserData else { return packet }
        return try packet.holding(all.compactMap { removingUserData(fromUnit: Array($0)) }, lengthSize: lengthSize)
    }

    /// Nil if nothing is left of the unit.
    func removingUserData(fromUnit unit: [UInt8]) -> [UInt8]? {
        guard kind(of: unit) == .sei else { return unit }
        let headerSize = isHEVC ? 2 : 1
        // What cannot be parsed cannot be vouched for.
        guard let messages = SEIMessage.list(in: unit.dropFirst(headerSize)) else { return nil }
        let kept = messages.filter { !$0.isPrivate }
        if kept.count == messages.count { return unit }
        return kept.isEmpty ? nil : unit.prefix(headerSize) + SEIMessage.unitBody(of: kept)
    }

}
