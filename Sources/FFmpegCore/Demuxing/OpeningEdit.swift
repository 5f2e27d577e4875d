import SystemSupport

/// Where an MP4's edit starts inside a long frame. FFmpeg hides that frame, and shows the others too early.
///
///     stored   [0 - - - - - -][1][2]
///     edit          |--------------
///                   <- rest ->
package struct OpeningEdit: Sendable {
    /// The ticks for which the frame is still on screen once the edit has started.
    let rest: Int64
    /// The whole length of the frame.
    let frameTicks: Int64

    package init(rest: Int64, frameTicks: Int64) {
        self.rest = rest
        self.frameTicks = frameTicks
    }

    /// `start` is the tick at which FFmpeg shows the first frame that it does not hide.
    func correct(_ packet: Packet, start: Int64) {
        let isOpeningFrame = packet.isHidden && packet.pts == start - frameTicks
        packet.pts = packet.pts.map { $0 + rest }
        packet.dts = packet.dts.map { $0 + rest }
        guard isOpeningFrame else { return }
        packet.pts = start
        packet.duration = rest
        packet.isHidden = false
    }
}
