import FoundationEssentials
import MediaToolkit
import SystemSupport

/// What the tool does beside a running broadcast.
struct BroadcastWatch {
    private static let previewInterval = Duration.seconds(1)
    private static let sceneInterval = Duration.milliseconds(200)

    private let session: BroadcastSession
    private let isQuiet: Bool

    init(_ session: BroadcastSession, isQuiet: Bool) {
        self.session = session
        self.isQuiet = isQuiet
    }

    /// Shows each event, and writes it to a file, until the broadcast ends. The task gives the warnings that it showed.
    func logEvents(to path: FilePath?) throws -> Task<Set<String>, any Error> {
        nonisolated(unsafe) let file = try path.map { try OutputFile(path: $0) }
        try file?.commit()
        let events = session.events
        return Task {
            var length: Int64 = 0
            var told: Set<String> = []
            for await event in events {
                if let line = event.json.map({ Array(($0.line + "\n").utf8) }) {
                    try file?.write(line, at: length)
                    length += Int64(line.count)
                }
                switch event {
                case .state(.disconnected), .state(.error): return told
                case .error(let error, isFatal: false):
                    warn(error)
                    told.insert(error.message)
                case .statistics(let statistics): show(statistics)
                default: break
                }
            }
            return told
        }
    }

    func writePreviews(to path: FilePath) -> Task<Void, Never> {
        Task {
            do {
                while true {
                    let picture = try await session.preview()
                    try picture?.write(to: path.url, as: .jpeg)
                    try await Task.sleep(for: picture == nil ? Self.sceneInterval : Self.previewInterval)
                }
            } catch {
                warn(MediaError(error))
            }
        }
    }

    /// Editors replace a file, and network disks announce nothing, so the file is read again and again. Nil for a pipe.
    func followScene(at path: FilePath, options: MediaAsset.Options) throws -> Task<Void, Never>? {
        guard path.status?.kind == .regular else { return nil }
        let original = try path.contents()
        return Task {
            var applied = original
            var seen: [UInt8]?
            while (try? await Task.sleep(for: Self.sceneInterval)) != nil {
                let now = try? path.contents()
                defer { seen = now }
                // A file that is still being written differs from one look to the next.
                guard let now, now == seen, now != applied else { continue }
                applied = now
                do {
                    try await session.setSlots(Composition(contentsOf: path.url, options: options).slots)
                } catch {
                    warn(MediaError(error), then: " The broadcast goes on as it was.")
                }
            }
        }
    }

    private func warn(_ error: MediaError, then outcome: String = "") {
        if !isQuiet, error.code != .cancelled { Console.warn(error.advice.commandLine + outcome) }
    }

    private func show(_ statistics: BroadcastStatistics) {
        guard Console.isTerminal, !isQuiet else { return }
        let figures = "\(statistics.measuredBitRate / 1000) kb/s  \(statistics.droppedFrames) frames dropped"
        Console.note("\r\(session.state.rawValue)  \(statistics.time.shortClockText)  \(figures)\u{1B}[K")
    }
}

extension BroadcastEvent {
    fileprivate var json: JSON? {
        switch self {
        case .state(let state): ["state": state.rawValue]
        case .error(let error, let isFatal): ["error": error, "isFatal": isFatal]
        case .deviceRemoved(let device): ["deviceRemoved": device.id]
        case .statistics(let now):
            [
                "time": now.time, "measuredBitrate": now.measuredBitRate, "targetBitrate": now.targetBitRate,
                "queueDelay": now.queueDelay, "droppedFrames": now.droppedFrames, "peakLevel": now.peakLevel,
                "averageLevel": now.averageLevel,
            ]
        default: nil
        }
    }
}
