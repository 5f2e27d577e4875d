import FFmpegCore
import MediaPrimitives
import SystemSupport

/// How far from the requested time a frame may be.
package struct Tolerance: Hashable, Sendable {
    package var before: MediaTime
    package var after: MediaTime

    package static let exact = Tolerance(before: .zero, after: .zero)

    package init(before: MediaTime, after: MediaTime) {
        self.before = before
        self.after = after
    }
}

/// How frames are found.
package struct DecodeOptions: Sendable {
    package var tolerance = Tolerance.exact
    /// Nil means the cores that the process may use.
    package var threads: Int?
    /// Off only to prove that skipping changes nothing.
    package var skipsFrames = true

    package init() {}

    /// Each thread holds several frames, so by default very large frames get fewer threads.
    package func threadCount(for stream: StreamInfo) -> Int {
        let affordable = max(2, 140_000_000 / max(1, stream.codec.size.area))
        return min(max(1, threads ?? min(usableCoreCount, affordable)), 64)
    }
}
