public import FoundationEssentials
import SystemSupport

extension MediaAsset {
    /// How an asset is read.
    public struct Options: Sendable {
        /// Bounds on what a file may ask of the machine.
        public var limits = MediaLimits()
        /// The `id` of the track to take pictures from. By default a moving picture is preferred to a still or cover.
        public var videoTrackID: Int?
        /// The track that `audioTrack` and an `AssetReader` take sound from. By default it is the file's own default.
        public var audioTrack: AudioTrackChoice?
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

    var isRemote: Bool { data == nil && url.scheme != nil && !url.isFileURL }
    /// The local file, if the asset is one.
    var path: FilePath? { data == nil && !isRemote ? FilePath(url) : nil }

    /// Opens the bytes alone, anew. For a URL this asks the server for the file's version.
    package func openSource(_ interrupt: Interrupt) throws -> any ByteSource {
        if let data { return MemorySource(data, name: "the data") }
        let limit = options.limits.maximumInputBytes
        guard isRemote else { return try LocalSource(path: FilePath(url), byteLimit: limit, interrupt: interrupt) }
        return try RemoteInput(
            url, options: options.network, cache: options.cache, byteLimit: limit, interrupt: interrupt)
    }
}
