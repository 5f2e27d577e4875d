import Foundation
import MediaToolkit
import SystemSupport
import TestSupport
import Testing

struct MediaAssetTests {
    let scratch: Scratch

    init() throws { scratch = try Scratch() }

    @Test func describesTracks() async throws {
        let asset = MediaAsset(url: Project.media("numbered.mp4"))
        #expect(asset.status(of: .duration) == .notYetLoaded)
        let (duration, tracks, isPlayable, isProtected) = try await asset.load(
            .duration, .tracks, .isPlayable, .hasProtectedContent)
        #expect(duration == MediaTime(seconds: 3) && isPlayable && !isProtected)
        #expect(asset.status(of: .duration) == .loaded(duration))
        #expect(tracks.map(\.codec) == ["h264", "aac"])
        #expect(tracks[0].video?.frameRate == 30 && tracks[0].video?.color.matrix == "bt709")
        #expect(tracks[1].audio?.channelLayout == "mono" && tracks[1].audio?.sampleRate == 48000)
        #expect(
            try await MediaAsset(url: Project.media("numbered-hlg.mov")).load(.videoTrack)?.video?.color.isHDR == true)
    }

    @Test(arguments: ExactFrameTests.clips)
    func theDurationIsRightWhateverTheHeaderSays(clip: Clip) async throws {
        #expect(abs(try await MediaAsset(url: clip.url()).load(.duration).seconds - clip.seconds) < 0.002)
    }

    @Test func nothingIsReadUntilALoadAndFailureIsKept() async throws {
        let late = MediaAsset(url: scratch["late.mp4"])
        let absent = MediaAsset(url: scratch["absent.mp4"])
        try FileManager.default.copyItem(at: Project.media("numbered.mp4"), to: scratch["late.mp4"])
        #expect(try await late.load(.container) == "mp4")
        let error = try #require(await #expect(throws: MediaError.self) { try await absent.load(.duration) })
        #expect(error.code == .notFound && absent.status(of: .duration) == .failed(error))
    }

    /// A pipe can be read only once, and blocks until it is written: any second open or blocked pool thread would hang.
    @Test func manyCallersShareOneLoadAndSurviveACancelledOne() async throws {
        try #require(mkfifo(scratch["pipe"].path, 0o600) == 0)
        let writer = try FileHandle(forUpdating: scratch["pipe"])
        _ = fcntl(writer.fileDescriptor, F_SETFD, FD_CLOEXEC)
        let asset = MediaAsset(url: scratch["pipe"])
        let first = Task { try await asset.load(.duration) }
        while asset.status(of: .duration) != .loading { try await Task.sleep(for: .milliseconds(5)) }
        let others = (0..<40).map { _ in Task { try await asset.load(.duration) } }

        first.cancel()
        await #expect(throws: MediaError.cancelled) { try await first.value }
        try await runBlocking { _ in
            try writer.write(contentsOf: Data(contentsOf: Project.media("numbered.mp4")))
            try writer.close()
        }
        for other in others { #expect(try await other.value == MediaTime(seconds: 3)) }
    }

    @Test func aCancelledLoopStillAnswersEveryTime() async throws {
        let generator = ImageGenerator(Project.media("numbered.mp4"))
        let task = Task {
            withUnsafeCurrentTask { $0?.cancel() }
            return await generator.results(for: [.zero, MediaTime(seconds: 1)])
        }
        #expect(await task.value.map(\.error?.code) == [.cancelled, .cancelled])
        #expect(try await generator.numbers(at: [1]) == [30])
    }

    @Test func anyPathSurvivesAURL() {
        var dice = SeededGenerator(seed: 3)
        for _ in 0..<500 {
            let name = (0..<dice.next() % 12).map { _ in UInt8.random(in: 1...255, using: &dice) }.filter { $0 != 0x2F }
            for path in [FilePath(bytes: [0x61] + name), FilePath(bytes: Array("/a/".utf8) + name + [0x7A])] {
                #expect(FilePath(path.url) == path)
            }
        }
    }
}
