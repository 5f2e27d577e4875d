import FFmpegCore
import SystemSupport

/// Reads headers from an untrusted file. Whatever lies past the end reads as zero.
package struct StructureReader {
    package struct Fields {
        let bytes: [UInt8]

        package func number(at offset: Int, size: Int) -> Int64 {
            (offset..<offset + size).reduce(0) { $0 &<< 8 | Int64(bytes.indices.contains($1) ? bytes[$1] : 0) }
        }

        func signedNumber(at offset: Int, size: Int) -> Int64 {
            let unusedBits = 64 - 8 * size
            return (number(at: offset, size: size) &<< unusedBits) >> unusedBits
        }

        func littleEndianNumber(at offset: Int, size: Int) -> Int64 {
            Fields(bytes: bytes.dropFirst(offset).prefix(size).reversed()).number(at: 0, size: size)
        }

        func text(at offset: Int) -> String { String(decoding: bytes.dropFirst(offset).prefix(4), as: UTF8.self) }
    }

    let source: any ByteSource
    let interrupt: Interrupt

    package init(source: any ByteSource, interrupt: Interrupt) {
        self.source = source
        self.interrupt = interrupt
    }

    package var length: Int64 { source.length }

    package func fields(at offset: Int64, count: Int) throws -> Fields {
        Fields(bytes: try source.bytes(at: offset, count: count, interrupt: interrupt))
    }
}

extension StructureReader {
    /// A box of an MP4 file.
    package struct Box {
        let type: String
        package let content: Range<Int64>
    }

    /// Goes down through the first box of each type.
    package func box(at path: [String], in range: Range<Int64>) throws -> Box? {
        try path.reduce(Box(type: "", content: range) as Box?) { parent, type in
            try parent.flatMap { try boxes(in: $0.content).first { $0.type == type } }
        }
    }

    func boxes(in range: Range<Int64>, limit: Int = 32) throws -> [Box] {
        var found = [Box]()
        var offset = range.lowerBound
        while found.count < limit, min(range.upperBound, length) - offset >= 8 {
            let header = try fields(at: offset, count: 16)
            let stated = header.number(at: 0, size: 4)
            let headerSize: Int64 = stated == 1 ? 16 : 8
            let size =
                switch stated {
                case 0: range.upperBound - offset
                case 1: header.number(at: 8, size: 8)
                default: stated
                }
            guard size >= headerSize, Range.plausibleLengths.contains(size) else { break }
            found.append(Box(type: header.text(at: 4), content: offset + headerSize..<offset + size))
            offset += size
        }
        return found
    }
}

extension Range<Int64> {
    func dropFirst(_ count: Int) -> Range<Int64> {
        Swift.min(lowerBound + Int64(count), upperBound)..<upperBound
    }
}
