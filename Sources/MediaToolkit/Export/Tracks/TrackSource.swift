import FFmpegCore

/// One track of an export, as a stream of packets on the output's clock.
protocol TrackSource: AnyObject {
    var track: OutputTrack { get }
    /// The next packet in decode order; nil after the last.
    func next() throws -> Packet?
    /// For video, once it is finished: the tick at which the last frame goes off screen.
    var closingTick: Int64? { get }
    var hasMetDamage: Bool { get }
}

extension TrackSource {
    var closingTick: Int64? { nil }
    var hasMetDamage: Bool { false }
}

/// Something found on the way that rules out copying a track. The export starts again without the copy.
struct CopyObstacle: Error {
    enum Subject { case video, pictureSets, smartCut, sound }

    let subject: Subject
    /// Finishes the sentence "The video is encoded: ...".
    let reason: String
}
