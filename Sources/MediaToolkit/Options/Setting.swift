import FFmpegCore

/// How one kind of value is typed, on the command line and in a JSON file alike.
package struct ValueKind<Value>: Sendable {
    /// Finishes the sentence "It takes ...".
    package let expected: String
    /// The usual values, for completion and suggestions.
    package let choices: [String]
    /// Whether it is typed with commas, and may be an array in JSON.
    package let isList: Bool
    package let parse: @Sendable (String) -> Value?

    package init(
        _ expected: String, choices: [String] = [], isList: Bool = false, parse: @escaping @Sendable (String) -> Value?
    ) {
        self.expected = expected
        self.choices = choices
        self.isList = isList
        self.parse = parse
    }
}

/// One option of a job, declared once for its flag, its help and its key in a recipe.
package struct Setting<Target>: Sendable {
    /// Without the dashes.
    package let flag: String
    /// The value's name in the help; nil for a switch.
    package let valueName: String?
    package let help: String
    /// Reads a value, and gives the change that it makes.
    package let kind: ValueKind<(inout Target) -> Void>

    package init<Value>(
        _ flag: String, _ valueName: String?, _ kind: ValueKind<Value>, help: String,
        set: @escaping @Sendable (inout Target, Value) -> Void
    ) {
        self.flag = flag
        self.valueName = valueName
        self.help = help
        self.kind = ValueKind(kind.expected, choices: kind.choices, isList: kind.isList) { text in
            kind.parse(text).map { value in { set(&$0, value) } }
        }
    }

    /// A switch.
    package init(_ flag: String, help: String, set: @escaping @Sendable (inout Target, Bool) -> Void) {
        self.init(flag, nil, .truth, help: help, set: set)
    }

    /// `max-size` is `maxSize`, and `base-url` is `baseURL`.
    var key: String {
        let words = flag.split(separator: "-")
        return words[0]
            + words.dropFirst().map { $0 == "url" ? "URL" : $0.prefix(1).uppercased() + $0.dropFirst() }.joined()
    }

    /// The same option, of a part of something larger.
    func within<Whole>(_ part: any WritableKeyPath<Whole, Target> & Sendable) -> Setting<Whole> {
        Setting<Whole>(flag, valueName, kind, help: help) { whole, change in change(&whole[keyPath: part]) }
    }
}
