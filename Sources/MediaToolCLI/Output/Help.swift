import FFmpegCore
import MediaToolkit

enum Help {
    static let summary = "Exact frames, placeholders, storyboards and safe MP4s from any video."
    static let inputs = "INPUT is a path, an http(s) URL, or - for standard input."
    static let times = "Times are typed as \(TimePosition.spellings)."
    static let exitCodes = [
        ("0", "done"), ("1", "batch: some items failed"), ("2", "wrong usage"), ("3", "the input cannot serve"),
        ("4", "the output cannot be made"), ("5", "the network failed; worth a retry"),
        ("130, 143", "interrupted, terminated"),
    ]

    static var version: Reply {
        Reply(
            json: ["version": MediaTool.version, "ffmpeg": FFmpegLog.version],
            text: "mediatool \(MediaTool.version) (FFmpeg \(FFmpegLog.version))")
    }

    static var overview: String {
        [
            summary, "Usage: mediatool COMMAND [ARGUMENTS] [OPTIONS]",
            "Commands:\n" + table(Command.listed.map { ($0.name, $0.summary) }),
            "\(inputs)\n\(times)", "Exit codes:\n" + table(exitCodes),
            "Run 'mediatool COMMAND --help' for options and examples.",
        ].joined(separator: "\n\n")
    }

    static func page(for command: Command) -> String {
        let inputNames = Set(Option.input.map(\.name))
        let sections = [
            ("Examples", command.examples.map { "  mediatool " + $0 }.joined(separator: "\n")),
            ("Options", table(command.options.filter { !inputNames.contains($0.name) })),
            ("Input options", table(command.options.filter { inputNames.contains($0.name) })),
            ("General options", table(Option.general)),
        ]
        let notes =
            (command.usage.contains("INPUT") ? [inputs] : [])
            + (command.options.contains { $0.valueName?.hasPrefix("T") == true } ? [times] : [])
        let blocks = [
            command.summary, "Usage: mediatool \(command.name) \(command.usage) [OPTIONS]",
            notes.joined(separator: "\n"),
        ]
        return (blocks + sections.map { $1.isEmpty ? "" : "\($0):\n\($1)" }).filter { !$0.isEmpty }.joined(
            separator: "\n\n")
    }

    static func synopsis(of option: Option) -> String {
        (option.short.map { "-\($0), " } ?? "") + option.flag + (option.valueName.map { " " + $0 } ?? "")
    }

    /// Two columns, with the second aligned.
    static func table(_ rows: [(String, String)]) -> String {
        let width = rows.map(\.0.count).max() ?? 0
        return rows.map { "  " + $0 + String(repeating: " ", count: width - $0.count + 2) + $1 }.joined(separator: "\n")
    }

    private static func table(_ options: [Option]) -> String { table(options.map { (synopsis(of: $0), $0.help) }) }
}
