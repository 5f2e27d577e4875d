import MediaPrimitives
import Testing

struct SubtitleTests {
    private static let clean =
        "1\n00:00:01,000 --> 00:00:02,500\nFish & chips\n\n2\n00:01:03,000 --> 00:01:04,000\nOne\nTwo\n"

    private func cues(_ text: String) throws -> [SubtitleCue] {
        try SubtitleCue.list(from: Array(text.utf8), name: "a")
    }

    @Test(arguments: [
        clean, "\u{FEFF}" + clean.replacing("\n", with: "\r\n"),
        "A title\n\n" + clean.replacing("\n\n", with: "\n\n\n\n"),
        clean.replacing("\n\n", with: "\n").replacing(",", with: "."),
        clean.replacing("One", with: "{\\an8}<i>One</i>"),
        "WEBVTT\n\nNOTE a\n\nfirst\n00:01.000 --> 00:02.500 line:0\n<v Zoë>Fish &amp; chips\n\n01:03.000 --> 01:04.000\nOne\nTwo",
    ])
    func filesAsPeopleSaveThemGiveTheSameCues(text: String) throws {
        let read = try cues(text)
        #expect(read.map(\.text) == ["Fish & chips", "One\nTwo"])
        #expect(read.map(\.span.lowerBound.seconds) == [1, 63] && read.map(\.span.upperBound.seconds) == [2.5, 64])
    }

    @Test func timesThatRunBackwardsAreNamedByTheirLine() {
        let error = #expect(throws: MediaError.self) { try cues(Self.clean.replacing("01:04", with: "01:02")) }
        #expect(error?.message.contains("line 6") == true)
    }
}
