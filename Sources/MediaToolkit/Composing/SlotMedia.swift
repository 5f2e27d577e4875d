import MediaPipeline
import MediaPrimitives

/// What a slot holds, checked and ready to be opened.
enum SlotMedia: Sendable {
    case nothing
    case playback(Playback, loops: Bool)
    case text(String, TextStyle)
    case subtitles([SubtitleCue], TextStyle)

    /// How long it plays; nil for as long as its slot is there.
    var length: MediaTime? {
        guard case .playback(let playback, loops: false) = self else { return nil }
        return playback.length
    }

    var isPlayback: Bool { if case .playback = self { hasPicture } else { false } }

    var hasSound: Bool { if case .playback(let playback, _) = self { playback.hasSound } else { false } }

    /// A song's cover is not shown, since nobody who adds music expects one.
    var hasPicture: Bool {
        switch self {
        case .nothing: false
        case .playback(let playback, _): playback.frameDuration != nil || playback.stretch == nil
        case .text, .subtitles: true
        }
    }

    /// What shows, from `origin` on. `paced` may put a feed on a thread of its own.
    func content(from origin: MediaTime, in scope: JobScope, paced: (@escaping PictureFeed) -> PictureFeed = { $0 })
        -> (any LayerContent)?
    {
        switch self {
        case .playback(let playback, let loops) where hasPicture:
            FeedContent(
                named: playback.name, limits: playback.limits,
                feed: paced(playback.pictures(from: origin, loops: loops, in: scope)))
        case .text(let text, let style): TextContent(text, style: style, warn: scope.warn)
        case .subtitles(let cues, let style): TextContent(cues, from: origin, style: style, warn: scope.warn)
        case .nothing, .playback: nil
        }
    }

    /// Its voice in each block, which must follow each other. The file is open only while these samples of the mix last.
    func voices(id: Int, during samples: Range<Int>, in scope: JobScope) -> ((Range<Int>) throws -> Voice?)? {
        guard case .playback(let playback, let loops) = self, playback.hasSound else { return nil }
        var opened: SoundBlocks?
        return { block in
            let part = samples.clamped(to: block)
            guard !part.isEmpty else { return nil }
            let sound = opened ?? SoundBlocks(playback.sound(count: samples.count, loops: loops, in: scope))
            opened = part.upperBound < samples.upperBound ? sound : nil
            var voice = Voice(id: id, sound: try sound.read(part.count))
            voice.offset = part.lowerBound - block.lowerBound
            return voice
        }
    }
}

extension MixerSlot {
    func placement(on canvas: PixelSize) -> Placement {
        var placement = Placement(size: size ?? canvas)
        placement.position = position
        placement.aspect = aspect
        placement.opacity = opacity
        placement.fillColor = fillColor
        return placement
    }
}
