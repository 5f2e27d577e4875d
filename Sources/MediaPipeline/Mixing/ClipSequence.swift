import FFmpegCore
import MediaPrimitives

/// Clips one after another on one exact clock, so that nothing drifts however many cuts there are.
///
///     [ clip 0       ]
///                 [xx clip 1      ][ clip 2 ]        xx: a crossfade
package struct ClipSequence: Sendable {
    package struct Entry: Sendable {
        package let playback: Playback
        /// When it plays, in the output.
        package let span: Range<MediaTime>
        package var crossfade = MediaTime.zero
        package var aspect = AspectMode.fit
        package var gain: Float = 1

        package init(_ playback: Playback, span: Range<MediaTime>) {
            self.playback = playback
            self.span = span
        }
    }

    /// One playing of an entry.
    private struct Turn {
        /// Counts on through every repeat of the sequence.
        let number: Int
        let entry: Entry
        let span: Range<MediaTime>
    }

    package let entries: [Entry]
    /// Whether it starts again after the last clip, for ever.
    package var loops = false

    /// The entries are in order, and none overlaps more than the one before it.
    package init(_ entries: [Entry]) { self.entries = entries }

    package var length: MediaTime { entries.last?.span.upperBound ?? .zero }

    /// The layers at each time, which must not go back. A clip is open only while it plays.
    package func layers(on canvas: Canvas, bars: RGBAColor, in scope: JobScope) -> (MediaTime) throws -> [Layer] {
        var contents: [Int: FeedContent] = [:]
        return { time in
            let playing = turns(from: time, through: time).filter { $0.span.contains(time) }
            contents = contents.filter { number, _ in playing.contains { $0.number == number } }
            return try playing.map { turn in
                let playback = turn.entry.playback
                let content =
                    contents[turn.number]
                    ?? FeedContent(
                        named: playback.name, limits: playback.limits,
                        feed: playback.pictures(from: turn.span.lowerBound, loops: false, in: scope))
                contents[turn.number] = content
                var placement = Placement(size: canvas.size)
                placement.aspect = turn.entry.aspect
                placement.fillColor = bars
                let elapsed = time - turn.span.lowerBound
                if elapsed < turn.entry.crossfade { placement.opacity = elapsed.seconds / turn.entry.crossfade.seconds }
                return try Layer(content, placed: placement, at: time, on: canvas)
            }
        }
    }

    /// The voices of each block, which must follow each other. Their ids are below zero, to leave the others to slots.
    package func voices(in scope: JobScope) -> (Range<Int>) throws -> [Voice] {
        let format = SoundFormat.stereo
        var sounds: [Int: SoundBlocks] = [:]
        return { block in
            let near = turns(
                from: format.time(ofSample: block.lowerBound - 1), through: format.time(ofSample: block.upperBound))
            return try near.compactMap { turn in
                let samples = format.samples(in: turn.span)
                let part = samples.clamped(to: block)
                guard turn.entry.playback.hasSound, turn.entry.gain > 0, !part.isEmpty else { return nil }
                let following = entries.dropFirst(turn.number % entries.count + 1).first
                let sound =
                    sounds[turn.number]
                    ?? SoundBlocks(
                        turn.entry.playback.sound(
                            count: samples.count, fadeIn: format.samples(in: turn.entry.crossfade),
                            fadeOut: format.samples(in: following?.crossfade ?? .zero), in: scope))
                sounds[turn.number] = part.upperBound < samples.upperBound ? sound : nil
                var voice = Voice(id: -1 - turn.number, sound: try sound.read(part.count))
                voice.offset = part.lowerBound - block.lowerBound
                voice.gain = turn.entry.gain
                voice.leads = true
                return voice
            }
        }
    }

    private func turns(from start: MediaTime, through end: MediaTime) -> [Turn] {
        guard length > .zero else { return [] }
        let passes = loops ? max(0, Int(start.count(of: length)))...Int(end.count(of: length)) : 0...0
        return passes.flatMap { pass in
            let shift = length * pass
            let first = entries.partitionPoint { $0.span.upperBound + shift > start }
            return entries.indices[first...].prefix { entries[$0].span.lowerBound + shift <= end }.map { place in
                let span = entries[place].span
                return Turn(
                    number: pass * entries.count + place, entry: entries[place],
                    span: span.lowerBound + shift..<span.upperBound + shift)
            }
        }
    }
}
