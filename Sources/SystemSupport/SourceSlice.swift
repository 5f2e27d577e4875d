/// A stretch of another source, read as if it were a whole file.
package final class SourceSlice: ByteSource {
    private let whole: any ByteSource
    private let range: Range<Int64>

    package init(_ range: Range<Int64>, of whole: any ByteSource) {
        self.whole = whole
        self.range = range.clamped(to: 0..<whole.length)
    }

    package var name: String { whole.name }
    package var length: Int64 { range.upperBound - range.lowerBound }

    package func read(into buffer: UnsafeMutableRawBufferPointer, at offset: Int64, interrupt: Interrupt) throws -> Int
    {
        guard (0..<length).contains(offset) else { return 0 }
        let room = UnsafeMutableRawBufferPointer(rebasing: buffer.prefix(Int(length - offset)))
        return try whole.read(into: room, at: range.lowerBound + offset, interrupt: interrupt)
    }
}
