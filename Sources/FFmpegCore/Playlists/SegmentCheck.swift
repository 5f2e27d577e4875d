import MediaPrimitives
import SystemSupport

/// FFmpeg passes over a segment that is empty, cut short or no media, which would shift, freeze or end the picture.
enum SegmentCheck {
    private static let transportPacketSize = 188
    private static let boxTypes: Set = [
        "ftyp", "moov", "styp", "sidx", "moof", "mdat", "emsg", "prft", "free", "skip", "uuid",
    ]

    static func check(_ segment: any ByteSource, interrupt: Interrupt) throws {
        let head = try segment.bytes(at: 0, count: 2048, interrupt: interrupt)
        if head.isEmpty { throw cutShort(segment) }
        if let start = firstTransportPacket(in: head) {
            if (segment.length - Int64(start)) % Int64(transportPacketSize) != 0 { throw cutShort(segment) }
        } else if boxTypes.contains(boxType(in: head)) {
            try checkBoxes(of: segment, interrupt: interrupt)
        } else if head.startsLikePlaylist {
            throw MediaError(
                .notMedia, "The playlist \(segment.name) is listed as a segment. List segments, or pass it alone.")
        } else if !isPackedSound(head) {
            throw MediaError(.damagedInput, "The playlist's segment \(segment.name) holds no media. Restore it.")
        }
    }

    static func cutShort(_ segment: any ByteSource) -> MediaError {
        MediaError(.damagedInput, "The playlist's segment \(segment.name) is cut short. Restore it.")
    }

    private static func firstTransportPacket(in head: [UInt8]) -> Int? {
        let syncByte: UInt8 = 0x47
        return head.indices.prefix(head.count / 2).first { start in
            stride(from: start, to: head.count, by: transportPacketSize).allSatisfy { head[$0] == syncByte }
                && (start == 0 || head.count - start > 2 * transportPacketSize)
        }
    }

    /// An ID3 tag, or a frame of AAC, MP3 or AC-3.
    private static func isPackedSound(_ head: [UInt8]) -> Bool {
        let hasFrameSync = head.count > 2 && head[0] == 0xFF && head[1] & 0xE0 == 0xE0 && head[2] != 0xFF
        return hasFrameSync || head.starts(with: "ID3".utf8) || head.starts(with: [0x0B, 0x77])
    }

    private static func boxType(in header: [UInt8]) -> String {
        String(decoding: header.dropFirst(4).prefix(4), as: UTF8.self)
    }

    private static func checkBoxes(of segment: any ByteSource, interrupt: Interrupt) throws {
        var offset: Int64 = 0
        // Each further box of a remote segment could cost a request.
        for _ in 0..<8 where offset < segment.length {
            let header = try segment.bytes(at: offset, count: 8, interrupt: interrupt)
            let size = header.prefix(4).reduce(Int64(0)) { $0 << 8 | Int64($1) }
            guard size >= 8, boxTypes.contains(boxType(in: header)) else { return }
            offset += size
            if offset > segment.length { throw cutShort(segment) }
        }
    }
}
