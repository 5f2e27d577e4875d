import FFmpegCore

// What can ride along with a frame of H.264 that has start codes.
extension Packet {
    /// Marks timed metadata among other SEI messages of the kind "user data unregistered".
    package static let metadataMark = Array("mediatool:text:1".utf8)
    private static let startCode: [UInt8] = [0, 0, 0, 1]

    /// The frame with texts before it, and filled up to a size with bytes that decoders pass over.
    func carrying(_ texts: [String], paddedTo size: Int) throws -> Packet {
        let fillerHeader = Self.startCode + [12]
        let stopBit: UInt8 = 0x80
        let missing = size - bytes.count - fillerHeader.count - 1
        guard !texts.isEmpty || missing > 0 else { return try Packet(sharing: self) }
        let filler = missing > 0 ? fillerHeader + repeatElement(0xFF, count: missing) + [stopBit] : []
        // The texts hold no zero bytes, so nothing in them can be taken for a start code.
        let messages = texts.flatMap { text in
            let body = Self.metadataMark + text.utf8
            let length = [UInt8](repeating: 0xFF, count: body.count / 255) + [UInt8(body.count % 255)]
            return Self.startCode + [6, 5] + length + body + [stopBit]
        }
        return try Packet(like: self, bytes: messages + bytes + filler)
    }
}
