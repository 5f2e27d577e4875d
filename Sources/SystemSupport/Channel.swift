import FoundationEssentials
import Glibc
import MediaPrimitives
import Synchronization

/// One end of a socket pair that carries values as lines of JSON. Any thread may send; one at a time may receive.
package final class Channel: Sendable {
    package enum Failure: Error { case closed, timedOut }

    package let socket: FileDescriptor
    private let unread = Mutex<[UInt8]>([])
    private let sending = Mutex(())

    package init(socket: FileDescriptor) { self.socket = socket }

    package static func pair() throws(MediaError) -> (Channel, Channel) {
        var ends: [Int32] = [-1, -1]
        socketpair(AF_UNIX, Int32(SOCK_STREAM.rawValue | SOCK_CLOEXEC.rawValue), 0, &ends)
        do {
            return try (
                Channel(socket: FileDescriptor(owning: ends[0])), Channel(socket: FileDescriptor(owning: ends[1]))
            )
        } catch {
            throw MediaError(.limitExceeded, "Cannot open a socket: \(systemMessage(error.code)). Use fewer jobs.")
        }
    }

    package func send(_ message: some Encodable) throws {
        var rest = (Array(try JSONEncoder().encode(message)) + [UInt8(ascii: "\n")])[...]
        try sending.withLock { _ in
            while !rest.isEmpty {
                let count = rest.withUnsafeBytes {
                    Glibc.send(socket.number, $0.baseAddress, $0.count, Int32(MSG_NOSIGNAL))
                }
                if count < 0, errno != EINTR { throw Failure.closed }
                rest = rest.dropFirst(max(0, count))
            }
        }
    }

    package func receive<Message: Decodable>(
        _ interrupt: Interrupt, until deadline: ContinuousClock.Instant? = nil
    ) throws -> Message {
        let line = try unread.withLock { unread in
            while true {
                if let end = unread.firstIndex(of: UInt8(ascii: "\n")) {
                    defer { unread.removeFirst(end + 1) }
                    return Data(unread[..<end])
                }
                guard try interrupt.waitUntilReadable(socket.number, until: deadline) else { throw Failure.timedOut }
                unread += try [UInt8](unsafeUninitializedCapacity: 1 << 14) { buffer, count in
                    count = max(0, read(socket.number, buffer.baseAddress, buffer.count))
                    if count == 0 { throw Failure.closed }
                }
            }
        }
        guard let message = try? JSONDecoder().decode(Message.self, from: line) else { throw Failure.closed }
        return message
    }

    /// Ends the conversation for both sides.
    package func hangUp() { shutdown(socket.number, Int32(SHUT_RDWR)) }

    /// Blocks until either side hangs up or the other is gone.
    package func waitForHangUp() {
        var watched = pollfd(fd: socket.number, events: 0, revents: 0)
        while poll(&watched, 1, -1) < 0, errno == EINTR {}
    }
}
