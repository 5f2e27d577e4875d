import FFmpegCore
import MediaPrimitives
import MediaReading
import SystemSupport

/// A video or a still at a constant rate, made to last whole GOPs by holding its last frame or dropping a remainder.
package struct LoopPictures {
    private static let longestSeconds = 86400.0

    package let frameCount: Int
    /// The picture sets the start and the length: a moment more of sound must not cost a whole GOP.
    package let stretch: FileRange
    package let shownSize: PixelSize
    package let color: ColorTags

    private let file: MediaFile
    private let timeline: VideoTimeline
    private let frameDuration: MediaTime
    private let lastFrameTime: MediaTime

    package init(of file: MediaFile, frameDuration: MediaTime, gop: Int, trims: Bool, in scope: JobScope) throws {
        self.file = file
        self.frameDuration = frameDuration
        timeline = try file.timeline(scope.interrupt)
        stretch = try FileRange(
            start: .time(timeline.time(ofTick: timeline.firstFrame)), of: file, interrupt: scope.interrupt)
        let last = try file.frameReader(scope.interrupt).frame(at: timeline.tick(at: stretch.end))
        lastFrameTime = timeline.time(ofTick: last.tick)
        let lastFrameEnd = timeline.time(ofTick: last.tick + timeline.ticks(lasting: last.frame.duration))
        let end = timeline.stream.isCover ? stretch.end : min(stretch.end, lastFrameEnd)
        guard end.seconds <= Self.longestSeconds else {
            throw MediaError(.limitExceeded, "\(file.name) is over 24 hours long. Trim it first.")
        }
        let sourceCount = max(1, Int((end - stretch.start).count(of: frameDuration, rounding: .nearest)))
        frameCount = Self.frameCount(source: sourceCount, gop: gop, trims: trims)

        let first = try file.frameReader(scope.interrupt).frame(at: timeline.firstFrame).frame
        let renderer = file.makeRenderer(for: timeline)
        shownSize = renderer.shownSize(of: first)
        color = renderer.color(of: first)
    }

    package var duration: MediaTime { frameDuration * frameCount }

    package static func frameCount(source: Int, gop: Int, trims: Bool) -> Int {
        max(1, (trims ? source : source + gop - 1) / gop) * gop
    }

    package func drawn(on canvas: Canvas, in scope: JobScope) throws -> any PictureSource {
        // Looking a quarter of a frame late keeps uneven timestamps from repeating one frame and dropping the next.
        let start = stretch.start + min(frameDuration, timeline.frameInterval).scaled(by: 1, over: 4)
        let pictures = try SampledPictures(0..<frameCount, frameDuration: frameDuration, of: file, in: scope) {
            min(start + frameDuration * $0, lastFrameTime)
        }
        return pictures.drawn(on: canvas, with: file.makeRenderer(for: timeline))
    }
}
