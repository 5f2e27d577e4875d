/// A place in pixels, from the top left corner.
public struct PixelPoint: Hashable, Sendable, Codable {
    /// The top left corner.
    public static let zero = PixelPoint(x: 0, y: 0)

    /// Pixels to the right.
    public var x: Int
    /// Pixels down.
    public var y: Int

    /// Creates a point.
    public init(x: Int, y: Int) {
        self.x = x
        self.y = y
    }

    package static func + (left: PixelPoint, right: PixelPoint) -> PixelPoint {
        PixelPoint(x: left.x + right.x, y: left.y + right.y)
    }
}
