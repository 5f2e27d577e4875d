import FFmpegCore
import Foundation
import MediaToolkit
import TestSupport
import Testing

/// Which frame is on screen when, in files whose clocks are not plain.
struct TimelineTests {
    static let gappy = Clip(
        "gappy.mp4", "\(Clip.x264) -fps_mode vfr", filters: "select='lt(n,20)+gt(n,70)*not(mod(n,3))',\(Clip.toBT709)")
    let scratch: Scratch

    init() throws { scratch = try Scratch() }

    private func remux(_ clip: Clip, before: String = "", after: String = "", to name: String) throws -> URL {
        try FileManager.default.createDirectory(
            at: scratch[name].deletingLastPathComponent(), withIntermediateDirectories: true)
        try ffmpeg(before.words + ["-i", clip.url().path, "-c", "copy"] + after.words + [scratch[name].path])
        return scratch[name]
    }

    @Test func aFrameStaysThroughAGap() async throws {
        #expect(try await ImageGenerator(Self.gappy.url()).numbers(at: [0.66, 2.39, 2.4, 3.92]) == [19, 19, 72, 117])
    }

    @Test func anEditListHidesFrames() async throws {
        let generator = ImageGenerator(try remux(Clip("plain.mp4"), before: "-ss 0.5", to: "a.mp4"))
        #expect(try await generator.numbers(at: [0, 0.5, 3.5]) == [15, 30, 119])
        #expect(try await generator.times(for: .frames([15])) == [MediaTime(seconds: 0.5)])
    }

    @Test(arguments: [Clip("plain.mkv"), Clip("ntsc.flv", rate: "30000/1001"), Clip("plain.ts"), Clip("untimed.avi")])
    func exactAndPrintedTimesFindTheirFrames(clip: Clip) async throws {
        let generator = ImageGenerator(try clip.url())
        let interval = try #require(MediaTime(clip.rate).map { MediaTime(value: $0.timescale, timescale: $0.value) })
        let exact = await generator.results(for: (0..<40).map { interval * $0 })
        #expect(try exact.map { Stamp.number(in: try $0.image) } == Array(0..<40))
        let printed = try await generator.times(for: .frames(Array(0..<40))).compactMap { Double($0.json.text) }
        #expect(try await generator.numbers(at: printed) == Array(0..<40))
    }

    @Test func earlierSoundSetsZeroAndLongerSoundSetsTheEnd() async throws {
        let inputs = ["-itsoffset", "1", "-i", try Clip("plain.mp4").url().path, "-f", "lavfi", "-i", "sine=d=7"]
        try ffmpeg(inputs + ["-c:v", "copy", "-c:a", "flac", scratch["a.mkv"].path])
        let generator = ImageGenerator(scratch["a.mkv"])
        #expect(try await generator.numbers(at: [0, 1, 2, 7]) == [0, 0, 30, 119])
        #expect(try await generator.image(at: .zero).actualTime == MediaTime(seconds: 1))
        #expect(await generator.results(for: [MediaTime(seconds: 7.01)]).first?.error?.code == .timeOutOfRange)
    }

    @Test(arguments: [
        Clip("repeats.ts", "\(Clip.x264) -x264-params repeat-headers=1"),
        Clip("mpeg2.ts", "-c:v mpeg2video -q:v 3 -g 30 -bf 0"),
    ])
    func aStreamMayStartInMidGOP(clip: Clip) async throws {
        let bytes = try Data(contentsOf: clip.url())
        let generator = ImageGenerator(try scratch.write(bytes.dropFirst(bytes.count / 188 / 8 * 188), to: "a.ts"))
        #expect(try await generator.numbers(at: [0, 1.01]) == [30, 60])
    }

    @Test(arguments: ["", "-hls_segment_type fmp4", "-hls_flags single_file", "-hls_flags omit_endlist"])
    func playlistsPlayAsOneVideo(options: String) async throws {
        let file = try remux(Clip("plain.mp4"), after: "-hls_time 1 -hls_list_size 0 \(options)", to: "hls/a.m3u8")
        let generator = ImageGenerator(file)
        #expect(try await generator.numbers(at: [3.99, 0, 2, 1.99, 0.5]) == [119, 0, 60, 59, 15])
        #expect(abs(try await generator.asset.load(.duration).seconds - 4) < 0.01)
    }

    @Test func aStillOrCoverYieldsToTheMovingPicture() async throws {
        try ffmpeg("-f lavfi -i color=red:s=320x320 -frames:v 1".words + [scratch["cover.png"].path])
        let cover = ["-i", scratch["cover.png"].path]
        try ffmpeg(
            cover + ["-i", Clip("plain.mp4").url().path] + "-map 0 -map 1 -c copy".words + [scratch["a.mkv"].path])
        #expect(try await ImageGenerator(scratch["a.mkv"]).numbers(at: [1]) == [30])

        var options = MediaAsset.Options()
        options.videoTrackID = 0
        #expect(
            try await ImageGenerator(asset: MediaAsset(url: scratch["a.mkv"], options: options)).image(at: .zero).image
                .width == 320)

        try ffmpeg(cover + "-f lavfi -i sine=d=2 -map 0 -map 1 -c:v copy".words + [scratch["song.mp3"].path])
        #expect(try await ImageGenerator(scratch["song.mp3"]).image(at: MediaTime(seconds: 1)).image.width == 320)
    }
}
