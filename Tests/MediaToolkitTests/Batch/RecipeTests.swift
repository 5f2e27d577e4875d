import SystemSupport
import Testing

@testable import MediaToolkit

struct RecipeTests {
    private func recipe(_ members: String) throws -> Batch.Recipe {
        try Batch.Recipe(json: "{\"version\": 1,\n\(members)}", name: "'r.json'")
    }

    @Test(arguments: [
        (#""postr": {}"#, "line 2, column 1: there is no key 'postr'. Did you mean 'poster'?"),
        (#""export": {}"#, "Did you mean 'video'?"),
        (
            #""poster": {"max-size": 9}"#,
            "line 2, column 12: there is no key 'poster.max-size'. Did you mean 'maxSize'?"
        ),
        (#""poster": {"zzzzzzz": 9}"#, "The keys here are at, maxSize, format, quality."),
        (#""video": {"preset": "720"}"#, "Did you mean '720p'?"),
        (#""poster": {"quality": 0}"#, "line 2, column 23: poster.quality cannot be '0'"),
        (#""poster": {"quality": 1e400}"#, "poster.quality cannot be"), (#""poster": "yes""#, "true or false"),
        (#""storyboard": {"grid": [2, 2]}"#, "storyboard.grid cannot be a list"),
        (#""storyboard": {"every": 0}"#, "storyboard.every cannot be"),
        (#""video": {"crf": 20, "bitrate": "1M"}"#, "cannot be used together"),
        (#""poster": {}, "poster": {}"#, "given twice"), (#""poster": false"#, "no output"),
        (#""poster": {} "video": {}"#, "line 2, column 14: this is not valid JSON"),
    ])
    func namesAMistakeWithItsPlace(members: String, phrase: String) throws {
        let error = try #require(#expect(throws: MediaError.self) { try recipe(members) })
        #expect(error.code == .usage && error.message.hasPrefix("'r.json', line") && error.message.contains(phrase))
    }

    @Test(arguments: [
        (#"{"poster": {}}"#, "version is missing"), (#"{"version": 2, "new": {}}"#, "newer"), ("", "one"),
    ])
    func needsAVersionThatItKnows(json: String, phrase: String) {
        #expect(#expect(throws: MediaError.self) { try Batch.Recipe(json: json) }?.message.contains(phrase) == true)
    }

    @Test func spellingDoesNotCount() throws {
        let spelled = try recipe(
            #""video": {"preset": "AUTO"}, "poster": {"quality": 8.5e1}, // the defaults"#
                + "\n" + #""placeholder": {"at": "0ms"}, "storyboard": true,"#)
        #expect(spelled.digest == Batch.Recipe.standard.digest)
        let spelledOut = #"{"version": 1, "poster": {}, "placeholder": {}, "storyboard": {}, "video": {}}"#
        #expect(try Batch.Recipe(json: spelledOut).digest == Batch.Recipe.standard.digest)
    }

    @Test func everyOptionCounts() throws {
        let picture = [#""maxSize": 9"#, #""format": "png""#, #""quality": 9"#, ""]
        let options = [
            "poster": picture + [#""at": 0"#],
            "placeholder": picture + [#""at": 1"#, #""radius": 1"#, #""passes": 1"#, #""components": "1x1""#],
            "storyboard": picture + [
                #""every": 1"#, #""grid": "10x1""#, #""grid": "1x10""#, #""tolerance": 1"#, #""bif": true"#,
                #""baseURL": "a""#,
            ],
            "video": [
                #""preset": "hevc""#, #""start": 1"#, #""end": 1"#, #""smartCut": true"#, #""maxBytes": "1M""#,
                #""mute": true"#, #""keepMetadata": true"#, #""speed": "slow""#, #""crf": 9"#, #""bitrate": "1M""#, "",
            ],
        ]
        let digests = try options.flatMap { output, members in
            try members.map { try recipe("\"\(output)\": {\($0)}").digest }
        }
        #expect(Set(digests).count == digests.count)
    }
}
