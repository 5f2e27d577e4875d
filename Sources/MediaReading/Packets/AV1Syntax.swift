import FFmpegCore

/// Just enough of AV1 to find the shown frames that no other frame depends on. Names follow section 5 of its
/// specification.
struct AV1Syntax {
    private enum UnitType: UInt8 {
        case sequenceHeader = 1
        case temporalDelimiter = 2
        case frame = 6
    }

    private struct Unit {
        let type: UnitType?
        let start: Int
        let content: Slice<UnsafeRawBufferPointer>
    }

    /// A switch that the sequence header either sets or leaves to each frame.
    private enum Choice { case off, on, perFrame }

    /// What the sequence header says about the layout of a frame header.
    private struct Sequence {
        var screenContentTools = Choice.off
        var integerMotion = Choice.off
        var orderHintBits = 0
    }

    /// Nil until a sequence header has been seen, and for one with layers, frame ids or timing.
    private var sequence: Sequence?

    /// Nil for other codecs.
    init?(codec: CodecParameters) {
        guard codec.name == "av1" else { return nil }
    }

    /// Takes in the sequence header that a keyframe carries. Packets must come in the order in which they are decoded.
    mutating func learn(from packet: Packet) {
        guard packet.isKey else { return }
        let header = Self.units(in: packet.bytes).last { $0.type == .sequenceHeader }
        sequence = header.flatMap { try? Self.sequence(from: $0) }
    }

    /// How many of the packet's bytes later frames need: none, or those of the hidden frames before the shown one.
    /// Nil if they may need all.
    func lengthWithoutShownFrame(of packet: Packet) -> Int? {
        guard let sequence, !packet.isKey, packet.newConfiguration == nil else { return nil }
        let units = Self.units(in: packet.bytes).filter { $0.type != .temporalDelimiter }
        guard let last = units.last, units.allSatisfy({ $0.type == .frame }),
            (try? Self.isShownAndForgotten(last, in: sequence)) == true
        else { return nil }
        return units.count == 1 ? 0 : last.start
    }

    /// A malformed packet has none.
    private static func units(in bytes: UnsafeRawBufferPointer) -> [Unit] {
        var units: [Unit] = []
        var offset = 0
        while offset < bytes.count {
            let start = offset
            let hasExtension = bytes[start] & 4 != 0
            let hasSize = bytes[start] & 2 != 0
            offset += hasExtension ? 2 : 1
            guard let size = hasSize ? leb128(in: bytes, at: &offset) : bytes.count - offset,
                size >= 0, size <= bytes.count - offset
            else { return [] }
            let type = UnitType(rawValue: bytes[start] >> 3 & 15)
            units.append(Unit(type: type, start: start, content: bytes[offset..<offset + size]))
            offset += size
        }
        return units
    }

    private static func leb128(in bytes: UnsafeRawBufferPointer, at offset: inout Int) -> Int? {
        var value = 0
        for place in 0..<8 where offset < bytes.count {
            let byte = bytes[offset]
            offset += 1
            value |= Int(byte & 0x7F) << (7 * place)
            if byte < 0x80 { return value }
        }
        return nil
    }

    private static func sequence(from unit: Unit) throws -> Sequence? {
        var bits = BitReader(unit.content)
        try bits.skip(4)  // seq_profile, still_picture
        let isReduced = try bits.flag()
        let hasTimingInfo = try bits.flag()
        guard !isReduced, !hasTimingInfo else { return nil }
        let hasDisplayDelays = try bits.flag()
        let operatingPoints = try bits.number(bits: 5) + 1
        let layerMask = try bits.number(bits: 12)
        guard operatingPoints == 1, layerMask == 0 else { return nil }
        let level = try bits.number(bits: 5)
        if level > 7 { try bits.skip(1) }  // seq_tier
        if hasDisplayDelays, try bits.flag() { try bits.skip(4) }
        let widthBits = try bits.number(bits: 4) + 1
        let heightBits = try bits.number(bits: 4) + 1
        try bits.skip(widthBits + heightBits)
        let hasFrameIDs = try bits.flag()
        guard !hasFrameIDs else { return nil }
        try bits.skip(7)  // From use_128x128_superblock to enable_dual_filter.
        let hasOrderHints = try bits.flag()
        if hasOrderHints { try bits.skip(2) }  // enable_jnt_comp, enable_ref_frame_mvs

        func choice() throws -> Choice { try bits.flag() ? .perFrame : bits.flag() ? .on : .off }
        var sequence = Sequence()
        sequence.screenContentTools = try choice()
        if sequence.screenContentTools != .off { sequence.integerMotion = try choice() }
        if hasOrderHints { sequence.orderHintBits = try bits.number(bits: 3) + 1 }
        return sequence
    }

    /// Whether the frame is shown at once, and kept in no reference slot.
    private static func isShownAndForgotten(_ unit: Unit, in sequence: Sequence) throws -> Bool {
        let interFrame = 1
        var bits = BitReader(unit.content)
        let showsExistingFrame = try bits.flag()
        let type = try bits.number(bits: 2)
        let isShown = try bits.flag()
        // Such a frame can empty reference slots.
        let isErrorResilient = try bits.flag()
        guard !showsExistingFrame, type == interFrame, isShown, !isErrorResilient else { return false }
        try bits.skip(1)  // disable_cdf_update
        let hasScreenTools =
            try sequence.screenContentTools == .perFrame ? bits.flag() : sequence.screenContentTools == .on
        if hasScreenTools, sequence.integerMotion == .perFrame { try bits.skip(1) }
        try bits.skip(1 + sequence.orderHintBits + 3)  // frame_size_override_flag, order_hint, primary_ref_frame
        let refreshedSlots = try bits.number(bits: 8)
        return refreshedSlots == 0
    }
}
