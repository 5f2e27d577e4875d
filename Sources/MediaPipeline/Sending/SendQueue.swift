/// Packets that wait for the link. When they have waited too long, video goes, in runs that end before a keyframe.
package struct SendQueue<Payload> {
    package struct Entry {
        package let payload: Payload
        package let seconds: Double
        package let isVideo: Bool
        package let isKey: Bool

        package init(_ payload: Payload, seconds: Double, isVideo: Bool, isKey: Bool) {
            self.payload = payload
            self.seconds = seconds
            self.isVideo = isVideo
            self.isKey = isKey
        }
    }

    private static var longestVideoDelay: Double { 0.9 }

    /// Frames that were dropped since the stream began on this connection.
    package private(set) var droppedCount = 0
    private var entries: [Entry] = []
    private var hasBegun = false
    private var awaitsKeyframe = false

    package init() {}

    package var isEmpty: Bool { entries.isEmpty }

    /// How much of the stream waits, in seconds.
    package var delay: Double { (entries.last?.seconds ?? 0) - (entries.first?.seconds ?? 0) }

    /// Nothing is taken in before the first keyframe.
    package mutating func append(_ entry: Entry) {
        if entry.isVideo, entry.isKey {
            hasBegun = true
            awaitsKeyframe = false
        }
        guard hasBegun, !(entry.isVideo && awaitsKeyframe) else {
            droppedCount += entry.isVideo ? 1 : 0
            return
        }
        entries.append(entry)
        let oldestVideo = entries.first(where: \.isVideo)?.seconds ?? entry.seconds
        if entry.seconds - oldestVideo > Self.longestVideoDelay { dropVideo() }
    }

    package mutating func take() -> Entry? { entries.isEmpty ? nil : entries.removeFirst() }

    /// Drops what comes before the newest keyframe, or if that is the oldest frame, all until the next.
    private mutating func dropVideo() {
        let keyframe = entries.lastIndex { $0.isVideo && $0.isKey }
        let resumption = keyframe.flatMap { $0 == entries.firstIndex(where: \.isVideo) ? nil : $0 }
        let cut = resumption ?? entries.count
        let sound = entries[..<cut].filter { !$0.isVideo }
        droppedCount += cut - sound.count
        entries.replaceSubrange(..<cut, with: sound)
        awaitsKeyframe = resumption == nil
    }
}
