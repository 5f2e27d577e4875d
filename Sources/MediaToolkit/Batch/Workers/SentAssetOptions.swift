import FoundationEssentials
import SystemSupport

/// `MediaAsset.Options` on their way to a worker. They go over its socket, so no header shows on a command line.
struct SentAssetOptions: Codable, Sendable {
    private struct Cache: Codable {
        let folder: String
        let maximumAge: Duration
        let maximumEntries: Int
        let maximumBytes, minimumFreeBytes: Int64
    }

    private let limits: MediaLimits
    private let videoTrack: Int?
    private let headers: [String: String]
    private let certificateAuthorities: String?
    private let timeout: Duration
    private let maximumRetries: Int
    private let signatureParameters: Set<String>
    private let isPublicOnly: Bool
    private let cache: Cache?

    init(_ options: MediaAsset.Options) {
        let network = options.network
        (limits, videoTrack, headers, timeout) = (
            options.limits, options.videoTrackID, network.headers, network.timeout
        )
        (maximumRetries, signatureParameters) = (network.maximumRetries, network.signatureParameters)
        isPublicOnly = network.allowsOnlyPublicAddresses
        certificateAuthorities = network.certificateAuthorities.map { FilePath($0).percentEncoded }
        cache = options.cache.map {
            Cache(
                folder: FilePath($0.folder).percentEncoded, maximumAge: $0.policy.maximumAge,
                maximumEntries: $0.policy.maximumEntries, maximumBytes: $0.policy.maximumBytes,
                minimumFreeBytes: $0.policy.minimumFreeBytes)
        }
    }

    var options: MediaAsset.Options {
        var (options, network) = (MediaAsset.Options(), NetworkOptions())
        (network.headers, network.timeout) = (headers, timeout)
        (network.maximumRetries, network.signatureParameters) = (maximumRetries, signatureParameters)
        network.allowsOnlyPublicAddresses = isPublicOnly
        network.certificateAuthorities = certificateAuthorities.map { FilePath(percentEncoded: $0).url }
        (options.limits, options.videoTrackID, options.network) = (limits, videoTrack, network)
        options.cache = cache.map { cache in
            var policy = MediaCache.Policy()
            (policy.maximumAge, policy.maximumEntries) = (cache.maximumAge, cache.maximumEntries)
            (policy.maximumBytes, policy.minimumFreeBytes) = (cache.maximumBytes, cache.minimumFreeBytes)
            return MediaCache(folder: FilePath(percentEncoded: cache.folder).url, policy: policy)
        }
        return options
    }
}
