import Foundation
import MediaToolkit
import TestSupport
import Testing

struct ProfileTests {
    let scratch: Scratch

    init() throws { scratch = try Scratch() }

    @Test(arguments: [
        ("p3", "a.jpg[Q=98]", 8), ("p3", "a.png", 8), ("p3", "a.png", 16), ("p3", "a.webp[lossless]", 8),
        ("p3", "a.tif", 16), ("p3", "a.heic[Q=95]", 8), ("cmyk", "a.jpg[Q=98]", 8), ("cmyk", "a.tif", 8),
    ])
    func aProfileIsAppliedAsLibvipsDoes(profile: String, output: String, depth: Int) async throws {
        let name = String(output.prefix { $0 != "[" })
        try scratch.stamp("plain.png", filters: "gblur=sigma=2,format=rgb24")
        try scratch.make("vips icc_transform plain.png \(output) \(profile) --input-profile srgb --depth \(depth)")
        try scratch.make(
            "vips icc_transform \(name) wanted.png srgb --embedded --intent perceptual --black-point-compensation")
        // libvips takes 16-bit samples through a coarse table, so the original is the better answer for those.
        let wanted = try scratch.pixels(of: depth == 16 ? "plain.png" : "wanted.png")
        #expect(try await picture(of: scratch[name]).meanError(from: wanted) < 0.8)
    }

    /// Half of white's light is sRGB's 188.
    @Test func aGreyProfileIsApplied() async throws {
        func word(_ value: Int) -> [UInt8] { withUnsafeBytes(of: Int32(value).bigEndian, Array.init) }
        var header = word(156) + word(0) + [2, 0, 0, 0] + Array("mntrGRAYXYZ ".utf8)
        header += [UInt8](repeating: 0, count: 12) + Array("acsp".utf8) + [UInt8](repeating: 0, count: 88)
        let linear =
            header + word(1) + Array("kTRC".utf8) + word(144) + word(12) + Array("curv".utf8) + word(0) + word(0)
        try scratch.stamp("grey.png", filters: "format=gray,geq=128")
        try scratch.make("vips copy grey.png grey.jpg[strip]")
        let url = try jpeg("grey.jpg", marker: 0xE2, content: Array("ICC_PROFILE\0\u{1}\u{1}".utf8) + linear)
        #expect(try await picture(of: url).rgba.prefix(4) == [188, 188, 188, 255])
    }

    @Test func aBrokenProfileIsIgnored() async throws {
        let plain = try scratch.stamp("plain.jpg")
        let url = try jpeg("plain.jpg", marker: 0xE2, content: Array("ICC_PROFILE\0\u{1}\u{1}nonsense".utf8))
        #expect(try await picture(of: url) == picture(of: plain))
    }

    /// Adobe RGB's (192, 56, 56) is sRGB's (223, 53, 53), by the matrices of CSS Color 4.
    @Test func exifAloneCanNameAdobeRGBAndATurn() async throws {
        func entry(_ tag: UInt16, type: UInt8, count: UInt8 = 1, _ value: [UInt8]) -> [UInt8] {
            [UInt8(tag >> 8), UInt8(tag & 255), 0, type, 0, 0, 0, count] + value
        }
        func directory(_ entries: [UInt8]...) -> [UInt8] {
            [0, UInt8(entries.count)] + entries.joined() + [0, 0, 0, 0]
        }
        var exif = Array("Exif\0\0MM\0*\0\0\0\u{8}".utf8)
        exif += directory(entry(274, type: 3, [0, 6, 0, 0]), entry(34665, type: 4, [0, 0, 0, 38]))
        exif += directory(entry(40961, type: 3, [255, 255, 0, 0]), entry(40965, type: 4, [0, 0, 0, 68]))
        exif += directory(entry(1, type: 2, count: 4, Array("R03\0".utf8)))
        try scratch.stamp("turned.jpg", filters: "transpose=cclock,format=rgb24")
        let image = try await picture(of: jpeg("turned.jpg", marker: 0xE1, content: exif))
        #expect(Stamp.number(in: image) == photoNumber)
        #expect(zip(Stamp.pixel(image, 32, 128), [223, 53, 53]).allSatisfy { abs($0 - $1) <= 4 })
    }

    private func jpeg(_ name: String, marker: UInt8, content: [UInt8]) throws -> URL {
        let plain = try Array(Data(contentsOf: scratch[name]))
        let segment = [0xFF, marker, 0, UInt8(2 + content.count)] + content
        return try scratch.write(plain[..<2] + segment + plain[2...], to: "marked.jpg")
    }
}
