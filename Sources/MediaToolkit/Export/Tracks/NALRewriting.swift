import FFmpegCore

extension Packet {
    /// A packet like this one with the given units, each behind its length or, with no length size, a start code.
    func holding(_ units: [UnsafeRawBufferPointer], lengthSize: Int?) throws -> Packet {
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
    /// x264's note stays, because decoders read it to work round that encoder's old faults.
    func removingUserData(from packet: Packet) throws -> Packet {
        let all = units(in: packet.bytes)
        let kept = all.filter { unit in
            guard isHEVC ? type(of: unit) == 39 || type(of: unit) == 40 : type(of: unit) == 6 else { return true }
            let isUserData = unit.dropFirst(isHEVC ? 2 : 1).first == 5 && !unit.prefix(64).contains("x264 - core".utf8)
            return !isUserData && !unit.contains("MDPM".utf8)
        }
        return kept.count == all.count || kept.isEmpty ? packet : try packet.holding(kept, lengthSize: lengthSize)
    }
}
