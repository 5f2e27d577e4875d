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

    func sound(count: Int, in scope: JobScope) -> (any SoundSource)? {
        guard case .playback(let playback, let loops) = self, playback.hasSound else { return nil }
        return playback.sound(count: count, loops: loops, in: scope)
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
