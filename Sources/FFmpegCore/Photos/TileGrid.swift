internal import CFFmpeg
import MediaPrimitives
import SystemSupport

/// A picture that is stored as equal tiles, row by row, each coded alone. There may be just one.
package struct TileGrid: Sendable {
    package struct Tile: Sendable {
        /// Tiles with the same configuration share the object.
        let codec: CodecParameters
        /// Places in the file, whose bytes are joined.
        package let extents: [Range<Int64>]

        package init(codec: CodecParameters, extents: [Range<Int64>]) {
            self.codec = codec
            self.extents = extents
        }
    }

    /// Codecs work in blocks, so a coded tile may be this much larger than the part that counts.
    private static let padding = 0..<128

    /// The part that is the picture, from the top left.
    package let size: PixelSize
    package let tileSize: PixelSize
    package let columns: Int
    package let tiles: [Tile]

    package init(size: PixelSize, tileSize: PixelSize, columns: Int, tiles: [Tile]) {
        self.size = size
        self.tileSize = tileSize
        self.columns = columns
        self.tiles = tiles
    }

    /// All the tiles side by side, decoded on several threads.
    /// - Returns: The picture, and by how much it was shrunk, which may be less than was asked.
    func decode(from stored: StoredBytes, reduction: Int, context: DecodingContext) throws -> Reduced {
        if tiles.count == 1, let tile = tiles.first {
            let decoder = try context.decoder(for: tile.codec, threads: context.threads)
            return try decode(tile, with: decoder, from: stored, reduction: reduction, context: context)
        }
        let work = Monitor(Work(unstarted: tiles.indices))
        let helpers = ThreadGroup()
        let decodeTiles: @Sendable () -> Void = {
            do {
                try decodeShare(of: work, from: stored, reduction: reduction, context: context)
            } catch {
                work.update { $0.fail(with: MediaError(error)) }
            }
        }
        for _ in 1..<max(1, min(context.threads, tiles.count)) { helpers.start(decodeTiles) }
        decodeTiles()
        helpers.join()
        if let failure = work.read(\.failure) { throw failure }
        guard let canvas = work.read(\.canvas) else { throw context.damage }
        return canvas
    }

    struct Reduced: Sendable {
        var frame: Frame
        var reduction = 1
    }

    private struct Work {
        var unstarted: Range<Int>
        /// Made when the first tile has shown its layout.
        var canvas: Reduced?
        var failure: MediaError?

        mutating func fail(with error: MediaError) {
            failure = failure ?? error
            unstarted = 0..<0
        }
    }

    private func decodeShare(of work: Monitor<Work>, from stored: StoredBytes, reduction: Int, context: DecodingContext)
        throws
    {
        var opened: (codec: CodecParameters, decoder: Decoder)?
        while let place = work.update({ $0.unstarted.popFirst() }) {
            let tile = tiles[place]
            let reusable = opened?.codec === tile.codec ? opened?.decoder : nil
            let decoder = try reusable ?? context.decoder(for: tile.codec)
            opened = (tile.codec, decoder)
            let piece = try decode(tile, with: decoder, from: stored, reduction: reduction, context: context)
            let canvas = try work.update { work in
                Result {
                    let canvas = try work.canvas ?? makeCanvas(for: piece)
                    work.canvas = canvas
                    return canvas
                }
            }.get()
            let matches = piece.frame.format == canvas.frame.format && piece.reduction == canvas.reduction
            guard matches, paste(piece.frame, at: place, into: canvas.frame) else { throw context.damage }
        }
    }

    private func decode(
        _ tile: Tile, with decoder: Decoder, from stored: StoredBytes, reduction: Int, context: DecodingContext
    ) throws -> Reduced {
        let coded = try decoder.picture(in: stored.packet(joining: tile.extents))
        var spare = PictureTraits.Crop()
        spare.right = coded.size.width - tileSize.width
        spare.bottom = coded.size.height - tileSize.height
        guard Self.padding.contains(spare.right), Self.padding.contains(spare.bottom) else { throw context.damage }
        var piece = Reduced(frame: try coded.cropped(spare))
        while piece.reduction < reduction, let half = try piece.frame.halved() {
            piece.frame = half
            piece.reduction *= 2
        }
        piece.frame.color = coded.color
        return piece
    }

    private func makeCanvas(for piece: Reduced) throws -> Reduced {
        let tile = piece.frame
        let whole = PixelSize(width: tile.size.width * columns, height: tile.size.height * (tiles.count / columns))
        let canvas = try Frame(size: whole, format: tile.format)
        canvas.color = tile.color
        canvas.pointer.pointee.chroma_location = tile.pointer.pointee.chroma_location
        return Reduced(frame: canvas, reduction: piece.reduction)
    }

    /// False if the tile's planes do not add up to the canvas's, as when odd sides split a chroma sample.
    private func paste(_ tile: Frame, at place: Int, into canvas: Frame) -> Bool {
        defer { withExtendedLifetime(tile) {} }
        for (source, target) in zip(tile.planes(of: UInt8.self), canvas.planes(of: UInt8.self)) {
            let left = place % columns * source.size.width
            let top = place / columns * source.size.height
            guard left + source.size.width <= target.size.width, top + source.size.height <= target.size.height else {
                return false
            }
            for y in 0..<source.size.height {
                (target[top + y] + left).update(from: source[y], count: source.size.width)
            }
        }
        return true
    }
}

/// A stretch of a file, in memory.
struct StoredBytes: Sendable {
    let packet: Packet
    /// Where the stretch starts in the file.
    let start: Int64

    /// The extents must lie inside the stretch.
    func packet(joining extents: [Range<Int64>]) throws -> Packet {
        var joined: [UInt8] = []
        for extent in extents {
            joined += packet.bytes[Int(extent.lowerBound - start)..<Int(extent.upperBound - start)]
        }
        return try Packet(bytes: joined)
    }
}
