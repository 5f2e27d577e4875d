import FFmpegCore
import MediaPipeline
import MediaPrimitives
import SystemSupport
import Testing

struct PictureForkTests {
    private static let pictureCount: Int64 = 2000

    /// The source fails only once, so a branch that missed the failure would take it for the end.
    @Test func branchesOnThreadsOfTheirOwnEachGetEveryPictureAndThenTheFailure() throws {
        let frame = try Frame(size: PixelSize(width: 2, height: 2), format: .yuv420)
        let second = MediaTime(value: 1, timescale: 1)
        var made: Int64 = 0
        let source = MadePictures {
            defer { made += 1 }
            if made == Self.pictureCount { throw MediaError(.incompatiblePreset, "The source failed.") }
            guard made < Self.pictureCount else { return nil }
            return TimedPicture(frame, time: MediaTime(value: made, timescale: 1), duration: second)
        }
        try JobScope.run(Interrupt()) { scope in
            let (first, rest) = source.forked()
            let (middle, last) = rest.forked()
            let branches = [first, middle, last].map { $0.readingAhead(in: scope) }
            for number in 0..<Self.pictureCount {
                let times = try branches.map { try $0.next()?.time }
                try #require(times.allSatisfy { $0 == MediaTime(value: number, timescale: 1) })
            }
            for branch in branches {
                let error = #expect(throws: MediaError.self) { try branch.next() }
                #expect(error?.code == .incompatiblePreset)
            }
        }
    }
}
