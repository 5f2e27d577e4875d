import FFmpegCore
import MediaReading
import SystemSupport

/// Gives the pictures for a finger that moves along a seek bar.
///
/// ```swift
/// let (times, finger) = AsyncStream.makeStream(of: MediaTime.self)
/// finger.yield(MediaTime(seconds: 3.2))  // on each move
/// finger.finish()
/// for await preview in Scrubber(asset: asset).previews(for: times) { print(try preview.get().actualTime) }
/// ```
///
/// Keep one for as long as its video is on screen: its decoder and its recent pictures last from one drag to the next.
public final class Scrubber: Sendable {
    /// A picture for one of the times.
    public struct Preview: Sendable {
        /// The picture.
        public let image: RasterImage
        /// The time that it answers.
        public let requestedTime: MediaTime
        /// The time at which its frame first shows.
        public let actualTime: MediaTime
        /// Whether this is the frame on screen at `requestedTime`. If not, it is the keyframe before that time, or a
        /// picture at hand that is nearer still.
        public let isExact: Bool
    }

    private struct Finger {
        var newest: MediaTime?
        var hasLifted = false

        enum Gesture {
            case move(MediaTime)
            case lift
        }

        /// Nil while the finger rests.
        mutating func takeGesture() -> Gesture? { newest.take().map(Gesture.move) ?? (hasLifted ? .lift : nil) }
    }

    /// The asset that pictures come from.
    public let asset: MediaAsset
    private let idleEngine: Monitor<ScrubEngine?>

    /// Creates a scrubber. Nothing is read until the first time arrives.
    /// - Parameters:
    ///   - asset: The video.
    ///   - maximumSize: A box in pixels that pictures are shrunk to fit; nil keeps their full size.
    ///   - maximumCacheBytes: The memory for recent pictures. Those farthest from the finger go first.
    public init(
        asset: MediaAsset, maximumSize: PixelSize? = PixelSize(width: 320, height: 320),
        maximumCacheBytes: Int64 = 64 << 20
    ) {
        self.asset = asset
        idleEngine = Monitor(
            ScrubEngine(asset: asset, maximumSize: maximumSize, maximumCacheBytes: Int(clamping: maximumCacheBytes)))
    }

    /// The pictures for a stream of times. A time outside the video counts as its start or its end.
    ///
    /// The newest time wins: it gets a nearby picture at once, and the exact one unless a newer time comes first. A
    /// slow reader finds only the latest picture. A time that fails does not end the previews. They end after the
    /// exact answer to the last time, or when the loop over them does.
    public func previews(
        for times: some AsyncSequence<MediaTime, Never> & Sendable
    ) -> some AsyncSequence<Result<Preview, MediaError>, Never> & Sendable {
        let (previews, output) = AsyncStream.makeStream(
            of: Result<Preview, MediaError>.self, bufferingPolicy: .bufferingNewest(1))
        let finger = Monitor(Finger())
        let interrupt = Interrupt()
        let follower = Task {
            for await time in times { finger.update { $0.newest = time } }
            finger.update { $0.hasLifted = true }
        }
        output.onTermination = { _ in
            interrupt.raise()
            follower.cancel()
        }
        startThread { [self] in
            // Only the interrupt throws here, and then nobody is listening.
            try? follow(finger, interrupt: interrupt) { output.yield($0) }
            output.finish()
        }
        return previews
    }

    private func follow(_ finger: Monitor<Finger>, interrupt: Interrupt, give: (Result<Preview, MediaError>) -> Void)
        throws
    {
        while case .move(let time) = try finger.wait(interrupt, for: { $0.takeGesture() }) {
            let engine = try idleEngine.wait(interrupt) { $0.take() }
            defer { idleEngine.update { $0 = engine } }
            do {
                try engine.answer(
                    time, interrupt: interrupt, isStale: { finger.read { $0.newest != nil } },
                    give: { give(.success($0)) })
            } catch {
                try interrupt.check()
                give(.failure(MediaError(error)))
            }
        }
    }
}
