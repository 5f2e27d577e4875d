import Foundation

/// A real nginx on loopback, which ends with the last reference to it or with the test process.
///
/// It serves one folder at `/`, and again at `/whole/` (no ranges), `/dated/` (no ETag) and `/gzip/` (no length).
package final class Nginx: Sendable {
    package struct Request: Sendable {
        package let status: Int
        package let bytes: Int
        package let connection: Int
        package let path: String
    }

    package let port: Int
    private let securePort: Int
    private let folder: Scratch
    private let daemon: Daemon

    /// The test authority that signed the certificate, which is for 127.0.0.1 alone.
    package var authority: URL { folder["ca.pem"] }

    package init(usesTLS: Bool = false, locations: String = "") throws {
        folder = try Scratch()
        try folder.write([], to: "www/sync")
        if usesTLS { try Self.issueCertificate(in: folder) }
        // Another test may take a port between our finding it free and nginx binding it.
        for _ in 0..<5 {
            let ports = try [Listener(), Listener()].map(\.port)
            guard let daemon = try Self.start(in: folder, ports: ports, usesTLS: usesTLS, locations: locations) else {
                continue
            }
            port = ports[0]
            securePort = ports[1]
            self.daemon = daemon
            return
        }
        throw TestFailure("nginx did not start: \((try? String(contentsOf: folder["errors"], encoding: .utf8)) ?? "")")
    }

    package func url(_ path: String) -> String { "http://127.0.0.1:\(port)/\(path)" }
    package func secureURL(_ path: String, host: String = "127.0.0.1") -> String {
        "https://\(host):\(securePort)/\(path)"
    }
    package func file(_ path: String) -> URL { folder["www/" + path] }

    /// Publishes bytes under a name. nginx makes its validators from the size and the date, in whole seconds.
    package func publish(_ bytes: some Sequence<UInt8>, as path: String, date: TimeInterval = 1e9) throws {
        let file = try folder.write(bytes, to: "www/" + path)
        try FileManager.default.setAttributes(
            [.modificationDate: Date(timeIntervalSince1970: date)], ofItemAtPath: file.path)
    }

    package func publish(file: URL, as path: String, date: TimeInterval = 1e9) throws {
        try publish(Data(contentsOf: file), as: path, date: date)
    }

    /// The requests that were answered since the last call.
    package func requests() throws -> [Request] {
        // nginx has one thread, so once it has answered this, it has logged all that it answered before.
        _ = try run([
            "bash", "-c", #"exec 3<>/dev/tcp/127.0.0.1/\#(port); printf 'GET /sync HTTP/1.0\r\n\r\n' >&3; cat <&3"#,
        ])
        let lines = try String(contentsOf: folder["access"], encoding: .utf8).split(separator: "\n")
        truncate(folder["access"].path, 0)
        return lines.map { String($0).words }.map {
            Request(status: Int($0[0]) ?? 0, bytes: Int($0[1]) ?? 0, connection: Int($0[2]) ?? 0, path: $0[3])
        }
    }

    /// The body bytes that were sent since the last call.
    package func bytesSent() throws -> Int { try requests().reduce(0) { $0 + $1.bytes } }

    private static func start(in folder: Scratch, ports: [Int], usesTLS: Bool, locations: String) throws -> Daemon? {
        let root = folder.url.path

        let tls = "listen 127.0.0.1:\(ports[1]) ssl http2; ssl_certificate site.pem; ssl_certificate_key site.key;"
        let configuration = """
            daemon off; master_process off; pid \(root)/pid; events {}
            http {
                log_format brief '$status $body_bytes_sent $connection $uri'; access_log \(root)/access brief;
                \(temporaryPaths(in: root))
                server {
                    listen 127.0.0.1:\(ports[0]); \(usesTLS ? tls : "") root \(root)/www;
                    location = /sync { access_log off; }
                    location /whole/ { alias \(root)/www/; max_ranges 0; }
                    location /dated/ { alias \(root)/www/; etag off; }
                    location /gzip/ { alias \(root)/www/; gzip_static always; }
                    \(locations)
                }
            }
            """
        try folder.write(configuration.utf8, to: "nginx.conf")
        try folder.write([], to: "errors")
        let daemon = try Daemon("nginx -e stderr -c \(root)/nginx.conf", in: folder)
        for _ in 0..<6000 where !FileManager.default.fileExists(atPath: folder["pid"].path) {
            let errors = try String(contentsOf: folder["errors"], encoding: .utf8)
            if errors.contains("[emerg]") || errors.contains("not found") { return nil }
            usleep(10_000)
        }
        return daemon
    }

    static func temporaryPaths(in root: String) -> String {
        ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"].map { "\($0)_temp_path \(root)/\($0);" }.joined()
    }

    static func issueCertificate(in folder: Scratch) throws {
        let request = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2"
        let result = try folder.bash(
            """
            \(request) -subj /CN=authority -keyout ca.key -out ca.pem &&
            \(request) -subj /CN=site -CA ca.pem -CAkey ca.key -addext subjectAltName=IP:127.0.0.1 \
                -addext basicConstraints=CA:FALSE -keyout site.key -out site.pem
            """)
        guard result.exitCode == 0 else { throw TestFailure("openssl: \(result.errors)") }
    }
}
