/// One of the messages that an SEI unit holds.
struct SEIMessage {
    private static let unregisteredUserData = 5
    private static let identifierSize = 16
    static let stopBit: UInt8 = 0x80

    let type: Int
    let payload: ArraySlice<UInt8>

    /// x264's note stays, because decoders read it to work round that encoder's old faults.
    var isPrivate: Bool {
        type == Self.unregisteredUserData && !payload.dropFirst(Self.identifierSize).starts(with: "x264 - core".utf8)
    }

    static func list(in body: ArraySlice<UInt8>) -> [SEIMessage]? {
        var rest = unescaped(body)[...]
        func number() -> Int? {
            let run = rest.prefix { $0 == 0xFF }.count
            rest.removeFirst(run)
            return rest.popFirst().map { run * 0xFF + Int($0) }
        }
        var messages: [SEIMessage] = []
        while rest.count > 1, rest.first != stopBit || rest.dropFirst().contains(where: { $0 != 0 }) {
            guard let type = number(), let size = number(), size <= rest.count else { return nil }
            messages.append(SEIMessage(type: type, payload: rest.prefix(size)))
            rest.removeFirst(size)
        }
        return messages
    }

    static func unitBody(of messages: [SEIMessage]) -> [UInt8] {
        func spelled(_ number: Int) -> [UInt8] {
            [UInt8](repeating: 0xFF, count: number / 0xFF) + [UInt8(number % 0xFF)]
        }
        return escaped(messages.flatMap { spelled($0.type) + spelled($0.payload.count) + $0.payload } + [stopBit])
    }

    // A 3 after two zeros keeps a unit's bytes from looking like a start code.

    private static func unescaped(_ bytes: ArraySlice<UInt8>) -> [UInt8] {
        var zeros = 0
        return bytes.filter { byte in
            defer { zeros = byte == 0 ? zeros + 1 : 0 }
            return zeros < 2 || byte != 3
        }
    }

    private static func escaped(_ bytes: [UInt8]) -> [UInt8] {
        var result: [UInt8] = []
        for byte in bytes {
            if byte <= 3, result.suffix(2) == [0, 0] { result.append(3) }
            result.append(byte)
        }
        return result
    }
}

extension SEIMessage {
    /// `userData` starts with the 16 bytes that tell whose it is.
    init(userData: [UInt8]) { self.init(type: Self.unregisteredUserData, payload: userData[...]) }
}
