import FFmpegCore
import MediaPrimitives

/// Packets from sound.
package final class SoundEncoding: PacketSource {
    package let track: OutputTrack
    /// Whether the packet before time zero, which only primes a decoder, is left out.
    package var dropsPriming = false

    private let format: SoundFormat
    private let blocks: SoundBlocks
    private let encoder: Encoder
    private var sampleCount = 0
    private var isFlushed = false

    package init(_ source: any SoundSource, codec: SoundCodec) throws {
        format = source.format
        blocks = SoundBlocks(source)
        encoder = try Encoder(sound: format, codec: codec)
        track = OutputTrack(codec: try encoder.parameters(), timeBase: format.timeBase)
    }

    package var position: MediaTime { format.time(ofSample: sampleCount) }

    package func advance() throws -> [Packet]? {
        guard !isFlushed else { return nil }
        let block = try blocks.read(encoder.blockSamples)
        isFlushed = block.isEmpty
        let packets = try isFlushed ? encoder.encode(nil) : encoder.encode(sound: block, at: sampleCount)
        sampleCount += block.count
        return dropsPriming ? packets.filter { ($0.pts ?? 0) >= 0 } : packets
    }
}
