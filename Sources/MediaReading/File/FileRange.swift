import FFmpegCore
import MediaPrimitives
import SystemSupport

/// A stretch of a file, checked against its duration.
package struct FileRange: Sendable {
    package let start: MediaTime
    package let end: MediaTime
    package let cutsStart: Bool
    package let cutsEnd: Bool
    package let clock: FileClock

    /// With no start it begins at zero, and with no end it runs to the duration, or for `longest` at most.
    package init(
        start: TimePosition? = nil, end: TimePosition? = nil, longest: MediaTime? = nil, of file: MediaFile,
        interrupt: Interrupt
    ) throws {
        clock = try file.clock(interrupt)
        let duration = try file.duration(interrupt)
        let from = max(.zero, start?.time(in: duration) ?? .zero)
        let asked = end?.time(in: duration) ?? duration
        if start != nil, end != nil, asked <= from {
            throw MediaError(.usage, "The end, \(asked), is not after the start, \(from).")
        }
        let to = longest.map { min(asked, from + $0) } ?? asked
        for time in [from, to] {
            if let error = try file.rangeError(for: time, interrupt: interrupt) { throw error }
        }
        cutsStart = from > .zero
        cutsEnd = to < duration - clock.slack
        self.start = from
        self.end = cutsEnd ? to : duration
        if isTrim, self.end <= from {
            throw MediaError(
                cutsEnd ? .usage : .timeOutOfRange,
                "Nothing of \(file.name) lies from \(from) to \(to). Choose a longer stretch.")
        }
    }

    package var duration: MediaTime { end - start }
    package var isTrim: Bool { cutsStart || cutsEnd }
    /// The start on the container's clock.
    package var origin: MediaTime { clock.zero + start }
}
