import FFmpegCore
import MediaPrimitives
import SystemSupport

/// Records a broadcast as a fragmented MP4 that is under its name, and plays, from its first second on.
///
/// A recording that fails must not end the broadcast, so the failure is reported, and thrown only at the end.
package final class RecordingSink: PacketSink {
    private static let fragmentSeconds = 1.0

    private let output: OutputFile
    private let onFailure: (MediaError) -> Void
    private var tracks: [OutputTrack] = []
    private var muxer: Muxer?
    private var fragmentStart = 0.0
    private var isNamed = false
    private var failure: MediaError?

    package init(_ output: OutputFile, onFailure: @escaping (MediaError) -> Void) {
        self.output = output
        self.onFailure = onFailure
    }

    package func start(_ given: [OutputTrack?]) throws {
        tracks = given.compactMap(\.self)
        var length: Int64 = 0
        muxer = try Muxer(.fragmentedMP4(for: tracks), tracks: tracks) { [output] bytes in
            try output.write(bytes, at: length)
            length += Int64(bytes.count)
        }
    }

    package func write(_ packet: Packet, track: Int) {
        let seconds = tracks[track].time(ofTick: packet.dts ?? 0).seconds
        attempt { muxer in
            if track == 0, seconds - fragmentStart >= Self.fragmentSeconds {
                try flush(muxer)
                fragmentStart = seconds
            }
            try muxer.write(packet, track: track)
        }
    }

    package func finish(ends: [MediaTime?]) throws {
        close()
        if let failure { throw failure }
    }

    /// Keeps all that has come, however the broadcast ended.
    package func close() {
        attempt { muxer in
            try flush(muxer)
            try muxer.finish()
        }
        muxer = nil
    }

    private func flush(_ muxer: Muxer) throws {
        try muxer.flush()
        guard !isNamed else { return }
        try muxer.flush()
        try output.commit()
        isNamed = true
    }

    private func attempt(_ work: (Muxer) throws -> Void) {
        do { try muxer.map(work) } catch {
            muxer = nil
            failure = MediaError(error)
            onFailure(MediaError(error))
        }
    }
}
