import SystemSupport

extension ImageGenerator {
    /// The results for a list of times. If the task is cancelled, those not yet given fail with `cancelled`.
    public struct Images: AsyncSequence, Sendable {
        let generator: ImageGenerator
        let times: [MediaTime]

        /// Starts a pass over the results. Nothing is decoded until the first is asked for.
        public func makeAsyncIterator() -> AsyncIterator { AsyncIterator(request: self) }

        /// One pass over the results.
        public struct AsyncIterator: AsyncIteratorProtocol {
            /// Stops the workers when the loop lets go of the iterator.
            private final class Lease: Sendable {
                let interrupt = Interrupt()
                let job = Once<FrameJob<ImageResult.Picture>>()

                deinit { interrupt.raise() }
            }

            private let request: Images
            private let lease = Lease()
            private var unanswered: Set<Int>
            private var ready: ArraySlice<ImageResult> = []

            fileprivate init(request: Images) { (self.request, unanswered) = (request, Set(request.times.indices)) }

            /// The next result; nil after the last.
            public mutating func next() async -> ImageResult? {
                if ready.isEmpty, !unanswered.isEmpty {
                    let (places, outcome) = await Self.delivery(for: request, lease: lease)
                    let answered = places ?? unanswered.sorted()
                    unanswered.subtract(answered)
                    ready =
                        answered.map { ImageResult(index: $0, requestedTime: request.times[$0], outcome: outcome) }[...]
                }
                return ready.popFirst()
            }

            /// With no places, the outcome is that of every time that is left.
            private static func delivery(
                for request: Images, lease: Lease
            ) async -> ([Int]?, Result<ImageResult.Picture, MediaError>) {
                await withTaskCancellationHandler {
                    do {
                        let delivery = try await runBlocking { _ in
                            try lease.job.value(lease.interrupt) { try request.start(lease.interrupt) }.next(
                                lease.interrupt)
                        }
                        return (delivery?.requests, delivery?.outcome ?? .failure(.cancelled))
                    } catch {
                        return (nil, .failure(MediaError(error)))
                    }
                } onCancel: {
                    lease.interrupt.raise()
                }
            }
        }

        private func start(_ interrupt: Interrupt) throws -> FrameJob<ImageResult.Picture> {
            let (file, box) = (try generator.asset.file(interrupt), generator.maximumSize)
            return try FrameJob(
                file: file, times: times, options: generator.decoding, outputBytes: file.imageBytes(fitting: box),
                interrupt: interrupt
            ) { frame, _ in
                ImageResult.Picture(
                    image: try frame.image(size: frame.size.fitting(box)), time: frame.time,
                    isDamaged: frame.decoded.isDamaged)
            }
        }
    }
}

extension MediaFile {
    /// The size of the video as its header has it. Frames can differ.
    package var nominalSize: PixelSize? {
        guard let stream = videoStream, stream.codec.size.area > 0 else { return nil }
        return traits(of: stream).shownSize(stored: stream.codec.size, codecAspect: stream.codec.pixelAspect)
    }

    /// About how much memory one picture takes.
    package func imageBytes(fitting box: PixelSize?) -> Int {
        min((nominalSize ?? PixelSize(width: 1920, height: 1080)).fitting(box).area, 1 << 30) * 4
    }
}
