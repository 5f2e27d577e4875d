import MediaPrimitives
import TestSupport
import Testing

struct BoxBlurTests {
    /// The definition: premultiply, take the mean of each window with the edges repeated, and divide again.
    func definition(_ image: RasterImage, radius: Int, passes: Int) -> [Double] {
        let (width, height) = (image.width, image.height)
        var values = image.rgba.indices.map {
            Double(image.rgba[$0]) * ($0 % 4 == 3 ? 1 : Double(image.rgba[$0 | 3]) / 255)
        }
        for _ in 0..<passes {
            for (length, step) in [(width, 4), (height, 4 * width)] {
                values = values.indices.map { index in
                    let place = index / step % length
                    var (sum, other) = (0.0, place - radius)
                    while other <= place + radius {
                        sum += values[index + (min(max(other, 0), length - 1) - place) * step]
                        other += 1
                    }
                    return sum / Double(2 * radius + 1)
                }
            }
        }
        return values.indices.map { $0 % 4 == 3 ? values[$0] : values[$0] * 255 / values[$0 | 3] }
    }

    func noise(_ size: PixelSize, alphas: [UInt8], using random: inout SeededGenerator) throws -> RasterImage {
        let bytes = (0..<size.area * 4).compactMap {
            $0 % 4 == 3 ? alphas.randomElement(using: &random) : UInt8.random(in: 0...255, using: &random)
        }
        return try RasterImage(size: size, rgba: bytes)
    }

    func blurred(_ image: RasterImage, radius: Int, passes: Int = 3, parts: Int = 1) throws -> RasterImage {
        var image = image
        try BoxBlur(radius: radius, passes: passes).apply(to: &image, parts: parts)
        return image
    }

    @Test(arguments: 0..<60) func equalsTheDefinition(seed: Int) throws {
        var random = SeededGenerator(seed: seed)
        let size = PixelSize(width: .random(in: 1...37, using: &random), height: .random(in: 1...19, using: &random))
        let alphas: [UInt8] = [[255], Array(0...255), [0, 0, 0, 255], [0, 1, 2, 5]][seed % 4]
        let radius = Int.random(in: 1...(seed % 3 == 0 ? 60 : 5), using: &random)
        let passes = Int.random(in: 1...4, using: &random)
        let image = try noise(size, alphas: alphas, using: &random)

        let got = try blurred(image, radius: radius, passes: passes, parts: .random(in: 1...5, using: &random)).rgba
        let wanted = definition(image, radius: radius, passes: passes)
        let errors = got.indices.filter { $0 % 4 == 3 || got[$0 | 3] > 0 }.map { abs(Double(got[$0]) - wanted[$0]) }
        // Half a level for each of the two roundings; the faintest pixels magnify the first.
        #expect(errors.allSatisfy { $0 <= (seed % 4 == 0 ? 1.01 : 2.5) }, "off by \(errors.max() ?? 0)")
    }

    @Test(arguments: [1, 7, 5000, Int.max]) func aFlatImageStaysExactlyAsItIs(radius: Int) throws {
        for pixel: [UInt8] in [[255, 1, 127, 255], [255, 1, 127, 1], [3, 200, 0, 130]] {
            let image = try RasterImage(size: PixelSize(width: 9, height: 5), rgba: (0..<45).flatMap { _ in pixel })
            #expect(try blurred(image, radius: radius, passes: 20) == image)
        }
    }

    @Test func brightnessDoesNotDriftAlongALongLine() throws {
        var random = SeededGenerator(seed: 1)
        let image = try noise(PixelSize(width: 16000, height: 1), alphas: [255], using: &random)
        let errors = zip(try blurred(image, radius: 2).rgba, definition(image, radius: 2, passes: 3)).map {
            Double($0) - $1
        }
        #expect(errors.allSatisfy { abs($0) < 0.52 })
        #expect(abs(errors.reduce(0, +)) / Double(errors.count) < 0.01)
    }

    @Test func threadsAndARadiusOfZeroChangeNothing() throws {
        var random = SeededGenerator(seed: 2)
        let image = try noise(PixelSize(width: 70, height: 30), alphas: [0, 9, 255], using: &random)
        #expect(try blurred(image, radius: 4, parts: 16) == blurred(image, radius: 4))
        #expect(try blurred(image, radius: 0) == image)
    }

    @Test(arguments: [(-1, 3), (1, 0), (1, 65)]) func badSettingsAreUsageErrors(radius: Int, passes: Int) {
        #expect(#expect(throws: MediaError.self) { try BoxBlur(radius: radius, passes: passes) }?.code == .usage)
    }
}
