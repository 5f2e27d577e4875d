import FFmpegCore
import MediaPrimitives

/// Where and how something lies on the canvas.
package struct Placement: Equatable, Sendable {
    package var position = PixelPoint.zero
    package var size: PixelSize
    package var aspect = AspectMode.fit
    /// From 0 to 1.
    package var opacity = 1.0
    /// Shows wherever the content leaves room.
    package var fillColor = RGBAColor.clear

    package init(size: PixelSize) { self.size = size }

    /// A share of the way from this placement to another.
    package func moved(toward other: Placement, by share: Double) -> Placement {
        func between(_ start: Int, _ end: Int) -> Int { start + Int((Double(end - start) * share).rounded()) }
        func channel(_ part: KeyPath<RGBAColor, UInt8>) -> UInt8 {
            UInt8(clamping: between(Int(fillColor[keyPath: part]), Int(other.fillColor[keyPath: part])))
        }
        var moved = other
        moved.position = PixelPoint(x: between(position.x, other.position.x), y: between(position.y, other.position.y))
        moved.size = PixelSize(
            width: between(size.width, other.size.width), height: between(size.height, other.size.height))
        moved.opacity = opacity + (other.opacity - opacity) * share
        moved.fillColor = RGBAColor(
            red: channel(\.red), green: channel(\.green), blue: channel(\.blue), alpha: channel(\.alpha))
        return moved
    }
}

/// A picture that is ready to blend, in the canvas's own format. Nobody changes it.
package struct Artwork: Equatable, Sendable {
    let planes: Frame
    /// Nil if it is opaque.
    let mask: Frame?
    /// Its top left corner, inside its placement.
    let origin: PixelPoint

    package init(opaque planes: Frame, at origin: PixelPoint = .zero) {
        self.planes = planes
        self.origin = origin
        mask = nil
    }

    init(_ image: RasterImage, at origin: PixelPoint, on canvas: Canvas) throws {
        let converted = try Frame.planesAndMask(of: image, tags: canvas.color)
        self.origin = origin
        planes = converted.planes
        mask = image.isOpaque ? nil : converted.mask
    }

    package static func == (left: Artwork, right: Artwork) -> Bool {
        left.planes === right.planes && left.origin == right.origin
    }
}

/// What a slot or a clip shows.
package protocol LayerContent: AnyObject {
    /// What shows at a time of the output; nil if nothing does. Times do not go back.
    func artwork(at time: MediaTime, size: PixelSize, aspect: AspectMode, on canvas: Canvas) throws -> Artwork?
}

/// One thing in a frame.
package struct Layer: Equatable, Sendable {
    package let placement: Placement
    /// With none, only the fill shows.
    package let artwork: Artwork?

    package init(_ artwork: Artwork?, placed placement: Placement) {
        self.placement = placement
        self.artwork = artwork
    }

    package init(_ content: (any LayerContent)?, placed placement: Placement, at time: MediaTime, on canvas: Canvas)
        throws
    {
        let isSeen = placement.opacity > 0
        self.init(
            isSeen ? try content?.artwork(at: time, size: placement.size, aspect: placement.aspect, on: canvas) : nil,
            placed: placement)
    }

    package var isVisible: Bool { placement.opacity > 0 && (artwork != nil || placement.fillColor.alpha > 0) }
}
