import FFmpegCore
import SystemSupport

/// AAC packets from any sound, encoded on a thread of their own.
final class SoundEncoding: TrackSource {
    let track: OutputTrack
    private(set) var hasMetDamage = false
    private let packets: Prefetcher<(packet: Packet, isDamaged: Bool)>

    /// - Parameters:
    ///   - stream: The source's sound; nil for silence.
    ///   - format: The rate and channels to make.
    ///   - bitRate: Bits a second.
    ///   - loopLength: For a loop, its length. The sound then fills it exactly, fades at both ends and has no priming.
    ///   - file: The source.
    ///   - range: The part of it to take.
    ///   - interrupt: Stops the thread.
    /// - Throws: If there is no AAC encoder.
    init(
        stream: StreamInfo?, format: SoundFormat, bitRate: Int64, loopLength: MediaTime? = nil, file: MediaFile,
        range: ExportRange,
        interrupt: Interrupt
    ) throws {
        // The encoder passes to the other thread for good.
        nonisolated(unsafe) let encoder = try Encoder(aac: format, bitsPerSecond: bitRate)
        track = OutputTrack(codec: try encoder.parameters(), timeBase: format.timeBase)
        let length = loopLength?.count(of: format.timeBase, rounding: .nearest)
        packets = Prefetcher(depth: 256, interrupt: interrupt) { interrupt, emit in
            let source = try stream.map {
                try SoundTimeline(stream: $0, format: format, file: file, range: range, interrupt: interrupt)
            }
            let size = Encoder.aacPacketSamples
            var (pending, position, isDry) = (Sound(repeating: [], count: format.channelCount), Int64(0), false)
            func pass(_ packets: [Packet]) throws {
                for packet in packets where length == nil || packet.pts ?? 0 >= 0 {
                    try emit((packet, source?.hasMetDamage == true))
                }
            }
            while position < length ?? .max {
                while !isDry, pending[0].count < size {
                    if let more = try source?.next() { pending = zip(pending, more).map(+) } else { isDry = true }
                }
                var block = pending.map { Array($0.prefix(size)) }
                pending = pending.map { Array($0.dropFirst(size)) }
                if let length { block = block.map { Self.faded($0, at: position, of: length) } }
                if block[0].isEmpty { break }
                try pass(encoder.encode(sound: block, at: position))
                position += Int64(size)
            }
            try pass(encoder.encode(nil))
        }
    }

    func next() throws -> Packet? {
        guard let (packet, isDamaged) = try packets.next() else { return nil }
        hasMetDamage = isDamaged
        return packet
    }

    /// A loop's block, filled up with silence. Its first and last packets are faded, so that the seam does not click.
    private static func faded(_ samples: [Float], at position: Int64, of length: Int64) -> [Float] {
        let size = Int64(Encoder.aacPacketSamples)
        return (0..<min(size, length - position)).map { place in
            let fromEdge = min(position + place, length - 1 - position - place)
            return place < samples.count ? samples[Int(place)] * min(1, Float(fromEdge) / Float(size)) : 0
        }
    }
}
