// What a batch and its workers say to each other:
//
//     setup ->  <- ready    then for each item:    order ->  <- progress, claim (-> threads) ...  <- finished

struct WorkerSetup: Codable, Sendable {
    /// The output folder, percent-encoded.
    let folder: String
    let recipe: String
    let assetOptions: SentAssetOptions
    let isDryRun: Bool
    let isVerbose: Bool
}

struct WorkOrder: Codable, Sendable {
    let id: String
    let source: String
    let address: String

    func failed(_ error: MediaError) -> Manifest.Item { Manifest.Item(id: id, source: source, error: error) }
}

struct WorkResult: Codable, Sendable {
    var item: Manifest.Item
    /// Those that were made, or in a dry run would be.
    var outputs: [Batch.Output] = []
    var warnings: [String] = []
}

enum WorkerMessage: Codable, Sendable {
    /// The digest shows that the worker would make the same outputs of the recipe.
    case ready(recipeDigest: String)
    case progress(Double)
    case claim(ResourceBudget.Claim)
    case finished(WorkResult)
}
