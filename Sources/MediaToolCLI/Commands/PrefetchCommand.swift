import FFmpegCore
import MediaToolkit

private let duration = Option("duration", value: "D", help: "How much of each opening to load (default: 3s).")
private let maxBytes = Option("max-bytes", value: "SIZE", help: "Read no more of each than about this (default: 2M).")
private let id = Option(
    "id", value: "ID", isRepeatable: true, help: "A name for the content, as 'blur --cache' takes; one for each input.")
private let jobs = Option("jobs", short: "j", value: "N", help: "How many load at once (default: 2).")

extension Command {
    static let prefetch = Command(
        name: "prefetch", usage: "INPUT...",
        summary: "Load the placeholders and opening seconds of URLs into the cache.",
        operandCount: 1...Int.max,
        options: [duration, maxBytes, id, jobs] + Option.input.filter { $0.name != Option.noCache.name },
        examples: [#"prefetch "$URL" --duration 2s --json"#]
    ) { invocation in
        var options = MediaCache.PrefetchOptions()
        options.duration = try invocation.value(duration, .span) ?? options.duration
        options.maximumBytes = try invocation.value(maxBytes, .quantity) ?? options.maximumBytes
        options.jobCount = try invocation.value(jobs, .integer(in: 1...64)) ?? options.jobCount
        let assetOptions = try invocation.assetOptions()
        let ids = invocation.words(id).map(\.cacheID)
        guard ids.isEmpty || ids.count == invocation.operands.count else {
            throw invocation.usageError("Give one --id for each input, in the same order, or none.")
        }
        let stories = try invocation.operands.enumerated().map { place, input in
            (asset: MediaAsset(url: try input.inputURL, options: assetOptions), id: ids.dropFirst(place).first)
        }

        var items = [JSON]()
        var errors = [MediaError]()
        for result in try await invocation.mediaCache().prefetch(stories, options: options) {
            switch result {
            case .success(let placeholder):
                items.append([
                    "blurHash": placeholder.blurHash.description, "thumbHash": placeholder.thumbHash.description,
                    "averageColor": placeholder.averageColor, "dataURI": placeholder.dataURI,
                ])
            case .failure(let error):
                items.append(["error": error])
                errors.append(error)
            }
        }
        return Reply(
            json: ["items": items], text: "Loaded \(items.count - errors.count) of \(items.count).", errors: errors,
            exitCode: errors.first?.code.exitCode ?? 0)
    }
}
