import Foundation
import MediaToolkit
import TestSupport
import Testing

/// The number on the photos in TestMedia, and on those that the tests make.
let photoNumber = 5

func photo(_ name: String) -> URL { Project.media("photos/\(name)") }

func picture(of url: URL, fitting box: Int? = nil) async throws(MediaError) -> RasterImage {
    var generator = ImageGenerator(url)
    generator.maximumSize = box.map { PixelSize(width: $0, height: $0) }
    return try await generator.image(at: .zero).image
}

extension Scratch {
    /// Runs a program that must succeed, in this folder.
    func make(_ command: String) throws {
        let result = try run(command.words, in: url)
        guard result.exitCode == 0 else { throw TestFailure("\(command): \(result.errors)") }
    }

    /// The stamp as a picture file of the kind that the name asks for.
    @discardableResult func stamp(_ name: String, filters: String = "format=rgb24") throws -> URL {
        let clip = Clip(
            name, "-frames:v 1", filters: "trim=start_frame=\(photoNumber),\(filters)", tags: "",
            frames: photoNumber + 1)
        return try write(Data(contentsOf: clip.url()), to: name)
    }

    /// A file's stored pixels, as ffmpeg decodes them.
    func pixels(of name: String) throws -> [UInt8] {
        Array(try ffmpeg(["-i", self[name].path] + "-pix_fmt rgba -f rawvideo -".words))
    }
}

extension RasterImage {
    func meanError(from other: [UInt8]) -> Double {
        guard rgba.count == other.count else { return .infinity }
        return Double(zip(rgba, other).reduce(0) { $0 + abs(Int($1.0) - Int($1.1)) }) / Double(rgba.count)
    }
}
