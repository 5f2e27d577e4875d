import Foundation
import Synchronization

/// nginx's RTMP server on loopback, which takes one key and records each stream. It also answers over TLS, and over
/// a link of 1 Mb/s.
package final class Ingest: Sendable {
    package static let key = "sk_live_9a7secret"

    private let folder: Scratch
    private let ports: [Int]
    private let daemon = Mutex<Daemon?>(nil)

    package var url: URL { address("rtmp://127.0.0.1", 0) }
    package var slowURL: URL { address("rtmp://127.0.0.1", 3) }
    /// The certificate is for 127.0.0.1 alone.
    package func secureURL(host: String = "127.0.0.1") -> URL { address("rtmps://\(host)", 2) }
    package var authority: URL { folder["ca.pem"] }

    package init() throws {
        folder = try Scratch()
        ports = try (0..<4).map { _ in try Listener() }.map(\.port)
        try Nginx.issueCertificate(in: folder)
        try folder.write([], to: "streams/.keep")
        let root = folder.url.path
        let configuration = """
            load_module /usr/lib/nginx/modules/ngx_rtmp_module.so; load_module /usr/lib/nginx/modules/ngx_stream_module.so;
            daemon off; master_process off; pid \(root)/pid; events {}
            http { access_log off; \(Nginx.temporaryPaths(in: root))
              server { listen 127.0.0.1:\(ports[1]); if ($arg_name != \(Self.key)) { return 403; } return 200; } }
            rtmp { access_log off; server { listen 127.0.0.1:\(ports[0]); application app {
              live on; notify_method get; on_publish http://127.0.0.1:\(ports[1])/;
              record all; record_suffix -%s.flv; record_path \(root)/streams; } } }
            stream {
              server { listen 127.0.0.1:\(ports[2]) ssl; ssl_certificate site.pem; ssl_certificate_key site.key;
                proxy_pass 127.0.0.1:\(ports[0]); }
              server { listen 127.0.0.1:\(ports[3]) rcvbuf=16k; proxy_upload_rate 125000; proxy_pass 127.0.0.1:\(ports[0]); }
            }
            """
        try folder.write(configuration.utf8, to: "nginx.conf")
        try start()
    }

    package func start() throws {
        try? FileManager.default.removeItem(at: folder["pid"])
        let started = try Daemon("nginx -e stderr -c \(folder["nginx.conf"].path)", in: folder)
        daemon.withLock { $0 = started }
        try waitUntil("nginx started") { FileManager.default.fileExists(atPath: folder["pid"].path) }
    }

    package func stop() { daemon.withLock { $0 = nil } }

    /// One file for each connection that published, oldest first, once nginx has closed them.
    package func streams() throws -> [URL] {
        let pid = try String(contentsOf: folder["pid"], encoding: .utf8).trimmingCharacters(in: .newlines)
        try waitUntil("the streams were closed") { try !run(["ls", "-l", "/proc/\(pid)/fd"]).text.contains(".flv") }
        return folder.names(in: "streams").filter { $0.hasSuffix(".flv") }.map { folder["streams/" + $0] }
    }

    private func address(_ server: String, _ place: Int) -> URL {
        URL(string: "\(server):\(ports[place])/app") ?? folder.url
    }
}
