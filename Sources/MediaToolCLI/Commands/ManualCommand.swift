import MediaToolkit

extension Command {
    static let manual = Command(
        name: "manual", usage: "", summary: "Print the manual page, for packaging.", operandCount: 0...0, isHidden: true
    ) { _ in
        func roff(_ text: String) -> String { "\\&" + text.replacing("\\", with: "\\e").replacing("-", with: "\\-") }
        func list(_ rows: [(String, String)]) -> [String] { rows.flatMap { [".TP", ".B " + roff($0), roff($1)] } }
        func list(_ options: [Option]) -> [String] { list(options.map { (Help.synopsis(of: $0), $0.help) }) }

        var lines = [
            ".TH MEDIATOOL 1 \"\" \"mediatool \(MediaTool.version)\"", ".SH NAME",
            "mediatool \\- " + roff(Help.summary),
        ]
        lines += [
            ".SH SYNOPSIS", ".B mediatool", "COMMAND [ARGUMENTS] [OPTIONS]", ".PP", roff(Help.inputs), roff(Help.times),
        ]
        lines.append(".SH COMMANDS")
        for command in listed {
            lines += [".SS " + roff("\(command.name) \(command.usage)"), roff(command.summary)]
            lines += list(command.options.filter { option in !Option.input.contains { $0.name == option.name } })
            lines += command.examples.flatMap { [".PP", ".EX", roff("mediatool " + $0), ".EE"] }
        }
        lines += [".SH INPUT OPTIONS"] + list(Option.input) + [".SH GENERAL OPTIONS"] + list(Option.general)
        lines += [".SH EXIT STATUS"] + list(Help.exitCodes)
        return Reply(help: lines.joined(separator: "\n"))
    }
}
