import Synchronization
import SystemSupport

/// What all requests for one asset share, those for a playlist's segments too: options, secrets and the byte limit.
final class RemoteSession: Sendable {
    private static let maximumRedirects = 10
    let options: NetworkOptions
    let cache: MediaCache?
    private let root: WebAddress
    private let headerLines: [String]
    private let signatureParameters: Set<String>
    private let byteLimit: Int64
    private let downloaded = Atomic<Int64>(0)

    init(root: WebAddress, options: MediaAsset.Options) throws(MediaError) {
        (self.root, self.options, cache) = (root, options.network, options.cache)
        headerLines = try options.network.headerLines()
        signatureParameters = Set(options.network.signatureParameters.map { $0.lowercased() })
        byteLimit = options.limits.maximumInputBytes
    }

    func downloadKey(for address: WebAddress) -> CacheKey {
        CacheKey(.download, [address.text(omitting: signatureParameters)])
    }

    func retries(for address: WebAddress) -> RetrySchedule {
        RetrySchedule(name: address.name, maximumRetries: options.maximumRetries)
    }

    /// Counts bytes that arrived against the limit.
    func count(downloaded count: Int) throws(MediaError) {
        guard downloaded.add(Int64(count), ordering: .relaxed).newValue > byteLimit else { return }
        throw MediaError(
            .limitExceeded, "Over \(Quantity.text(byteLimit)) came from \(root.name). Raise --max-input-size.")
    }

    /// Makes one attempt, following redirects. The answer's status is 200, 206, 304 or 416.
    /// - Throws: `TransientFailure` where another attempt is worth making.
    func get(
        _ address: WebAddress, range: Range<Int64>?, conditions: [String] = [], isHead: Bool = false,
        interrupt: Interrupt
    ) throws
        -> HTTPTransfer
    {
        let lines = conditions + (range.map { ["Range: bytes=\($0.lowerBound)-\($0.upperBound - 1)"] } ?? [])
        var target = address
        for _ in 0...Self.maximumRedirects {
            let isTrusted = target.origin == root.origin
            let transfer = try HTTPTransfer(
                target, isHead: isHead, headers: lines + (isTrusted ? headerLines : []),
                credentials: target.credentials ?? (isTrusted ? root.credentials : nil), options: options,
                interrupt: interrupt)
            let response = transfer.response
            switch response.status {
            case 200, 206, 416: return transfer
            case 304 where !conditions.isEmpty: return transfer
            case 301, 302, 303, 307, 308:
                guard let next = response["location"].flatMap({ WebAddress($0, relativeTo: target) }) else {
                    throw MediaError(
                        .network, "\(address.name) redirects to something that is no http or https URL. Check the URL.")
                }
                target = next
            default: throw Self.failure(response, name: address.name)
            }
        }
        throw MediaError(.network, "\(address.name) redirects over \(Self.maximumRedirects) times. Pass the final URL.")
    }

    private static func failure(_ response: HTTPResponse, name: String) -> any Error {
        let status = "HTTP \(response.status)"
        return switch response.status {
        case 404, 410: MediaError(.notFound, "\(name) is not on the server (\(status)). Check the URL.")
        case 401, 403:
            MediaError(
                .notFound,
                "Access to \(name) was refused (\(status)). Its signature may have expired: get a fresh URL, "
                    + "or pass credentials with --header.")
        case 407: MediaError(.network, "The proxy refused \(name) (\(status)). Check the proxy's credentials.")
        case 408, 425, 429, 500...: TransientFailure("the server answered \(status)", retryAfter: response.retryAfter)
        default: MediaError(.notFound, "The server does not give out \(name) (\(status)). Check the URL.")
        }
    }
}
