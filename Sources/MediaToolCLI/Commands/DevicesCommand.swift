import MediaToolkit

extension Command {
    static let devices = Command(
        name: "devices", usage: "", summary: "List the cameras, microphones and screens that a broadcast can take.",
        operandCount: 0...0, examples: ["devices --json"]
    ) { _ in
        let devices = try await BroadcastSession.availableDevices()
        let table = Help.table(devices.map { ($0.id.printable, $0.name.printable) })
        return Reply(
            json: ["devices": devices.map { ["id": $0.id, "kind": $0.kind.rawValue, "name": $0.name] as JSON }],
            text: devices.isEmpty ? "No camera, microphone or screen was found." : table)
    }
}
