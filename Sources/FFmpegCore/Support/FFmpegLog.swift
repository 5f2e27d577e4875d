internal import CFFmpeg
import Glibc
import Synchronization

/// Takes over FFmpeg's log: silent by default, never showing a URL's secrets, and heard for causes that no status tells.
package enum FFmpegLog {
    /// What FFmpeg complained of on one thread.
    struct Complaints: OptionSet {
        let rawValue: UInt8
        static let error = Complaints(rawValue: 1)
        static let tooManyPixels = Complaints(rawValue: 2)
        static let tooManyStreams = Complaints(rawValue: 4)
        static let encryption = Complaints(rawValue: 8)
        /// A picture too large for FFmpeg itself, which it rejects before it looks at our limit.
        static let absurdSize = Complaints(rawValue: 16)
    }

    private static let verbosity = Atomic(false)

    package static var isVerbose: Bool {
        get { verbosity.load(ordering: .relaxed) }
        set { verbosity.store(newValue, ordering: .relaxed) }
    }

    package static var version: String { String(cString: av_version_info()) }

    private static let listenerKey: pthread_key_t = {
        var key = pthread_key_t()
        pthread_key_create(&key, nil)
        return key
    }()

    private static let installation: Void = av_log_set_callback { context, level, format, arguments in
        let listener = level <= AV_LOG_WARNING ? pthread_getspecific(FFmpegLog.listenerKey) : nil
        let isShown = FFmpegLog.isVerbose && level <= AV_LOG_INFO
        guard let format, let arguments, listener != nil || isShown else { return }
        var wantsPrefix: Int32 = 1
        var line = [CChar](repeating: 0, count: 1024)
        av_log_format_line2(context, level, format, arguments, &line, 1024, &wantsPrefix)
        listener?.assumingMemoryBound(to: Complaints.self).pointee.formUnion(
            FFmpegLog.classify(format, line: line, level: level))
        guard isShown else { return }
        let text = FFmpegLog.redacted(
            String(decoding: line.prefix { $0 != 0 }.map(UInt8.init(bitPattern:)), as: UTF8.self))
        _ = write(STDERR_FILENO, text, text.utf8.count)
    }

    static func install() { _ = installation }

    /// Runs `body`, adding what FFmpeg complains of meanwhile on this thread to `complaints`.
    static func listening<Value>(for complaints: inout Complaints, _ body: () -> Value) -> Value {
        install()
        return withUnsafeMutablePointer(to: &complaints) { listener in
            let outer = pthread_getspecific(listenerKey)
            pthread_setspecific(listenerKey, listener)
            defer { pthread_setspecific(listenerKey, outer) }
            return body()
        }
    }

    private static func classify(_ format: UnsafePointer<CChar>, line: UnsafePointer<CChar>, level: Int32) -> Complaints
    {
        var found: Complaints = level <= AV_LOG_ERROR ? .error : []
        if strstr(format, "max pixel count") != nil { found.insert(.tooManyPixels) }
        if strstr(format, "Picture size %ux%u is invalid") != nil, strstr(line, "size 0x") == nil,
            strstr(line, "x0 is") == nil
        {
            found.insert(.absurdSize)
        }
        if strstr(format, "max_streams") != nil { found.insert(.tooManyStreams) }
        if strstr(format, "DRM protected") != nil { found.insert(.encryption) }
        return found
    }

    /// The line without the query or credentials of any URL in it.
    package static func redacted(_ line: String) -> String {
        let words = line.split(separator: " ", omittingEmptySubsequences: false).map { word -> String in
            var word = String(word)
            if let query = word.firstIndex(of: "?"), word[query...].count > 2 {
                word = word[..<query] + (word.last == "\n" ? "\n" : "")
            }
            if let scheme = word.firstRange(of: "://"), let at = word[scheme.upperBound...].lastIndex(of: "@") {
                word.removeSubrange(scheme.upperBound...at)
            }
            return word
        }
        return words.joined(separator: " ")
    }
}
