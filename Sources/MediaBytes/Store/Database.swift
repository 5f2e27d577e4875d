internal import CSQLite
import FFmpegCore
import SystemSupport

/// An SQLite connection, for one thread. Closing it rolls back whatever was not committed.
final class Database {
    struct Failure: Error {
        let code: Int32
        let message: String

        /// Whether the file is at fault, and not the disk or its permissions.
        var isDamage: Bool {
            // The file was found to be writable, so a read-only index is one with a damaged header.
            [
                SQLITE_CORRUPT, SQLITE_READONLY, SQLITE_NOTADB, SQLITE_ERROR, SQLITE_CONSTRAINT, SQLITE_MISMATCH,
                SQLITE_TOOBIG,
            ].contains(
                code)
        }
        var isDiskFull: Bool { code == SQLITE_FULL }

        static let nonsense = Failure(code: SQLITE_CORRUPT, message: "it holds values that were never written")
    }

    enum Value {
        case number(Int64)
        case text(String)
    }

    struct Row {
        fileprivate let statement: OpaquePointer?

        func number(_ column: Int32) -> Int64 { sqlite3_column_int64(statement, column) }
        func text(_ column: Int32) -> String {
            sqlite3_column_text(statement, column).map { String(cString: $0) } ?? ""
        }
    }

    private var handle: OpaquePointer?

    init(_ path: FilePath) throws(Failure) {
        // With "./" in front, a relative path is never taken for a `file:` URI.
        let literal = path.isAbsolute ? path : FilePath(bytes: Array("./".utf8) + path.bytes)
        let flags = SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE | SQLITE_OPEN_NOMUTEX
        try check(literal.withCString { sqlite3_open_v2($0, &handle, flags, nil) })
        sqlite3_busy_timeout(handle, 2000)
    }

    deinit { sqlite3_close_v2(handle) }

    /// Runs any number of statements that take no values.
    func execute(_ script: String) throws(Failure) { try check(sqlite3_exec(handle, script, nil, nil, nil)) }

    func run(_ sql: String, _ values: [Value]) throws { _ = try rows(sql, values) { _ in } }

    func rows<Element>(_ sql: String, _ values: [Value] = [], _ read: (Row) throws -> Element) throws -> [Element] {
        var statement: OpaquePointer?
        defer { sqlite3_finalize(statement) }
        try check(sqlite3_prepare_v2(handle, sql, -1, &statement, nil))
        for (place, value) in zip(Int32(1)..., values) {
            switch value {
            case .number(let number): try check(sqlite3_bind_int64(statement, place, number))
            case .text(let text): try check(mt_sqlite_bind_text(statement, place, text))
            }
        }
        var elements: [Element] = []
        while case let status = sqlite3_step(statement), status != SQLITE_DONE {
            if status != SQLITE_ROW { try check(status) }
            elements.append(try read(Row(statement: statement)))
        }
        return elements
    }

    private func check(_ status: Int32) throws(Failure) {
        guard status != SQLITE_OK else { return }
        throw Failure(code: status & 0xFF, message: String(cString: sqlite3_errstr(status)))
    }
}
