import FoundationEssentials

/// Bytes that are in memory already.
package final class MemorySource: ByteSource {
    package let name: String
    private let data: Data

    package init(_ data: Data, name: String) {
        self.data = data
        self.name = name
    }

    package convenience init(text: String, name: String) { self.init(Data(text.utf8), name: name) }

    package var length: Int64 { Int64(data.count) }

    package func read(into buffer: UnsafeMutableRawBufferPointer, at offset: Int64, interrupt: Interrupt) -> Int {
        data.withUnsafeBytes { bytes in
            let part = UnsafeRawBufferPointer(rebasing: bytes.dropFirst(Int(offset)).prefix(buffer.count))
            buffer.copyMemory(from: part)
            return part.count
        }
    }
}
