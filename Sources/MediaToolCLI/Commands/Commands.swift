import MediaToolkit

extension Command {
    /// In the order of the help.
    static let all: [Command] = [
        .info,
        .thumbs,
        .storyboard,
        .blur, .animate, .export, .audio, .hls, .compose, .loop, .broadcast, .devices, .batch, .merge, .preview,
        .batchWorker,
        .cache,
        .prefetch,
        .completions,
        .help,
        .manual,
    ]

    static var listed: [Command] { all.filter { !$0.isHidden } }

    static func named(_ word: Word) throws(MediaError) -> Command {
        if let command = all.first(where: { $0.name == word.text }) { return command }
        let advice = word.text.closest(in: listed.map(\.name)).map { "Did you mean '\($0)'?" }
        throw MediaError(.usage, "There is no command '\(word.shownSafely)'. \(advice ?? "See 'mediatool --help'.")")
    }

    static let help = Command(
        name: "help", usage: "[COMMAND]", summary: "Show the help of a command.", operandCount: 0...1
    ) {
        Reply(help: try $0.operands.first.map { Help.page(for: try named($0)) } ?? Help.overview)
    }
}
