import FFmpegCore

/// Why a video would not play everywhere.
package enum VideoUnsafety: Hashable, Sendable, CustomStringConvertible {
    case codec(String)
    case hdr
    case pixelFormat(String?)
    case interlaced, profile, oddSide

    /// Nil for progressive 8-bit 4:2:0 SDR H.264 with even sides.
    package init?(of codec: CodecParameters) {
        if codec.name != "h264" {
            self = .codec(codec.name)
        } else if codec.color.isHDR {
            self = .hdr
        } else if !codec.pixelFormat.isEightBit420 {
            self = .pixelFormat(codec.pixelFormat.name)
        } else if codec.isInterlaced {
            self = .interlaced
        } else if let profile = codec.profile, profile.contains(":") || profile.contains("10") {
            self = .profile
        } else if !codec.size.hasEvenSides {
            self = .oddSide
        } else {
            return nil
        }
    }

    /// Finishes the sentence "The video is encoded: ...".
    package var description: String {
        switch self {
        case .codec(let name): "it is \(name), not H.264"
        case .hdr: "it is HDR"
        case .pixelFormat(let name): "it is \(name ?? "of an unknown format"), not 8-bit 4:2:0"
        case .interlaced: "it is interlaced"
        case .profile: "few devices play its profile"
        case .oddSide: "it has an odd side"
        }
    }
}
