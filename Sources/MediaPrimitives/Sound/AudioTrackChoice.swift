/// Which of a file's sound tracks to use.
@nonexhaustive public enum AudioTrackChoice: Hashable, Sendable, Codable, CustomStringConvertible {
    /// The track with this `id`, which is its place in the file.
    case id(Int)
    /// The track in this language, named by two or three letters, such as `de` or `ger`.
    case language(String)

    /// Reads a number or a language.
    public init?(_ text: String) {
        if let id = Int(text.trimmed), id >= 0 {
            self = .id(id)
        } else if let tag = LanguageTag(text) {
            self = .language(tag.text)
        } else {
            return nil
        }
    }

    /// The number or the language.
    public var description: String {
        switch self {
        case .id(let id): "\(id)"
        case .language(let language): language
        }
    }
}
