import FFmpegCore
import SystemSupport

/// The packets of a sound or data stream, from a little before the start of a range.
final class StreamFeed {
    /// Decoders need some packets to settle before the first that counts.
    private static let runUp = MediaTime(value: 1, timescale: 2)

    let stream: StreamInfo
    private let file: MediaFile
    private let range: ExportRange
    private var demuxer: Demuxer
    private var repair: TimestampRepair?
    private var upcoming: Packet?

    init(stream: StreamInfo, file: MediaFile, range: ExportRange, interrupt: Interrupt) throws {
        (self.stream, self.file, self.range, repair) = (stream, file, range, range.timeline.repair)
        try file.checkEdits(of: stream)
        // Most containers index the picture alone, so that is the stream to seek by.
        let guide = file.format.isMP4 ? stream : range.timeline.stream
        let seeks = range.timeline.canSeek && range.start.seconds > 5
        demuxer = try file.openDemuxer(
            selecting: seeks ? [stream.index, guide.index] : [stream.index], interrupt: interrupt)
        guard seeks else { return }
        if try demuxer.seek(stream: guide.index, to: (range.origin - Self.runUp * 4).count(of: guide.timeBase)) {
            upcoming = try read()
        }
        if upcoming?.pts.map({ stream.time(ofTick: $0) <= range.origin - Self.runUp }) != true {
            (upcoming, demuxer) = (nil, try file.openDemuxer(selecting: [stream.index], interrupt: interrupt))
        }
    }

    var hasMetDamage: Bool { demuxer.damageCount > 0 }

    /// A tick of the stream as a time in the output.
    func outputTime(_ tick: Int64) -> MediaTime { stream.time(ofTick: tick) - range.origin }

    /// Nil at the end of the stream. Throws if that end is a cut that the range reaches past.
    func next() throws -> Packet? {
        while let packet = try upcoming.take() ?? read() {
            if packet.isEncrypted { throw MediaError(protected: file.name) }
            if packet.isCorrupt, file.isTruncated(stream) { break }
            if let tick = packet.pts, range.cutsStart, outputTime(tick + packet.duration) + Self.runUp < .zero {
                continue
            }
            return packet
        }
        if file.isTruncated(stream) { throw file.truncationError }
        return nil
    }

    private func read() throws -> Packet? {
        while let packet = try demuxer.read() {
            guard packet.stream == stream.index, !packet.bytes.isEmpty else { continue }
            repair?.apply(to: packet, of: stream)
            return packet
        }
        return nil
    }
}
