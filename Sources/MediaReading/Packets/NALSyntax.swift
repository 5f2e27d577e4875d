import FFmpegCore
import SystemSupport

/// Just enough of H.264 and HEVC to tell which packets other frames depend on.
package struct NALSyntax: Sendable {
    package let isHEVC: Bool
    /// The size of each unit's length field; nil where units are set apart by start codes.
    package let lengthSize: Int?
    /// HEVC's highest temporal layer. Only there does "non-reference" mean that nothing at all refers to a frame.
    private var topLayer: UInt8?

    /// Nil for other codecs.
    package init?(codec: CodecParameters) {
        guard codec.name == "h264" || codec.name == "hevc" else { return nil }
        isHEVC = codec.name == "hevc"
        let configuration = codec.configuration
        let field = isHEVC ? 21 : 4
        let isRecord = configuration.count > field + 1 && !configuration.starts(with: [0, 0])
        lengthSize = isRecord ? Int(configuration[field] & 3) + 1 : nil
        learn(configuration: configuration)
    }

    /// Takes in a decoder configuration, in either form: both hold each SPS behind its two-byte header.
    mutating func learn(configuration: [UInt8]) {
        guard isHEVC else { return }
        let sequenceSetHeader: [UInt8] = [33 << 1, 1]
        for header in configuration.ranges(of: sequenceSetHeader) where header.upperBound < configuration.count {
            topLayer = max(topLayer ?? 0, configuration[header.upperBound] >> 1 & 7)
        }
    }

    /// Takes in the parameter sets that a keyframe carries.
    mutating func learn(from packet: Packet) {
        if let configuration = packet.newConfiguration { learn(configuration: configuration) }
        guard isHEVC, packet.isKey else { return }
        for unit in units(in: packet.bytes) where kind(of: unit) == .sequenceSet {
            learn(configuration: Array(unit.prefix(3)))
        }
    }

    /// Whether leaving the packet out changes no other frame.
    package func isDisposable(_ packet: Packet) -> Bool {
        guard !packet.isKey, packet.newConfiguration == nil else { return false }
        var hasPicture = false
        for unit in units(in: packet.bytes) {
            switch kind(of: unit) {
            case .picture where isUnreferenced(unit): hasPicture = true
            case .sei, .aside: break
            // Parameter sets outlive their packet.
            default: return false
            }
        }
        return hasPicture
    }

    private func isUnreferenced(_ picture: UnsafeRawBufferPointer) -> Bool {
        let referenceBits: UInt8 = 0x60
        guard isHEVC else { return picture[0] & referenceBits == 0 }
        guard picture.count > 1 else { return false }
        let type = NALKind.type(inHeader: picture[0], isHEVC: true)
        let isNonReference = type <= 8 && type.isMultiple(of: 2)
        let layer = (picture[1] & 7) &- 1
        return isNonReference && layer == topLayer
    }

    package func isIDR(_ packet: Packet) -> Bool { units(in: packet.bytes).contains { kind(of: $0) == .idrPicture } }

    package func kind(of unit: some Collection<UInt8>) -> NALKind {
        unit.first.map { NALKind(header: $0, isHEVC: isHEVC) } ?? .other
    }

    /// The units of a packet, none of them empty. A malformed packet has none.
    package func units(in bytes: UnsafeRawBufferPointer) -> [UnsafeRawBufferPointer] {
        guard let lengthSize else { return Self.unitsBetweenStartCodes(in: bytes) }
        var units = [UnsafeRawBufferPointer]()
        var offset = 0
        while bytes.count - offset > lengthSize {
            let length = bytes[offset..<offset + lengthSize].reduce(0) { $0 << 8 | Int($1) }
            offset += lengthSize
            guard length <= bytes.count - offset else { return [] }
            if length > 0 { units.append(UnsafeRawBufferPointer(rebasing: bytes[offset..<offset + length])) }
            offset += length
        }
        return units
    }

    package static func unitsBetweenStartCodes(in bytes: UnsafeRawBufferPointer) -> [UnsafeRawBufferPointer] {
        var starts = [Int]()
        var offset = 2
        while offset < bytes.count {
            if bytes[offset] == 1, bytes[offset - 1] == 0, bytes[offset - 2] == 0 { starts.append(offset + 1) }
            offset += bytes[offset] == 0 ? 1 : 3
        }
        return zip(starts, starts.dropFirst().map { $0 - 3 } + [bytes.count]).compactMap { start, limit in
            var end = limit
            while end > start, bytes[end - 1] == 0 { end -= 1 }
            return end > start ? UnsafeRawBufferPointer(rebasing: bytes[start..<end]) : nil
        }
    }
}
