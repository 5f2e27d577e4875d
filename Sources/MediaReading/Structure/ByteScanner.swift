import FFmpegCore
import Glibc
import SystemSupport

/// Walks a file byte by byte, for formats that must be read through to find their end.
struct ByteScanner {
    private static let windowSize = 1 << 16

    private let file: StructureReader
    private var window: [UInt8] = []
    private var windowStart: Int64 = 0
    var offset: Int64

    init(_ file: StructureReader, at offset: Int64) {
        self.file = file
        self.offset = offset
    }

    /// Nil at the end of the file.
    mutating func next() throws -> UInt8? {
        guard let place = try placeInWindow() else { return nil }
        offset += 1
        return window[place]
    }

    /// Moves to just after the next such byte. False if there is none.
    mutating func skip(past byte: UInt8) throws -> Bool {
        while let place = try placeInWindow() {
            let distance = window.withUnsafeBytes { bytes -> Int? in
                guard let start = bytes.baseAddress?.advanced(by: place) else { return nil }
                return memchr(start, Int32(byte), bytes.count - place).map { UnsafeRawPointer($0) - start }
            }
            offset += Int64(distance.map { $0 + 1 } ?? window.count - place)
            if distance != nil { return true }
        }
        return false
    }

    private mutating func placeInWindow() throws -> Int? {
        if !(windowStart..<windowStart + Int64(window.count)).contains(offset) {
            window = try file.fields(at: offset, count: Self.windowSize).bytes
            windowStart = offset
        }
        return window.isEmpty ? nil : Int(offset - windowStart)
    }
}
