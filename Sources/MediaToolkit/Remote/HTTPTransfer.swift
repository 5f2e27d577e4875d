internal import CCurl
import Synchronization
import SystemSupport

/// One request, which advances only while someone reads it. One thread at a time may use it.
final class HTTPTransfer: @unchecked Sendable {
    let address: WebAddress
    private(set) var response = HTTPResponse()
    private let connection: Connection
    private let handle: UnsafeMutableRawPointer
    private let timeout: Duration
    private var headers: UnsafeMutablePointer<curl_slist>?
    private var received: ArraySlice<UInt8> = []
    private var headerBytes = 0
    private var result: CURLcode?

    /// Sends the request and waits for the headers of the answer. Redirects are the caller's to follow.
    init(
        _ address: WebAddress, isHead: Bool, headers lines: [String], credentials: String?, options: NetworkOptions,
        interrupt: Interrupt
    ) throws {
        guard let connection = Connection.take(), let handle = curl_easy_init() else {
            throw MediaError(.limitExceeded, "libcurl cannot start. Raise the limits on memory and open files.")
        }
        (self.address, self.connection, self.handle) = (address, connection, handle)
        timeout = .seconds(min(max(options.timeout.inSeconds, 0.001), 1e6))
        for line in lines { headers = curl_slist_append(headers, line) ?? headers }

        mt_curl_set_text(handle, CURLOPT_URL, address.text)
        mt_curl_set_pointer(handle, CURLOPT_HTTPHEADER, headers)
        mt_curl_set_text(handle, CURLOPT_USERAGENT, "mediatool")
        // This asks for no compression, and still undoes it where a server insists.
        mt_curl_set_text(handle, CURLOPT_ACCEPT_ENCODING, "identity")
        mt_curl_set_number(handle, CURLOPT_NOBODY, isHead ? 1 : 0)
        mt_curl_set_number(handle, CURLOPT_NOSIGNAL, 1)
        mt_curl_set_number(handle, CURLOPT_SUPPRESS_CONNECT_HEADERS, 1)
        mt_curl_set_number(handle, CURLOPT_BUFFERSIZE, 128 << 10)
        if let credentials { mt_curl_set_text(handle, CURLOPT_USERPWD, FilePath(percentEncoded: credentials).text) }
        if let file = options.certificateAuthorities {
            _ = FilePath(file).withCString { mt_curl_set_text(handle, CURLOPT_CAINFO, $0) }
            mt_curl_set_text(handle, CURLOPT_CAPATH, nil)
        }
        installReceivers()
        curl_multi_add_handle(connection.multi, handle)
        try advance(interrupt) { response.isComplete }
        guard response.isComplete else { throw failure ?? TransientFailure("the answer is not HTTP") }
    }

    deinit {
        curl_multi_remove_handle(connection.multi, handle)
        curl_easy_cleanup(handle)
        curl_slist_free_all(headers)
        connection.giveBack()
    }

    /// At least one byte of the body and at most `count`, or none at its end.
    func read(upTo count: Int, interrupt: Interrupt) throws -> ArraySlice<UInt8> {
        try advance(interrupt) { !received.isEmpty }
        if received.isEmpty, let failure { throw failure }
        let part = received.prefix(count)
        received = part.count == received.count ? [] : received.dropFirst(count)
        return part
    }

    private func advance(_ interrupt: Interrupt, until isReady: () -> Bool) throws {
        let deadline = ContinuousClock.now + timeout
        while result == nil, !isReady() {
            try interrupt.check()
            var count: Int32 = 0
            if curl_multi_perform(connection.multi, &count) != CURLM_OK { result = CURLE_OUT_OF_MEMORY }
            if let message = curl_multi_info_read(connection.multi, &count) { result = mt_curl_result(message) }
            if result != nil || isReady() { return }
            guard ContinuousClock.now < deadline else {
                throw TransientFailure(
                    "the server sent nothing for \((timeout / .seconds(1)).decimalText(places: 3)) s")
            }
            // An interrupt cannot wake us, so look at it every 20 ms.
            curl_multi_poll(connection.multi, nil, 0, 20, nil)
        }
    }

    /// libcurl's detailed messages can quote the URL, so only its fixed ones are used.
    private var failure: (any Error)? {
        guard let result, result != CURLE_OK else { return nil }
        switch result {
        case CURLE_PEER_FAILED_VERIFICATION:
            return MediaError(
                .network,
                "The certificate of \(address.name) cannot be verified. Check the host's name, or pass its authority "
                    + "with --ca-file.")
        case CURLE_SSL_CACERT_BADFILE:
            return MediaError(
                .usage, "The certificate authorities for \(address.name) cannot be read. Give --ca-file a PEM file.")
        default:
            let text = String(cString: curl_easy_strerror(result))
            return TransientFailure(text.hasPrefix("SSL") ? text : text.prefix(1).lowercased() + text.dropFirst())
        }
    }

    private func installReceivers() {
        let opaque = Unmanaged.passUnretained(self).toOpaque()
        mt_curl_set_pointer(handle, CURLOPT_HEADERDATA, opaque)
        mt_curl_set_pointer(handle, CURLOPT_WRITEDATA, opaque)
        mt_curl_set_receiver(handle, CURLOPT_HEADERFUNCTION) { start, _, count, opaque in
            guard let opaque else { return 0 }
            return Unmanaged<HTTPTransfer>.fromOpaque(opaque).takeUnretainedValue()
                .receive(header: UnsafeRawBufferPointer(start: start, count: count))
        }
        mt_curl_set_receiver(handle, CURLOPT_WRITEFUNCTION) { start, _, count, opaque in
            guard let opaque else { return 0 }
            return Unmanaged<HTTPTransfer>.fromOpaque(opaque).takeUnretainedValue()
                .receive(body: UnsafeRawBufferPointer(start: start, count: count))
        }
    }

    // Both give the count of bytes taken; any other count ends the transfer. The bounds keep endless headers
    // and a body that inflates a thousandfold from filling the memory.
    private func receive(header: UnsafeRawBufferPointer) -> Int {
        headerBytes += header.count
        response.add(line: String(decoding: header, as: UTF8.self))
        return headerBytes < 1 << 20 ? header.count : 0
    }

    private func receive(body: UnsafeRawBufferPointer) -> Int {
        received.append(contentsOf: body)
        return received.count < 128 << 20 ? body.count : 0
    }
}

/// A libcurl multi handle, which keeps its sockets open between transfers.
private final class Connection: @unchecked Sendable {
    private static let idle = Mutex<[Connection]>([])
    private static let hasStarted = mt_curl_start() == CURLE_OK
    let multi: UnsafeMutableRawPointer

    private init?() {
        guard Self.hasStarted, let multi = curl_multi_init() else { return nil }
        self.multi = multi
    }

    deinit { curl_multi_cleanup(multi) }

    static func take() -> Connection? { idle.withLock { $0.popLast() } ?? Connection() }

    func giveBack() { Self.idle.withLock { if $0.count < 16 { $0.append(self) } } }
}
