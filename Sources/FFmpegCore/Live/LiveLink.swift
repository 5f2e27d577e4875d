internal import CFFmpeg
import Glibc
import MediaPrimitives
import SystemSupport

/// One connection to an RTMP or SRT server, and the only use of FFmpeg's own protocols. One thread may use it.
package final class LiveLink: MuxerOutput {
    package struct Options: Sendable {
        /// A PEM file; nil for the system's.
        package var authorities: FilePath?
        /// The most that will be sent, in bits a second.
        package var highestBitRate: Int64

        package init(authorities: FilePath?, highestBitRate: Int64) {
            self.authorities = authorities
            self.highestBitRate = highestBitRate
        }

        /// The kernel doubles this. Left alone it would hide seconds of a stalled stream, where nothing can be dropped.
        fileprivate var sendBufferBytes: Int64 {
            let milliseconds: Int64 = 80
            return max(16 << 10, highestBitRate / 8 * milliseconds / 1000)
        }
    }

    /// A link that takes no byte for this long is dead.
    private static let silenceSeconds = 5
    private static let connectingTime = Duration.seconds(10)

    private let address: IngestAddress
    private let interrupt: Interrupt
    private var io: UnsafeMutablePointer<AVIOContext>?
    private var deadline: ContinuousClock.Instant?

    /// Connects, and asks to publish.
    /// - Throws: `rejected` or `network`.
    package init(to address: IngestAddress, options: Options, interrupt: Interrupt) throws {
        self.address = address
        self.interrupt = interrupt
        deadline = .now + Self.connectingTime
        var all = address.options
        all["protocol_whitelist"] = "rtmp,rtmps,tcp,tls,srt"
        all["rw_timeout"] = "\(Self.silenceSeconds * 1_000_000)"
        if !address.isSRT {
            all["tls_verify"] = "1"
            all["ca_file"] = options.authorities?.text
            all["send_buffer_size"] = "\(options.sendBufferBytes)"
        }
        var callback = AVIOInterruptCB(
            callback: {
                $0.map { Unmanaged<LiveLink>.fromOpaque($0).takeUnretainedValue().mustGiveUp } == false ? 0 : 1
            },
            opaque: Unmanaged.passUnretained(self).toOpaque())
        var opened: UnsafeMutablePointer<AVIOContext>?
        var complaints: FFmpegLog.Complaints = []
        let status = withDictionary(all) { dictionary in
            FFmpegLog.listening(for: &complaints) {
                avio_open2(&opened, address.url, AVIO_FLAG_WRITE, &callback, &dictionary)
            }
        }
        io = opened
        try interrupt.check()
        if status < 0 { throw failure(status: status, complaints) }
        deadline = nil
    }

    deinit {
        // A farewell to a dead server would only wait again.
        let isBroken = (io?.pointee.error ?? 0) < 0
        deadline = .now + .seconds(isBroken ? 0 : 1)
        var owned = io
        avio_closep(&owned)
    }

    /// A muxer that sends these tracks.
    package func muxer(for tracks: [OutputTrack]) throws -> Muxer {
        try Muxer(address.isSRT ? .transportStream : .flv, tracks: tracks, metadata: [:], output: self)
    }

    func attach(to context: UnsafeMutablePointer<AVFormatContext>) { context.pointee.pb = io }

    func check() throws {
        try interrupt.check()
        guard let status = io?.pointee.error, status < 0 else { return }
        let cause = status == -ETIMEDOUT ? "it took nothing for \(Self.silenceSeconds) s" : statusText(status)
        throw MediaError(.network, "The connection to \(address) was lost: \(cause).")
    }

    private var mustGiveUp: Bool { interrupt.isRaised || deadline.map { $0 <= .now } == true }

    private func failure(status: Int32, _ complaints: FFmpegLog.Complaints) -> MediaError {
        if status == MT_NO_PROTOCOL {
            return MediaError(
                .unsupportedCodec, "This FFmpeg lacks the protocol of \(address). Install a build that has it.")
        }
        if complaints.contains(.wrongHostName) {
            return MediaError(.rejected, "The certificate of \(address) is for another host. Check the URL.")
        }
        // OpenSSL, unlike GnuTLS, has one complaint for both.
        if complaints.contains(.untrustedCertificate) {
            return MediaError(
                .rejected,
                advising:
                    "The certificate of \(address) is not trusted, or is for another host. Name its authority with \(.authorities)."
            )
        }
        if complaints.contains(.unknownHost) {
            return MediaError(.network, "The host of \(address) was not found. Check the URL and the network.")
        }
        if complaints.contains(.noHandshake) {
            return MediaError(
                .network, "\(address) did not answer as a live server does. Check the scheme and the port.")
        }
        // An RTMP server that dislikes a key may say so, or just hang up.
        let wasHungUpOn = !address.isSRT && [-1, MT_EOF, -EIO, -ECONNRESET, -EPIPE].contains(status)
        if wasHungUpOn || complaints.contains(.refusedCall) {
            return MediaError(
                .rejected, "\(address) refused the stream. Check the stream key, and that nobody else is using it.")
        }
        let isSilence = status == MT_EXIT || status == -ETIMEDOUT || address.isSRT
        let cause = isSilence ? "it does not answer" : statusText(status)
        return MediaError(.network, "Cannot connect to \(address): \(cause). Check the URL and the network.")
    }
}
