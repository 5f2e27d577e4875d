import FFmpegCore
import MediaPrimitives

/// Pictures or sound that come when they will. Asking never blocks, and asking twice gives the same.
package protocol LiveSource: AnyObject, Sendable {
    /// The newest picture that is due at this time of the output.
    func picture(at time: MediaTime) -> FeedPicture?
    /// A block of the mix's samples; nil for silence.
    func sound(of block: Range<Int>) -> Sound?
    /// Whether no picture has come for a second.
    func isStalled(at time: MediaTime) -> Bool
}

extension LiveSource {
    static var stallTime: MediaTime { MediaTime(value: 1, timescale: 1) }
}

extension PictureTraits {
    init(live stream: StreamInfo) {
        self.init(stream: stream, isStill: false, crop: nil, pixelAspect: nil, orientation: nil)
    }
}
