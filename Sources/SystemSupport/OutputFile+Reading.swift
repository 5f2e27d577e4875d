import MediaPrimitives

extension OutputFile {
    /// Bytes that were written earlier. A file that is never committed thus serves as scratch space on the output's disk.
    package func readBack(_ range: Range<Int64>) throws(MediaError) -> [UInt8] {
        var bytes = [UInt8](repeating: 0, count: range.count)
        let count = bytes.withUnsafeMutableBytes { try? descriptor.read(into: $0, at: range.lowerBound) }
        guard count == bytes.count else {
            throw MediaError(.cannotWrite, "What was written for \(path) cannot be read back. Check the disk.")
        }
        return bytes
    }
}
