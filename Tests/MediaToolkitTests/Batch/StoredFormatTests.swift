import Foundation
import MediaReading
import SystemSupport
import TestSupport
import Testing

@testable import MediaToolkit

/// The fixtures are files of format version 1 as they were first written. They must open for ever: never rewrite them.
struct StoredFormatTests {
    let folder = Project.root.appending(path: "Tests/Fixtures/batch-v1")

    @Test func aManifestOpens() throws {
        let items = try Manifest(folder: folder).items
        #expect(items.map(\.id) == ["broken.mp4", "clip.mp4"] && items.map(\.status) == [.failed, .ok])
        #expect(items[0].error?.code == .notMedia && items[1].width == 256 && items[1].duration == 3)
        #expect(items[1].poster == BatchPlan.folderName(for: "clip.mp4") + "/poster.png")
    }

    @Test func aShardOpens() throws {
        #expect(try ShardFile.joinedItems(in: FilePath(folder)).items == Manifest(folder: folder).items)
    }

    @Test func aRecipeOpens() throws {
        let recipe = try Batch.Recipe(contentsOf: folder.appending(path: "recipe.json"))
        #expect(recipe.outputs == [.poster, .placeholder, .storyboard, .video])
        #expect(recipe.poster?.position == TimePosition("50%") && recipe.placeholder?.generator.radius == 2)
        #expect(recipe.storyboard?.tolerance == .positiveInfinity && recipe.video?.maximumBytes == 1_000_000)
    }

    @Test func aStateOpensAndVouchesForOutputsWhoseLogicIsUnchanged() throws {
        let (state, recipe) = (
            ItemState(folder: FilePath(folder)), try Batch.Recipe(contentsOf: folder.appending(path: "recipe.json"))
        )
        let content = try #require(state.content)
        #expect(state.fileNames.count == 7 && state.size == Stamp.size)
        for output in recipe.outputs {
            let key = try #require(state[output]?.key)
            #expect((key == recipe.key(of: output, content: content)) == (output.logicVersion == 1))
        }
    }

    /// The answers are from `printf '8:clip.mp4' | sha256sum`, and so on.
    @Test func idsKeepTheirFoldersAndShards() {
        #expect(BatchPlan.folderName(for: "clip.mp4") == "clip-mp4-a9c407d9f8c5961e2b24")
        let numbers = ["a", "b", "c", "d"].map { id in
            (1...7).filter { Batch.Shard(number: $0, count: 7)?.contains(id: id) == true }
        }
        #expect(numbers == [[5], [7], [5], [1]])
    }
}
