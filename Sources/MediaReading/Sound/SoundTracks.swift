import FFmpegCore
import MediaPrimitives

/// The sounds that a file offers, the likeliest first.
package struct SoundTracks {
    /// One stream, or a left and a right that a camera stored apart.
    package struct Track: Sendable {
        package let stream: StreamInfo
        package var right: StreamInfo?

        package var isDecodable: Bool {
            stream.codec.hasDecoder && stream.codec.channelCount > 0 && stream.codec.sampleRate > 0
        }

        package var format: SoundFormat {
            SoundFormat(sampleRate: stream.codec.sampleRate, channelCount: right == nil ? stream.codec.channelCount : 2)
        }

        package var language: LanguageTag? { stream.metadata["language"].flatMap(LanguageTag.init) }
    }

    /// In the file's order.
    package let all: [Track]
    private let name: String

    /// - Throws: `noAudio` if a choice is made that no track meets.
    package init(of container: MediaContainer, choice: AudioTrackChoice? = nil) throws {
        name = container.name
        let offered = container.audioStreams.filter { !container.isEmpty($0) }.map { Track(stream: $0) }
        switch choice {
        case nil: all = Self.pairing(offered)
        case .id(let id):
            all = container.streams.filter { $0.index == id && $0.kind == .audio }.map { Track(stream: $0) }
        case .language(let language):
            let wanted = LanguageTag(language)
            let spoken = Self.pairing(offered).filter {
                $0.language != nil && $0.language?.threeLetters == wanted?.threeLetters
            }
            let exact = spoken.filter { $0.language == wanted }
            all = exact.isEmpty ? spoken : exact
        }
        guard let choice, all.isEmpty else { return }
        let names = offered.map { track in "\(track.stream.index)" + (track.language.map { " (\($0.text))" } ?? "") }
        let others = names.isEmpty ? "It has none." : "Choose from \(names.joined(separator: ", "))."
        throw MediaError(.noAudio, "\(name) has no sound track '\(choice.description.printable)'. \(others)")
    }

    /// The default one among those that can be decoded.
    package var preferred: Track? {
        let decodable = all.filter(\.isDecodable)
        return decodable.first(where: \.stream.isDefault) ?? decodable.first
    }

    /// - Throws: `noAudio` or `unsupportedCodec`.
    package func required() throws -> Track {
        if let preferred { return preferred }
        guard let first = all.first else {
            throw MediaError(.noAudio, "\(name) has no sound. Pass a file that has some.")
        }
        throw MediaError(noDecoderFor: first.stream.codec.name, in: name)
    }

    /// Broadcast cameras store each channel as a track of uncompressed sound.
    private static func pairing(_ tracks: [Track]) -> [Track] {
        func isChannel(_ track: Track) -> Bool {
            track.stream.codec.channelCount == 1 && track.stream.codec.name.hasPrefix("pcm_")
        }
        guard tracks.count >= 2, tracks.prefix(2).allSatisfy(isChannel), tracks[0].language == tracks[1].language else {
            return tracks
        }
        return [Track(stream: tracks[0].stream, right: tracks[1].stream)] + tracks.dropFirst(2)
    }
}
