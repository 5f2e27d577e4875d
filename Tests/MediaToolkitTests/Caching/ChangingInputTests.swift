import FFmpegCore
import Foundation
import MediaToolkit
import Synchronization
import TestSupport
import Testing

struct ChangingInputTests {
    let fixture: RemoteFixture
    var scratch: Scratch { fixture.scratch }
    init() throws { fixture = try RemoteFixture() }

    /// Gives an upload, and a function that writes other frames over its second half, once.
    private func upload() throws -> (URL, @Sendable () -> Void) {
        let bytes = try Data(contentsOf: Clip("long.y4m", "", frames: 400).url())
        let url = try scratch.write(bytes, to: "upload.y4m")
        let isDone = Mutex(false)
        return (
            url,
            {
                isDone.withLock { isDone in
                    guard !isDone, let file = FileHandle(forWritingAtPath: url.path) else { return }
                    file.seek(toFileOffset: UInt64(bytes.count - 40000))
                    file.write(Data(repeating: 200, count: 20000))
                    isDone = true
                }
            }
        )
    }

    @Test func anInputThatIsOverwrittenIsNeverStored() async throws {
        let (url, overwrite) = try upload()
        let asset = MediaAsset(url: url)
        let error = await #expect(throws: MediaError.self) {
            try await fixture.cache.export(asset) { _ in overwrite() }
        }
        #expect(error?.message.contains("changed while it was being read") == true)
        #expect(try await fixture.cache.entries().isEmpty)
        // The failure does not stay in the asset.
        #expect(try await !fixture.cache.export(asset).isHit)
    }

    @Test func aRecordingThatOnlyGrowsOrIsRenamedCanBeRead() async throws {
        let url = try scratch.write(Data(contentsOf: Clip("plain.ts").url()), to: "a.ts")
        let asset = MediaAsset(url: url)
        _ = try await asset.load(.container)
        _ = try scratch.bash("head -c 18800 a.ts >> a.ts; mv a.ts b.ts")
        try await ExportSession(asset: asset).export(to: scratch.exported)
        #expect(try Stamp.numbers(in: scratch.exported) == Array(0..<120))
    }

    @Test func aRemoteFileThatChangedIsOpenedAnew() async throws {
        let versions = try [Clip("plain.mp4"), Clip("other.mp4", "-c:v libx264 -qp 1", frames: 200)].map {
            try Array(Data(contentsOf: $0.url()))
        }
        let current = Mutex(0)
        let server = try FaultyServer { request in
            let version = current.withLock { $0 }
            return request.answer(with: versions[1 - version], tag: "\"\(version)\"")
        }
        let asset = try fixture.asset(server.url())
        _ = try await asset.load(.container)
        current.withLock { $0 = 1 }
        #expect(
            await #expect(throws: MediaError.self) {
                try await ExportSession(asset: asset).export(to: scratch.exported)
            }?.code == .network)
        try await ExportSession(asset: asset).export(to: scratch.exported)
        #expect(try Stamp.numbers(in: scratch.exported) == Array(0..<120))
    }

    @Test func aCachedPlaceholderSparesItsSource() async throws {
        let photo = try Data(contentsOf: Clip("photo.jpg", "-q:v 2", filters: "null", tags: "", frames: 1).url())
        let url = try scratch.write(photo, to: "a.jpg")
        for _ in 0..<2 {
            let placeholder = try await fixture.cache.placeholder(for: MediaAsset(url: url), id: "photo")
            #expect(throws: MediaError.self) { try placeholder.write(to: url) }
        }
        #expect(try Data(contentsOf: url) == photo)
    }
}
