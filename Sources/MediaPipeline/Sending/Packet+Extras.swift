import FFmpegCore

// What can ride along with a frame of H.264 that has start codes.
extension Packet {
    /// Marks timed metadata among other SEI messages of the kind "user data unregistered".
    package static let metadataMark = Array("mediatool:text:1".utf8)
    private static let startCode: [UInt8] = [0, 0, 0, 1]
    private static let seiHeader = startCode + [6]
    private static let fillerHeader = startCode + [12]

    /// The frame with texts before it, and filled up to a size with bytes that decoders pass over.
    func carrying(_ texts: [String], paddedTo size: Int) throws -> Packet {
        let missing = size - bytes.count - Self.fillerHeader.count - 1
        guard !texts.isEmpty || missing > 0 else { return try Packet(sharing: self) }
        let filler = missing > 0 ? Self.fillerHeader + repeatElement(0xFF, count: missing) + [SEIMessage.stopBit] : []
        let messages = texts.flatMap { text in
            Self.seiHeader + SEIMessage.unitBody(of: [SEIMessage(userData: Self.metadataMark + text.utf8)])
        }
        return try Packet(like: self, bytes: messages + bytes + filler)
    }
}
