/// What a unit of H.264 or HEVC holds, as far as that matters here.
package enum NALKind: Sendable {
    /// A picture after which nothing depends on anything before it.
    case idrPicture
    case picture
    case videoSet, sequenceSet, pictureSet
    case sei
    /// A delimiter, filler, or other data that concerns its own frame alone.
    case aside
    case other

    /// From the first byte of a unit.
    package init(header: UInt8, isHEVC: Bool) {
        let type = Self.type(inHeader: header, isHEVC: isHEVC)
        self = isHEVC ? Self.ofHEVC(type) : Self.ofH264(type)
    }

    package var isPicture: Bool { self == .idrPicture || self == .picture }
    package var isParameterSet: Bool { self == .videoSet || self == .sequenceSet || self == .pictureSet }

    /// The standards' `nal_unit_type`.
    package static func type(inHeader header: UInt8, isHEVC: Bool) -> UInt8 {
        isHEVC ? (header >> 1) & 63 : header & 31
    }

    private static func ofH264(_ type: UInt8) -> NALKind {
        switch type {
        case 1: .picture
        case 5: .idrPicture
        case 6: .sei
        case 7: .sequenceSet
        case 8: .pictureSet
        case 9, 12: .aside
        default: .other
        }
    }

    private static func ofHEVC(_ type: UInt8) -> NALKind {
        switch type {
        case 19, 20: .idrPicture
        case 0..<32: .picture
        case 32: .videoSet
        case 33: .sequenceSet
        case 34: .pictureSet
        case 35, 38, 62: .aside
        case 39, 40: .sei
        default: .other
        }
    }
}
