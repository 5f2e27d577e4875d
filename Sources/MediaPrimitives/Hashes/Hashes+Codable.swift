extension BlurHash: Codable {
    /// Reads the hash's text.
    public init(from decoder: any Decoder) throws { try self.init(String(from: decoder)) }
    /// Writes the hash's text.
    public func encode(to encoder: any Encoder) throws { try description.encode(to: encoder) }
}

extension ThumbHash: Codable {
    /// Reads the hash in base64.
    public init(from decoder: any Decoder) throws { try self.init(String(from: decoder)) }
    /// Writes the hash in base64.
    public func encode(to encoder: any Encoder) throws { try description.encode(to: encoder) }
}

extension BlurHash.Components: Codable {
    /// Reads a width and a height.
    public init(from decoder: any Decoder) throws {
        let size = try PixelSize(from: decoder)
        try self.init(across: size.width, down: size.height)
    }

    /// Writes a width and a height.
    public func encode(to encoder: any Encoder) throws {
        try PixelSize(width: across, height: down).encode(to: encoder)
    }
}
