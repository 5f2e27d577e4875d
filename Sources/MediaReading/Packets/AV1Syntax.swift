import FFmpegCore

/// Just enough of AV1 to tell which frames depend on which. Names follow section 5 of its specification.
struct AV1Syntax {
    /// One bit for each of the eight reference slots.
    typealias Slots = UInt8

    struct FrameHeader {
        /// Where the frame lies in its packet.
        let bytes: Range<Int>
        var isShown = true
        /// Whether it only shows a frame that was decoded earlier.
        var isReplay = false
        var reads: Slots = 0
        var refreshes: Slots = 0
    }

    private enum UnitType: UInt8 {
        case sequenceHeader = 1
        case temporalDelimiter = 2
        case frameHeader = 3
        case frame = 6
    }

    private struct Unit {
        let type: UnitType?
        let bytes: Range<Int>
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

    /// Takes in the sequence header that a keyframe carries. Packets must come in the order in which they are decoded.
    mutating func learn(from packet: Packet) {
        guard packet.isKey else { return }
        let header = Self.units(in: packet.bytes).last { $0.type == .sequenceHeader }
        sequence = header.flatMap { try? Self.sequence(from: $0) }
    }

    /// Whether the packet opens with a shown keyframe, which refreshes every slot.
    static func startsAfresh(_ packet: Packet) -> Bool {
        let shownKeyframe: UInt8 = 0b0001
        guard packet.isKey else { return false }
        let first = units(in: packet.bytes).first { $0.type == .frame || $0.type == .frameHeader }
        return first?.content.first.map { $0 >> 4 } == shownKeyframe
    }

    /// Nil unless the packet holds nothing but plain inter frames and replays.
    func frames(in packet: Packet) -> [FrameHeader]? {
        guard let sequence, packet.newConfiguration == nil else { return nil }
        let units = Self.units(in: packet.bytes).filter { $0.type != .temporalDelimiter }
        let frames = units.compactMap { try? Self.frameHeader(from: $0, in: sequence) }
        return frames.isEmpty || frames.count < units.count ? nil : frames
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
            units.append(Unit(type: type, bytes: start..<offset + size, content: bytes[offset..<offset + size]))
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

    private static func frameHeader(from unit: Unit, in sequence: Sequence) throws -> FrameHeader? {
        let interFrame = 1
        let referenceCount = 7
        guard unit.type == .frame || unit.type == .frameHeader else { return nil }
        var bits = BitReader(unit.content)
        var header = FrameHeader(bytes: unit.bytes)
        header.isReplay = try bits.flag()
        if header.isReplay {
            header.reads = 1 << (try bits.number(bits: 3))
            return header
        }
        guard unit.type == .frame, try bits.number(bits: 2) == interFrame else { return nil }
        header.isShown = try bits.flag()
        if !header.isShown { try bits.skip(1) }  // showable_frame
        // Such a frame checks every slot.
        let isErrorResilient = try bits.flag()
        guard !isErrorResilient else { return nil }
        try bits.skip(1)  // disable_cdf_update
        let tools = sequence.screenContentTools
        let hasScreenTools = try tools == .perFrame ? bits.flag() : tools == .on
        if hasScreenTools, sequence.integerMotion == .perFrame { try bits.skip(1) }
        try bits.skip(1 + sequence.orderHintBits + 3)  // frame_size_override_flag, order_hint, primary_ref_frame
        header.refreshes = Slots(try bits.number(bits: 8))
        // Such a frame works out its references from every slot.
        let hasShortSignalling = try sequence.orderHintBits > 0 && bits.flag()
        guard !hasShortSignalling else { return nil }
        for _ in 0..<referenceCount { header.reads |= 1 << (try bits.number(bits: 3)) }
        return header
    }
}
