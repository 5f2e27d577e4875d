internal import CFFmpeg
import MediaPrimitives

/// The 256 colours that suit a clip best. One thread at a time may use it.
package final class Palette {
    private static let size = PixelSize(width: 16, height: 16)
    private static let tick = MediaTime(value: 1, timescale: 1)

    private let graph: FilterGraph
    private var count: Int64 = 0

    /// Looks at all the images, which have the given size.
    package init(size: PixelSize, of nextImage: () throws -> RasterImage?) throws {
        let source = FilterGraph.source(of: size, format: .bgra, timeBase: Self.tick)
        let survey = try FilterGraph("\(source),palettegen,buffersink")
        var seenCount: Int64 = 0
        while let image = try nextImage() {
            try survey.send(Self.frame(of: image, number: seenCount))
            seenCount += 1
            // A graph does its work only when it is asked for a result.
            _ = try survey.receive()
        }
        try survey.send(nil)
        guard let colors = try survey.receive() else { throw Self.failure }

        // An ordered dither stays the same from frame to frame, so what does not move costs nothing.
        let colorSource = FilterGraph.source(of: Self.size, format: .bgra, timeBase: Self.tick)
        graph = try FilterGraph(
            "\(source)[picture];\(colorSource)[colors];[picture][colors]paletteuse=dither=bayer:bayer_scale=4,buffersink"
        )
        colors.pointer.pointee.pts = 0
        try graph.send(colors, input: 1)
        try graph.send(nil, input: 1)
    }

    /// The next image of the clip, in these colours.
    package func reduce(_ image: RasterImage) throws -> Frame {
        try graph.send(Self.frame(of: image, number: count))
        count += 1
        guard let reduced = try graph.receive() else { throw Self.failure }
        return reduced
    }

    private static func frame(of image: RasterImage, number: Int64) throws -> Frame {
        let frame = try Frame(animating: image)
        frame.pointer.pointee.pts = number
        return frame
    }

    private static var failure: MediaError {
        MediaError(.cannotWrite, "FFmpeg's palette filters gave no picture. Write WebP or MP4 instead.")
    }
}
