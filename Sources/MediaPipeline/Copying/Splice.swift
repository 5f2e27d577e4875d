import FFmpegCore
import MediaPrimitives
import MediaReading

/// One video track from pieces that are copied and pieces that are encoded. A plain copy is a splice of one piece.
///
///     [encoded][ copied ][encoded]        a smart cut
///     [ copied ][ copied ][encoded]       clips that match, and one that does not
///
/// Only H.264 is mixed. Encoded pieces use parameter sets with an id of their own, and all sets are listed in `avcC`,
/// so the result is one conforming stream.
package final class Splice: PacketSource {
    package enum Piece {
        /// Whole GOPs of a file, which is opened when its turn nears.
        case copied(CopySpan, VideoRange, open: () throws -> MediaFile)
        /// Pictures of the copied pieces' own size and format. It is called on another thread.
        case encoded(open: () throws -> any PictureSource)

        package var isCopied: Bool { if case .copied = self { true } else { false } }
    }

    private enum OpenPiece {
        case copied(VideoCopy)
        case encoded(any PacketSource)

        var source: any PacketSource {
            switch self {
            case .copied(let copy): copy
            case .encoded(let encoded): encoded
            }
        }
    }

    /// How many pieces are open at once, so that both ends of a smart cut are encoded side by side.
    private static let window = 3
    /// Encoded packets wait in memory, up to about two minutes of them.
    private static let encodedDepth = 3600

    package let track: OutputTrack
    package private(set) var position = MediaTime.zero
    package private(set) var end: MediaTime?
    /// Once the track is finished, this can check the file that holds it.
    package let joins: JoinCheck

    private let pieces: [Piece]
    private let rules: CopyRules
    private let scope: JobScope
    /// The first copied piece, whose parameter sets all the others must have.
    private let model: VideoCopy
    private var encoding: VideoEncoderSettings?
    private var openPieces: [OpenPiece] = []
    private var openedCount = 0
    private var clock: DecodeClock
    private var bitRate: BitRateWindow?

    /// `encoding` is needed if any piece is encoded. The copied pieces set its size and colours.
    package init(_ pieces: [Piece], rules: CopyRules, encoding: VideoEncoderSettings? = nil, in scope: JobScope) throws
    {
        guard case .copied(let span, let range, let open)? = pieces.first(where: \.isCopied) else {
            throw CopyObstacle.noWholeGOP
        }
        self.pieces = pieces
        self.rules = rules
        self.scope = scope
        var copies: [Int: JoinCheck.Copy] = [:]
        for case (let place, .copied(let span, let range, let open)) in pieces.enumerated() {
            copies[place] = JoinCheck.Copy(firstTick: span.first ?? range.timeline.firstFrame, range: range, open: open)
        }
        joins = JoinCheck(pieceCount: pieces.count, copies: copies)
        model = try VideoCopy(span, of: range, in: open(), rules: rules, scope: scope)
        let frameDuration = range.outputTime(range.timeline.frameTicks) - range.outputTime(0)
        clock = DecodeClock(depth: rules.reorderDepth, frameTicks: model.track.ticks(in: frameDuration))
        bitRate = rules.maximumBitRate.map(BitRateWindow.init)
        guard var encoding, !pieces.allSatisfy(\.isCopied) else {
            track = model.track
            return
        }

        let stream = range.timeline.stream
        guard let sets = model.parameterSets, let id = sets.unusedID else { throw CopyObstacle.noFreeID }
        encoding.size = stream.codec.size
        encoding.color = stream.codec.color
        encoding.pixelAspect = stream.codec.pixelAspect ?? encoding.pixelAspect
        encoding.tuning = ["sps-id=\(id)", "stitchable=1", "bframes=0", "scenecut=0"]
        self.encoding = encoding
        // Each encoded piece has an encoder of its own, and they all start with the sets that this one has.
        var sample = encoding
        sample.threads = 1
        let added = try Encoder(video: sample).parameters().configuration
        let codec = try stream.codec.replacing(
            configuration: sets.adding(configuration: added).avcRecord(lengthSize: 4))
        track = OutputTrack(codec: codec, timeBase: range.timeBase, original: stream)
    }

    package func advance() throws -> [Packet]? {
        while openPieces.count < Self.window, openedCount < pieces.count { try openNextPiece() }
        guard let current = openPieces.first else { return nil }
        let source = current.source
        guard let given = try source.advance() else {
            end = source.end
            openPieces.removeFirst()
            return []
        }
        position = max(position, source.position)
        return try given.map { packet in
            let stored = try reframed(packet, of: current)
            try clock.stamp(stored)
            let seconds = track.time(ofTick: stored.dts ?? 0).seconds
            if let cap = rules.maximumBitRate, bitRate?.admits(bytes: stored.bytes.count, at: seconds) == false {
                throw CopyObstacle.overBitRate(cap)
            }
            return stored
        }
    }

    private func openNextPiece() throws {
        let place = openedCount
        openedCount += 1
        switch pieces[place] {
        case .copied where !pieces[..<place].contains(where: \.isCopied): openPieces.append(.copied(model))
        case .copied(let span, let range, let open):
            let copy = try VideoCopy(span, of: range, in: open(), rules: rules, scope: scope)
            let isAlike =
                copy.parameterSets?.units == model.parameterSets?.units
                && copy.syntax?.lengthSize == model.syntax?.lengthSize
            guard isAlike else { throw CopyObstacle.changingPictureSets }
            openPieces.append(.copied(copy))
        case .encoded(let open): openPieces.append(.encoded(try encoded(open, place: place)))
        }
    }

    private func encoded(_ open: @escaping () throws -> any PictureSource, place: Int) throws -> any PacketSource {
        guard let encoding else { throw CopyObstacle.noWholeGOP }
        var source: (any PictureSource)?
        let pictures = MadePictures { [joins] in
            source = try source ?? open()
            guard let timed = try source?.next() else { return nil }
            let frame = timed.picture
            guard frame.size == encoding.size, frame.format.isEightBit420, !frame.isInterlaced else {
                throw CopyObstacle.changingSizeOrFormat
            }
            joins.note(timed, ofPiece: place)
            return timed
        }
        let video = try VideoEncoding(pictures, settings: encoding)
        guard
            model.parameterSets?.adding(configuration: video.track.codec.configuration).avcRecord(lengthSize: 4)
                == track.codec.configuration
        else { throw CopyObstacle.unlikeEnds }
        return video.readingAhead(depth: Self.encodedDepth, in: scope)
    }

    /// Where pieces are mixed, every unit stands behind four bytes of length.
    private func reframed(_ packet: Packet, of piece: OpenPiece) throws -> Packet {
        switch piece {
        case .encoded: return try packet.holding(NALSyntax.unitsBetweenStartCodes(in: packet.bytes), lengthSize: 4)
        case .copied(let copy):
            guard encoding != nil, let syntax = copy.syntax, syntax.lengthSize != 4 else { return packet }
            return try packet.holding(syntax.units(in: packet.bytes), lengthSize: 4)
        }
    }
}
