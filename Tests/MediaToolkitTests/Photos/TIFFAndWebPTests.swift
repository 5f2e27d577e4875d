import Foundation
import MediaToolkit
import TestSupport
import Testing

struct TIFFAndWebPTests {
    let scratch: Scratch

    init() throws { scratch = try Scratch() }

    @Test(arguments: ["rgb24", "rgba", "gray", "rgb48be"], ["none", "lzw", "deflate"])
    func aTIFFHoldsThePixelsOfItsSource(format: String, compression: String) async throws {
        try scratch.stamp("a.png", filters: "format=\(format)")
        try scratch.make("vips copy a.png a.tif[compression=\(compression)]")
        #expect(try await picture(of: scratch["a.tif"]).meanError(from: scratch.pixels(of: "a.png")) < 0.5)
    }

    @Test(arguments: ["tile", "compression=jpeg", "bigtiff"])
    func otherKindsOfTIFFAreNamed(options: String) async throws {
        try scratch.stamp("a.png")
        try scratch.make("vips copy a.png a.tif[\(options)]")
        let error = await #expect(throws: MediaError.self) { try await picture(of: scratch["a.tif"]) }
        #expect(error?.code == .unsupportedCodec && error?.message.contains("TIFF") == true)
    }

    @Test(arguments: ["p3.tif", "animated.webp"]) func aCutIsDamage(name: String) async throws {
        let whole = try Data(contentsOf: photo(name))
        for length in stride(from: 50, to: whole.count - 50, by: whole.count / 9) {
            let url = try scratch.write(whole.prefix(length), to: name)
            let error = await #expect(throws: MediaError.self) {
                try await ImageGenerator(url).image(at: MediaTime(seconds: name == "p3.tif" ? 0 : 0.75))
            }
            #expect(error?.code == .damagedInput, "\(length) of \(whole.count) bytes")
        }
    }

    @Test func aDestroyedStripIsDamage() async throws {
        var bytes = try Array(Data(contentsOf: photo("p3.tif")))
        bytes.replaceSubrange(1000..<1100, with: [UInt8](repeating: 0xFF, count: 100))
        let url = try scratch.write(bytes, to: "a.tif")
        #expect(await #expect(throws: MediaError.self) { try await picture(of: url) }?.code == .damagedInput)
    }

    @Test func anAnimatedWebPIsAVideo() async throws {
        let generator = ImageGenerator(photo("animated.webp"))
        #expect(try await generator.numbers(at: [0.75, 0, 0.1, 0.39]) == [7, 0, 1, 3])
        #expect(try await generator.asset.load(.duration) == MediaTime(value: 8, timescale: 10))
    }

    @Test func framesAreBlendedAndClearedAsLibwebpDoes() async throws {
        let patch = "format=rgba,crop=60:40:100:100,colorchannelmixer=aa=0.5"
        try scratch.stamp("back.png", filters: "format=rgba")
        try scratch.stamp("patch.png", filters: patch)
        for name in ["back", "patch"] { try scratch.make("cwebp -lossless \(name).png -o \(name).webp") }
        let frames = [
            "back.webp +100", "patch.webp +100+20+10+1+b", "patch.webp +100+50+30+0+b", "patch.webp +100+0+0+0-b",
        ]
        try scratch.make("webpmux -frame \(frames.joined(separator: " -frame ")) -o a.webp")
        for place in frames.indices {
            try scratch.make("vips copy a.webp[page=\(place)] wanted.png")
            let image = try await ImageGenerator(scratch["a.webp"]).image(
                at: MediaTime(value: Int64(place), timescale: 10))
            #expect(try image.image.meanError(from: scratch.pixels(of: "wanted.png")) < 0.1, "frame \(place)")
        }
    }
}
