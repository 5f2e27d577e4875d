public import FoundationEssentials
import SystemSupport

extension MediaAsset {
    /// How an asset is read.
    public struct Options: Sendable {
        /// Bounds on what a file may ask of the machine.
        public var limits = MediaLimits()
        /// The `id` of the track to take pictures from. By default a moving picture is preferred to a still or cover.
        public var videoTrack: Int?

        /// The default options.
        public init() {}
    }

    /// The URL that stands for the process's standard input.
    public static var standardInput: URL { LocalSource.standardInput.url }

    func openSource(_ interrupt: Interrupt) throws -> any ByteSource {
        guard url.scheme == nil || url.isFileURL else {
            throw MediaError(.usage, "URLs of the scheme '\(url.scheme ?? "")' are not supported. Pass a file.")
        }
        return try LocalSource(path: FilePath(url), byteLimit: options.limits.maximumInputBytes, interrupt: interrupt)
    }
}
