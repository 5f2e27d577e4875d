import FFmpegCore
import MediaPrimitives
import MediaReading

/// A stretch of a file's sound, in any format. It ends early where the track does.
package final class AssetSound: SoundSource {
    package let format: SoundFormat
    private let reader: SoundReader
    private let file: MediaFile
    private let scope: JobScope

    /// With `isSampleExact`, the stretch is a slice of what reading the whole would give, even if that is slower.
    package static func open(
        _ track: SoundTracks.Track, of file: MediaFile, range: FileRange, format: SoundFormat,
        isSampleExact: Bool = false,
        in scope: JobScope
    ) throws -> any SoundSource {
        func open(_ stream: StreamInfo, format: SoundFormat) throws -> any SoundSource {
            let reader = try SoundReader(
                stream: stream, format: format, file: file, range: range, isSampleExact: isSampleExact,
                interrupt: scope.interrupt)
            return AssetSound(reader, format: format, file: file, scope: scope)
        }
        guard let right = track.right else { return try open(track.stream, format: format) }
        let mono = SoundFormat(sampleRate: format.sampleRate, channelCount: 1)
        return try StereoPair(left: open(track.stream, format: mono), right: open(right, format: mono)).converted(
            to: format)
    }

    private init(_ reader: SoundReader, format: SoundFormat, file: MediaFile, scope: JobScope) {
        self.reader = reader
        self.format = format
        self.file = file
        self.scope = scope
    }

    package func next() throws -> Sound? {
        try scope.interrupt.check()
        defer { if reader.hasMetDamage { scope.noteFlaws(of: file, isDamaged: true) } }
        return try reader.next()
    }
}

private final class StereoPair: SoundSource {
    let format: SoundFormat
    private let sides: [SoundBlocks]

    init(left: any SoundSource, right: any SoundSource) {
        format = SoundFormat(sampleRate: left.format.sampleRate, channelCount: 2)
        sides = [SoundBlocks(left), SoundBlocks(right)]
    }

    func next() throws -> Sound? {
        var blocks = try sides.map { try $0.read(SoundBlocks.usualSize) }
        guard let count = blocks.map(\.count).max(), count > 0 else { return nil }
        for side in blocks.indices { blocks[side].pad(to: count) }
        return Sound(channels: blocks.flatMap(\.channels))
    }
}
