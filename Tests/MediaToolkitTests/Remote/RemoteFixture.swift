import Foundation
import MediaToolkit
import SystemSupport
import TestSupport
import Testing

/// A cache of a test's own, and ways to read URLs through it.
struct RemoteFixture {
    let scratch: Scratch
    var options = MediaAsset.Options()

    init() throws {
        scratch = try Scratch()
        var policy = MediaCache.Policy()
        policy.minimumFreeBytes = 0
        options.cache = MediaCache(folder: scratch["cache"], policy: policy)
        options.network.timeout = .seconds(120)
    }

    var cache: MediaCache { options.cache ?? MediaCache(folder: scratch["cache"]) }

    static func noise(_ count: Int, seed: Int = 1) -> [UInt8] {
        var generator = SeededGenerator(seed: seed)
        return (0...count / 8).map { _ in generator.next() }.withUnsafeBytes { Array($0.prefix(count)) }
    }

    func asset(_ url: String) throws -> MediaAsset {
        MediaAsset(url: try #require(URL(string: url)), options: options)
    }

    func open(_ url: String) async throws -> any ByteSource {
        let asset = try asset(url)
        return try await runBlocking { try asset.openSource($0) }
    }

    /// Opens the URL anew, as another process would, and reads from it.
    func read(_ url: String, _ range: Range<Int> = 0..<1 << 30) async throws -> [UInt8] {
        try await open(url).read(range)
    }

    /// The error that reading the URL ends in.
    func failure(_ url: String) async throws -> MediaError {
        try await #require(throws: MediaError.self) { try await read(url) }
    }
}

extension ByteSource {
    func read(_ range: Range<Int>) async throws -> [UInt8] {
        try await runBlocking { try self.bytes(at: Int64(range.lowerBound), count: range.count, interrupt: $0) }
    }
}

/// Compares without printing megabytes when they differ.
func isSame(_ left: some Sequence<UInt8>, _ right: some Sequence<UInt8>) -> Bool { Data(left) == Data(right) }
