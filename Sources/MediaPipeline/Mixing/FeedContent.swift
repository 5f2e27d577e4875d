import FFmpegCore
import MediaPrimitives

/// A frame as it was decoded or captured, with what its container says about showing it.
package struct FeedPicture: Sendable {
    package let frame: Frame
    package let traits: PictureTraits

    package init(_ frame: Frame, traits: PictureTraits) {
        self.frame = frame
        self.traits = traits
    }
}

/// The frame that is on screen at a time of the output; nil if none is. Times do not go back.
package typealias PictureFeed = (MediaTime) throws -> FeedPicture?

/// A feed's pictures, fitted to their slot. A picture that stays, as a still does, is prepared once.
package final class FeedContent: LayerContent {
    private struct Fitted {
        let frame: Frame
        let size: PixelSize
        let aspect: AspectMode
        let artwork: Artwork
    }

    private let feed: PictureFeed
    private let renderer: PictureRenderer
    private var fitted: Fitted?

    package init(named name: String, limits: MediaLimits = MediaLimits(), feed: @escaping PictureFeed) {
        self.feed = feed
        renderer = PictureRenderer(traits: PictureTraits(), limits: limits, name: name)
    }

    package func artwork(at time: MediaTime, size: PixelSize, aspect: AspectMode, on canvas: Canvas) throws -> Artwork?
    {
        guard let picture = try feed(time) else { return nil }
        if let fitted, fitted.frame === picture.frame, fitted.size == size, fitted.aspect == aspect {
            return fitted.artwork
        }
        renderer.traits = picture.traits
        let frame = picture.frame
        let artwork =
            try frame.format.hasAlpha
            ? seeThrough(frame, size, aspect, canvas) : opaque(frame, size.even(), aspect, canvas)
        fitted = Fitted(frame: frame, size: size, aspect: aspect, artwork: artwork)
        return artwork
    }

    private func opaque(_ frame: Frame, _ size: PixelSize, _ aspect: AspectMode, _ canvas: Canvas) throws -> Artwork {
        guard aspect == .fit, let inner = renderer.innerSize(of: frame, in: size, hasEvenSides: true) else {
            return Artwork(
                opaque: try renderer.picture(of: frame, size: size, aspect: aspect, format: .yuv420, tags: canvas.color)
            )
        }
        let origin = PixelPoint(x: (size.width - inner.width) / 4 * 2, y: (size.height - inner.height) / 4 * 2)
        return Artwork(
            opaque: try renderer.picture(of: frame, size: inner, format: .yuv420, tags: canvas.color), at: origin)
    }

    private func seeThrough(_ frame: Frame, _ size: PixelSize, _ aspect: AspectMode, _ canvas: Canvas) throws -> Artwork
    {
        guard aspect == .fit, let inner = renderer.innerSize(of: frame, in: size, hasEvenSides: false) else {
            return try Artwork(renderer.image(of: frame, size: size, aspect: aspect), at: .zero, on: canvas)
        }
        let origin = PixelPoint(x: (size.width - inner.width) / 2, y: (size.height - inner.height) / 2)
        return try Artwork(renderer.image(of: frame, size: inner), at: origin, on: canvas)
    }
}
