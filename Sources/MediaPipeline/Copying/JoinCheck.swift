import FFmpegCore
import MediaPrimitives
import MediaReading
import Synchronization
import SystemSupport

/// Decodes a finished file straight through the places where encoded and copied pieces meet.
///
///     . . e e e | C c c . . c c | E e e . .
///             into a copy     out of a copy
///
/// All joins of one kind have the same parameter sets on both sides, so the first of each kind stands for the rest.
package final class JoinCheck: @unchecked Sendable {
    struct Copy {
        let firstTick: Int64
        let range: VideoRange
        let open: () throws -> MediaFile
    }

    /// An encoded picture differs from what it was made of, but by less than this in the mean.
    private static let encodingError = 10.0

    /// The first encoded piece that a copy follows, and that copy.
    private let intoCopy: (piece: Int, copy: Copy)?
    /// The first encoded piece that follows a copy.
    private let pieceAfterCopy: Int?
    private let lastBeforeCopy = Mutex<TimedPicture?>(nil)
    private let firstAfterCopy = Mutex<TimedPicture?>(nil)

    /// `copies` holds the copied pieces by their places.
    init(pieceCount: Int, copies: [Int: Copy]) {
        let encoded = (0..<pieceCount).filter { copies[$0] == nil }
        intoCopy = encoded.lazy.compactMap { piece in copies[piece + 1].map { (piece, $0) } }.first
        pieceAfterCopy = encoded.first { copies[$0 - 1] != nil }
    }

    /// Takes each picture that is encoded.
    func note(_ picture: TimedPicture, ofPiece piece: Int) {
        if piece == intoCopy?.piece { lastBeforeCopy.withLock { $0 = picture } }
        if piece == pieceAfterCopy { firstAfterCopy.withLock { $0 = $0 ?? picture } }
    }

    /// - Throws: `faultyJoin`.
    package func verify(_ output: any ByteSource, in scope: JobScope) throws {
        guard intoCopy != nil || pieceAfterCopy != nil else { return }
        let result = try MediaFile(source: output, limits: MediaLimits(), track: nil, interrupt: scope.interrupt)
        let other = ReadAhead(once: { try self.leavesCopySoundly(in: result, interrupt: scope.interrupt) }, in: scope)
        guard try entersCopySoundly(in: result, interrupt: scope.interrupt), try other.next() == true else {
            throw CopyObstacle.faultyJoin
        }
    }

    /// The copy's first frame must be the source's exactly.
    private func entersCopySoundly(in result: MediaFile, interrupt: Interrupt) throws -> Bool {
        guard let copy = intoCopy?.copy, let encoded = lastBeforeCopy.withLock({ $0 }) else { return true }
        let timeBase = copy.range.timeBase
        guard let (before, after) = try frames(from: encoded.time.count(of: timeBase), in: result, interrupt: interrupt)
        else { return false }
        let original = try copy.open().frameReader(interrupt).frame(at: copy.firstTick)
        let isCopyExact =
            timeBase * Int(after.tick) == copy.range.outputTime(original.tick)
            && after.frame.difference(from: original.frame) == 0
        return isCopyExact && matches(before, encoded, timeBase: timeBase)
    }

    /// The copy was decoded before the join, so only the encoded side can have suffered.
    private func leavesCopySoundly(in result: MediaFile, interrupt: Interrupt) throws -> Bool {
        guard let encoded = firstAfterCopy.withLock({ $0 }) else { return true }
        let timeBase = try result.timeline(interrupt).stream.timeBase
        guard let (_, after) = try frames(from: encoded.time.count(of: timeBase) - 1, in: result, interrupt: interrupt)
        else { return false }
        return matches(after, encoded, timeBase: timeBase)
    }

    /// The frame on screen at a tick and the one after it, from one decoder; nil if that meets damage.
    private func frames(from tick: Int64, in result: MediaFile, interrupt: Interrupt) throws -> (
        DecodedFrame, DecodedFrame
    )? {
        let reader = try result.frameReader(interrupt)
        let before = try reader.frame(at: tick, upcoming: nil)
        guard let after = try reader.nextFrame(), !after.isDamaged else { return nil }
        return (before, after)
    }

    private func matches(_ decoded: DecodedFrame, _ original: TimedPicture, timeBase: MediaTime) -> Bool {
        timeBase * Int(decoded.tick) == original.time
            && decoded.frame.difference(from: original.picture) < Self.encodingError
    }
}
