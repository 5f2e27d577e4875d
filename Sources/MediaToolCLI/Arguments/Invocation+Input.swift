import FoundationEssentials
import MediaToolkit
import SystemSupport

extension Option {
    private static let limits = MediaLimits()

    static let track = Option(
        "track", value: "N", help: "The video track, as 'info' numbers it (default: the moving picture).")
    static let maxPixels = Option(
        "max-pixels", value: "N", help: "Refuse frames of more pixels (default: \(limits.maximumPixels)).")
    static let maxTimes = Option(
        "max-times", value: "N", help: "Refuse to take more pictures (default: \(limits.maximumTimes)).")
    static let maxTracks = Option(
        "max-tracks", value: "N", help: "Refuse files of more tracks (default: \(limits.maximumTracks)).")
    static let maxInputSize = Option(
        "max-input-size", value: "SIZE",
        help: "Refuse more from a pipe or URL (default: \(Quantity.text(limits.maximumInputBytes))).")

    /// For every command that reads media.
    static let input = [track, maxPixels, maxTimes, maxTracks, maxInputSize]
}

extension Invocation {
    /// The asset that the first operand names.
    func asset() throws -> MediaAsset {
        MediaAsset(url: try (operands.first ?? Word("")).inputURL, options: try assetOptions())
    }

    func assetOptions() throws -> MediaAsset.Options {
        var options = MediaAsset.Options()
        options.videoTrack = try integer(.track, in: 0...Int.max)
        if let pixels = try quantity(.maxPixels) { options.limits.maximumPixels = Int(pixels) }
        if let times = try quantity(.maxTimes) { options.limits.maximumTimes = Int(times) }
        if let tracks = try quantity(.maxTracks) { options.limits.maximumTracks = Int(tracks) }
        if let bytes = try quantity(.maxInputSize) { options.limits.maximumInputBytes = bytes }
        return options
    }
}

extension Word {
    /// What an INPUT stands for: standard input, a URL or a path.
    var inputURL: URL {
        get throws(MediaError) {
            if text == "-" { return MediaAsset.standardInput }
            if bytes.isEmpty {
                throw MediaError(.usage, "The input's name is empty. Pass a path, a URL, or - for standard input.")
            }
            let scheme = text.prefix { $0.isASCII && ($0.isLetter || $0.isNumber) }
            guard !scheme.isEmpty, text.dropFirst(scheme.count).hasPrefix("://"), status == nil else { return url }
            guard let address = URL(string: text) else {
                throw MediaError(.usage, "'\(shownSafely)' is not a valid URL. Check its spelling.")
            }
            return address
        }
    }
}
