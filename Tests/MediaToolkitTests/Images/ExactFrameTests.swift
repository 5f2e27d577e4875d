import Foundation
import MediaReading
import MediaToolkit
import SystemSupport
import TestSupport
import Testing

extension ImageGenerator {
    init(_ url: URL) { self.init(asset: MediaAsset(url: url)) }

    /// The results in request order.
    func results(for times: [MediaTime]) async -> [ImageResult] {
        await images(for: times).reduce(into: []) { $0.append($1) }.sorted { $0.index < $1.index }
    }

    func numbers(at seconds: [Double]) async throws -> [Int?] {
        try await results(for: seconds.map(MediaTime.init(seconds:))).map { Stamp.number(in: try $0.image) }
    }
}

struct ExactFrameTests {
    static let openGOP = "\(Clip.x264) -x264-params open-gop=1:bframes=3:b-adapt=0"
    static let clips = [
        Clip("plain.mp4"), Clip("plain.mkv"), Clip("plain.flv"), Clip("plain.ts"), Clip("untimed.avi"),
        Clip("raw.h264"),
        Clip("ntsc.mp4", rate: "30000/1001"), Clip("open.mp4", openGOP), Clip("open.ts", openGOP),
        Clip("one-gop.mp4", "\(Clip.x264) -g 999"),
        Clip("fragments.mp4", "\(Clip.x264) -movflags frag_keyframe+empty_moov"),
        Clip("wraps.ts", "\(Clip.x264) -output_ts_offset 95441"), Clip("late.mkv", "\(Clip.x264) -output_ts_offset 10"),
        Clip("refresh.mp4", "\(Clip.x264) -bf 0 -x264-params intra-refresh=1"),
        Clip("hevc.mp4", Clip.x265), Clip("layers.ts", "\(Clip.x265):temporal-layers=1"), Clip("raw.hevc", Clip.x265),
        Clip("live.webm", "-c:v libvpx -b:v 500k -g 30 -deadline realtime -live 1"),
        Clip("vp9.webm", "-c:v libvpx-vp9 -crf 30 -b:v 0 -g 30 -deadline realtime"),
        Clip("av1.mp4", "-c:v libsvtav1 -preset 11 -g 32"), Clip("mpeg2.vob", "-c:v mpeg2video -q:v 3 -g 15 -bf 2"),
        Clip("av1.mkv", "-c:v libaom-av1 -cpu-used 8 -g 40 -crf 30"), Clip("h264.mxf"),
        Clip("mpeg4.avi", "-c:v mpeg4 -q:v 3 -g 30 -bf 2"),
    ]

    /// The pixels of every frame, from a decode that neither seeks nor skips. ffmpeg vouches for its order.
    private func linearDecode(of clip: Clip) throws -> [RasterImage] {
        let file = try MediaAsset(url: clip.url()).file(.init())
        let reader = try file.frameReader(.init())
        reader.skipsFrames = false
        let renderer = file.makeRenderer(for: reader.timeline)
        var frames = [try reader.frame(at: reader.timeline.firstFrame, upcoming: nil)]
        while let next = try reader.nextFrame() { frames.append(next) }
        let images = try frames.map { try renderer.image(of: $0.frame, size: Stamp.size) }
        #expect(try images.map(Stamp.number) == Stamp.numbers(in: clip.url()))
        #expect(images.count == clip.frames)
        return images
    }

    private func expectExact(_ clip: Clip, frames: [Int], like linear: [RasterImage], threads: Int, skips: Bool)
        async throws
    {
        var generator = ImageGenerator(try clip.url())
        (generator.threadCount, generator.decoding.skipsFrames) = (threads, skips)
        let interval = clip.seconds / Double(clip.frames)
        let results = await generator.results(for: frames.map { MediaTime(seconds: (Double($0) + 0.5) * interval) })
        try #require(results.count == frames.count)
        for (frame, result) in zip(frames, results) {
            let isSame = try result.image == linear[frame]
            #expect(isSame, "\(clip) frame \(frame) of \(frames), \(threads) threads, skipping \(skips)")
            #expect(abs(try result.actualTime.seconds - Double(frame) * interval) < 0.0011)
        }
    }

    @Test(arguments: clips)
    func everyOrderMatchesALinearDecode(clip: Clip) async throws {
        let linear = try linearDecode(of: clip)
        var dice = SeededGenerator(seed: clip.name.count)
        let all = Array(linear.indices)
        let sparse = Array(all.shuffled(using: &dice).prefix(12)) + [29, 30, 59, 119, 0, 0]
        for (threads, skips) in [(1, true), (1, false), (3, true), (3, false)] {
            for frames in [all, Array(stride(from: 118, to: 0, by: -7)), sparse, [88]] {
                try await expectExact(clip, frames: frames, like: linear, threads: threads, skips: skips)
            }
        }
    }

    @Test(arguments: 1...(Int(ProcessInfo.processInfo.environment["MEDIATOOL_TEST_SEEDS"] ?? "") ?? 12))
    func randomEncodesMatchALinearDecode(seed: Int) async throws {
        var dice = SeededGenerator(seed: seed)
        func pick<Choice>(_ choices: Choice...) -> Choice { choices[Int.random(in: choices.indices, using: &dice)] }
        let (gop, bFrames, isOpen) = (pick(1, 5, 12, 24, 250), pick(0, 1, 3, 7), pick(0, 1))
        let (codec, container) = pick(
            (
                "-c:v libx264 -preset veryfast -x264-params b-adapt=0:open-gop=\(isOpen)",
                pick("mp4", "mkv", "ts", "flv", "mov")
            ),
            (
                "-c:v libx264 -preset veryfast -x264-params b-pyramid=\(pick("none", "strict")):slices=2",
                pick("mp4", "avi")
            ),
            (
                "-c:v libx265 -preset ultrafast -x265-params log-level=none:bframes=\(min(bFrames, 4)):open-gop=\(isOpen)",
                pick("mp4", "mkv", "ts")
            ),
            ("-c:v mpeg2video -q:v 4", pick("ts", "vob", "mkv")),
            (
                "-c:v libsvtav1 -preset 11 -svtav1-params hierarchical-levels=\(pick(3, 4)):irefresh-type=\(isOpen + 1)",
                pick("mp4", "mkv")
            ))
        let start = container == "avi" ? 0 : pick(0, 0, 3, 5000)
        let clip = Clip(
            "random-\(seed).\(container)", "\(codec) -g \(gop) -bf \(bFrames) -output_ts_offset \(start)",
            frames: pick(2, 31, 75), rate: pick("24000/1001", "25", "30", "60"))
        let linear = try linearDecode(of: clip)
        for _ in 0..<5 {
            let frames = (0..<pick(1, 3, 10)).map { _ in Int.random(in: linear.indices, using: &dice) }
            try await expectExact(clip, frames: frames, like: linear, threads: pick(1, 2, 4), skips: true)
        }
    }
}
