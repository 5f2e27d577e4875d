import Foundation
import Synchronization

/// A socket that listens on a free loopback port.
final class Listener: Sendable {
    let descriptor: Int32
    let port: Int

    init() throws {
        let descriptor = socket(AF_INET, Int32(SOCK_STREAM.rawValue | SOCK_CLOEXEC.rawValue), 0)
        var address = sockaddr_in()
        (address.sin_family, address.sin_addr.s_addr) = (sa_family_t(AF_INET), UInt32(0x7F00_0001).bigEndian)
        var size = socklen_t(MemoryLayout<sockaddr_in>.size)
        let isListening = withUnsafeMutableBytes(of: &address) { bytes in
            let generic = bytes.baseAddress?.assumingMemoryBound(to: sockaddr.self)
            return bind(descriptor, generic, size) == 0 && getsockname(descriptor, generic, &size) == 0
                && listen(descriptor, 64) == 0
        }
        guard isListening else { throw TestFailure("Cannot listen on loopback") }
        (self.descriptor, port) = (descriptor, Int(address.sin_port.bigEndian))
    }

    deinit { close(descriptor) }
}

/// A web server on loopback that misbehaves as it is told. It closes each connection after one answer.
package final class FaultyServer: Sendable {
    package struct Request: Sendable {
        /// How many requests came before this one.
        package let number: Int
        package let target: String
        /// By lower-case name.
        package let headers: [String: String]
        package let arrival = ContinuousClock.now

        package var range: Range<Int>? {
            let ends = headers["range"]?.dropFirst(6).split(separator: "-").compactMap { Int($0) } ?? []
            return ends.count == 2 ? ends[0]..<ends[1] + 1 : nil
        }

        /// What a sound server would answer.
        package func answer(with file: [UInt8], tag: String? = "\"one\"", longest: Int = .max) -> Answer {
            var answer = Answer(200, body: file)
            if let asked = range?.clamped(to: file.indices).prefix(longest) {
                answer = Answer(206, body: Array(file[asked]))
                answer.headers["Content-Range"] = "bytes \(asked.lowerBound)-\(asked.upperBound - 1)/\(file.count)"
            }
            answer.headers["ETag"] = tag
            return answer
        }
    }

    package struct Answer: Sendable {
        package var status: Int
        package var headers: [String: String]
        package var body: [UInt8]
        /// Whether the connection stays open and silent after the body, until the client leaves.
        package var stalls = false

        package init(_ status: Int, _ headers: [String: String] = [:], body: [UInt8] = []) {
            (self.status, self.body) = (status, body)
            self.headers = headers.merging(["Content-Length": "\(body.count)"]) { given, _ in given }
        }

        /// The same headers, with only the start of the body.
        package func cut(to count: Int, stalls: Bool = false) -> Answer {
            var answer = self
            (answer.body, answer.stalls) = (Array(body.prefix(count)), stalls)
            return answer
        }
    }

    private final class Log: Sendable {
        let requests = Mutex<[Request]>([])
    }

    private let listener: Listener
    private let log = Log()

    package init(_ respond: @escaping @Sendable (Request) -> Answer) throws {
        listener = try Listener()
        Thread.detachNewThread { [listener, log] in
            while true {
                let client = accept(listener.descriptor, nil, nil)
                if client < 0, errno == EINVAL { return }
                guard client >= 0 else { continue }
                Thread.detachNewThread { Self.serve(client, log: log, respond: respond) }
            }
        }
    }

    deinit { shutdown(listener.descriptor, Int32(SHUT_RDWR)) }

    package var requests: [Request] { log.requests.withLock { $0 } }

    package func url(_ path: String = "clip.mp4") -> String { "http://127.0.0.1:\(listener.port)/\(path)" }

    private static func serve(_ client: Int32, log: Log, respond: (Request) -> Answer) {
        // A child of another test may have inherited the socket, so closing alone would not end the connection.
        defer {
            shutdown(client, Int32(SHUT_RDWR))
            close(client)
        }
        var (head, byte): ([UInt8], UInt8) = ([], 0)
        while head.suffix(4) != [13, 10, 13, 10] {
            guard recv(client, &byte, 1, 0) == 1 else { return }
            head.append(byte)
        }
        let lines = String(decoding: head, as: UTF8.self).components(separatedBy: "\r\n")
        let fields = lines.map { $0.split(separator: ": ", maxSplits: 1) }.filter { $0.count == 2 }
        let headers = Dictionary(fields.map { ($0[0].lowercased(), String($0[1])) }) { $1 }
        let request = log.requests.withLock { requests in
            requests.append(Request(number: requests.count, target: lines[0].words[1], headers: headers))
            return requests[requests.count - 1]
        }
        let answer = respond(request)
        let text =
            "HTTP/1.1 \(answer.status) X\r\nConnection: close\r\n" + answer.headers.map { "\($0): \($1)\r\n" }.joined()
        let bytes = Array((text + "\r\n").utf8) + answer.body
        send(client, bytes, bytes.count, Int32(MSG_NOSIGNAL))
        if answer.stalls { recv(client, &byte, 1, 0) }
    }
}
