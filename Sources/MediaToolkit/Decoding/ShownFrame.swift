import FFmpegCore

/// A decoded frame, ready to be made into pictures of any size. Use it only on the thread that it was given on.
package struct ShownFrame {
    package let decoded: DecodedFrame
    package let time: MediaTime
    private let renderer: PictureRenderer

    package init(_ decoded: DecodedFrame, timeline: VideoTimeline, renderer: PictureRenderer) {
        (self.decoded, self.renderer) = (decoded, renderer)
        time = timeline.time(ofTick: decoded.tick)
    }

    /// The full size, as shown.
    package var size: PixelSize { renderer.shownSize(of: decoded.frame) }

    package func image(size: PixelSize) throws -> RasterImage { try renderer.image(of: decoded.frame, size: size) }

    package func encoded(size: PixelSize, as format: ImageFormat, quality: Int) throws -> [UInt8] {
        try renderer.encoded(decoded.frame, size: size, as: format, quality: quality)
    }
}

extension MediaFile {
    package func makeRenderer(for timeline: VideoTimeline) -> PictureRenderer {
        PictureRenderer(traits: traits(of: timeline.stream), limits: limits, name: name)
    }

    /// The flaws to report of a job, given whether it met any damage.
    package func warnings(isDamaged: Bool) -> [String] {
        (playlist?.warnings ?? []) + (isDamaged ? ["\(name) is slightly damaged, so the result may have flaws."] : [])
    }
}
