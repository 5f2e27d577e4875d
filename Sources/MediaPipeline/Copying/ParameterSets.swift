import FFmpegCore
import MediaReading

/// The parameter sets of an H.264 or HEVC stream: what an MP4 must list up front for every decoder to play it.
struct ParameterSets {
    private(set) var units: [[UInt8]]
    /// A record for the MP4, if the source's own will not do.
    private(set) var completedConfiguration: [UInt8]?
    private let syntax: NALSyntax
    private var isHEVC: Bool { syntax.isHEVC }

    init(codec: CodecParameters, keyframe: Packet, syntax: NALSyntax, keepsUserData: Bool) throws {
        self.syntax = syntax
        let record = codec.configuration
        units = Self.units(inConfiguration: record, isHEVC: syntax.isHEVC)
        guard !units.contains(where: isSequenceSet) else {
            // A configuration can hold makers' notes too.
            let cleaned = keepsUserData ? units : units.compactMap(syntax.removingUserData(fromUnit:))
            guard cleaned != units else { return }
            units = cleaned
            let withStartCodes: [UInt8] = units.flatMap { [0, 0, 0, 1] + $0 }
            completedConfiguration =
                syntax.lengthSize.map { self.record(like: record, lengthSize: $0) } ?? withStartCodes
            return
        }
        units = syntax.units(in: keyframe.bytes).filter(isParameterSet).map(Array.init)
        guard units.contains(where: isSequenceSet), let lengthSize = syntax.lengthSize else {
            throw CopyObstacle.missingParameterSets
        }
        completedConfiguration = self.record(like: record, lengthSize: lengthSize)
    }

    /// How the sets that a packet brings differ from these.
    enum Change { case none, pictureSets, format }

    func change(in packet: Packet) -> Change {
        let inBand = syntax.units(in: packet.bytes).filter(isParameterSet).map(Array.init)
        let announced = Self.units(inConfiguration: packet.newConfiguration ?? [], isHEVC: isHEVC)
        func isNew(_ unit: [UInt8]) -> Bool { isParameterSet(unit) && !units.contains(unit) }
        if announced.contains(where: isNew) || inBand.contains(where: { isNew($0) && isSequenceSet($0) }) {
            return .format
        }
        return inBand.contains(where: isNew) ? .pictureSets : .none
    }

    /// An H.264 id that no sequence or picture set has.
    var unusedID: Int? {
        let used = units.map { Self.leadingNumber(in: $0.dropFirst(isSequenceSet($0) ? 4 : 1)) }
        return used.contains(nil) ? nil : (0..<32).first { !used.contains($0) }
    }

    /// These sets and those of another H.264 configuration.
    func adding(configuration: [UInt8]) -> ParameterSets {
        var all = self
        all.units += Self.units(inConfiguration: configuration, isHEVC: false)
        return all
    }

    /// An `avcC` record for 8-bit 4:2:0, with the profile and level that cover every set.
    func avcRecord(lengthSize: Int) -> [UInt8] {
        let sequences = units.filter { isSequenceSet($0) && $0.count > 3 }.prefix(31)
        let pictures = units.filter { syntax.kind(of: $0) == .pictureSet }.prefix(255)
        let profile = sequences.map { $0[1] }.max() ?? 0
        var record: [UInt8] = [1, profile, sequences.reduce(0xFF) { $0 & $1[2] }, sequences.map { $0[3] }.max() ?? 0]
        record += [0xFC | UInt8(lengthSize - 1), 0xE0 | UInt8(sequences.count)] + sequences.flatMap(Self.withLength)
        record += [UInt8(pictures.count)] + pictures.flatMap(Self.withLength)
        return record + (profile >= 100 ? [0xFD, 0xF8, 0xF8, 0] : [])
    }

    private func record(like original: [UInt8], lengthSize: Int) -> [UInt8] {
        isHEVC ? hevcRecord(header: original.prefix(22)) : avcRecord(lengthSize: lengthSize)
    }

    private func hevcRecord(header: ArraySlice<UInt8>) -> [UInt8] {
        let groups = Dictionary(grouping: units) { NALKind.type(inHeader: $0[0], isHEVC: true) }
        let arrays = groups.sorted { $0.key < $1.key }.flatMap { type, all -> [UInt8] in
            let members = all.prefix(255)
            return [0x80 | type, 0, UInt8(members.count)] + members.flatMap(Self.withLength)
        }
        return header + [UInt8(groups.count)] + arrays
    }

    private func isParameterSet(_ unit: some Collection<UInt8>) -> Bool { syntax.kind(of: unit).isParameterSet }

    private func isSequenceSet(_ unit: [UInt8]) -> Bool { syntax.kind(of: unit) == .sequenceSet }

    private static func withLength(_ unit: [UInt8]) -> [UInt8] {
        [UInt8(truncatingIfNeeded: unit.count >> 8), UInt8(truncatingIfNeeded: unit.count)] + unit
    }

    /// The Exp-Golomb number at the start of the bytes.
    private static func leadingNumber(in bytes: ArraySlice<UInt8>) -> Int? {
        let bits = (bytes + [0, 0, 0, 0]).prefix(4).reduce(UInt32(0)) { $0 << 8 | UInt32($1) }
        let zeros = bits.leadingZeroBitCount
        return zeros <= 8 ? Int(bits >> (31 - 2 * zeros)) - 1 : nil
    }

    private static func units(inConfiguration bytes: [UInt8], isHEVC: Bool) -> [[UInt8]] {
        if bytes.starts(with: [0, 0]) {
            return bytes.withUnsafeBytes { NALSyntax.unitsBetweenStartCodes(in: $0).map(Array.init) }
        }
        var rest = bytes.dropFirst(isHEVC ? 22 : 5)
        var units = [[UInt8]]()
        func number(_ size: Int) -> Int { (0..<size).reduce(0) { value, _ in value << 8 | Int(rest.popFirst() ?? 0) } }
        func read(_ count: Int) {
            for _ in 0..<count where !rest.isEmpty {
                let length = number(2)
                var unit = Array(rest.prefix(length))
                while unit.last == 0 { unit.removeLast() }
                units += unit.isEmpty ? [] : [unit]
                rest = rest.dropFirst(length)
            }
        }
        if isHEVC {
            for _ in 0..<number(1) { read(number(3) & 0xFFFF) }
        } else {
            read(number(1) & 31)
            read(number(1))
        }
        return units
    }
}
