public import FoundationEssentials
import SystemSupport

extension MediaAsset {
    /// How an asset is read.
    public struct Options: Sendable {
        /// Bounds on what a file may ask of the machine.
        public var limits = MediaLimits()
        /// The `id` of the track to take pictures from. By default a moving picture is preferred to a still or cover.
        public var videoTrackID: Int?
        /// How a URL is fetched.
        public var network = NetworkOptions()
        /// Where the bytes fetched from a URL are kept; nil keeps none afterwards. The default is the user's cache.
        ///
        /// Reading a local file never touches it.
        public var cache: MediaCache? = MediaCache()

        /// The default options.
        public init() {}
    }

    /// The URL that stands for the process's standard input.
    public static var standardInput: URL { LocalSource.standardInput.url }

    var isRemote: Bool { url.scheme != nil && !url.isFileURL }

    /// Opens the bytes alone, anew. For a URL this asks the server for the file's version.
    package func openSource(_ interrupt: Interrupt) throws -> any ByteSource {
        guard isRemote else {
            let limit = options.limits.maximumInputBytes
            return try LocalSource(path: FilePath(url), byteLimit: limit, interrupt: interrupt)
        }
        guard let scheme = url.scheme?.lowercased(), scheme == "http" || scheme == "https" else {
            throw MediaError(
                .usage, "URLs of the scheme '\(url.scheme ?? "")' are not supported. Pass a file, or an http(s) URL.")
        }
        guard let address = WebAddress(url.absoluteString) else {
            throw MediaError(.usage, "The \(scheme) URL is not valid. Check its host and port.")
        }
        let session = try RemoteSession(root: address, options: options)
        return try RemoteInput(address, in: session, interrupt: interrupt)
    }
}
