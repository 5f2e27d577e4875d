/// How a picture meets a frame of another shape. It is never stretched.
@nonexhaustive public enum AspectMode: String, Sendable, Codable, CaseIterable {
    /// All of it shows, between bars.
    case fit
    /// It covers the frame, and is cropped about its centre.
    case fill
    /// All of it shows, over a blurred copy that covers the frame.
    case blur
}
