import Foundation
import MediaPrimitives
import TestSupport
import Testing

@testable import FFmpegCore

struct ShrinkingTests {
    let scratch: Scratch
    init() throws { scratch = try Scratch() }

    /// zimg is an independent scaler. It mirrors a picture at the edges, so those are left out.
    @Test(arguments: 0..<12) func noiseShrinksAsZimgShrinksIt(seed: Int) throws {
        var random = SeededGenerator(seed: seed)
        let (source, target) = Self.sizes(multipleOf: 2, using: &random)
        let chromaIsLeft = seed.isMultiple(of: 2)
        // zimg cuts off overshoot between its two passes, so the noise leaves room for it.
        let frame = try Self.frame(source) { _ in .random(in: 40...215, using: &random) }
        let shrinker = try #require(PlaneShrinker(from: source, to: target, chromaIsLeft: chromaIsLeft))
        let shrunk = try shrinker.shrunk(frame)

        let input = try scratch.write(frame.packedBytes(), to: "noise.yuv")
        let site = chromaIsLeft ? "left" : "center"
        let scale =
            "zscale=w=\(target.width):h=\(target.height):f=bicubic:param_a=0:param_b=0.6:cin=\(site):c=\(site)"
        let expected = try ffmpeg(
            "-f rawvideo -pix_fmt yuv420p -s \(source) -i \(input.path) -vf \(scale) -f rawvideo -".words)

        var planeStart = 0
        for plane in shrunk.planes(of: UInt8.self) {
            var worst = 0
            for row in 2..<plane.size.height - 2 {
                for column in 2..<plane.size.width - 2 {
                    let right = Int(expected[planeStart + row * plane.size.width + column])
                    worst = max(worst, abs(Int(plane[row][column]) - right))
                }
            }
            #expect(worst <= 1, "\(source) to \(target)")
            planeStart += plane.size.area
        }
        withExtendedLifetime(shrunk) {}
    }

    @Test(arguments: 0..<40) func aFlatColourStaysWhatItIsToTheEdges(seed: Int) throws {
        var random = SeededGenerator(seed: seed)
        let (source, target) = Self.sizes(multipleOf: 1, using: &random)
        let color: [UInt8] = [.random(in: 0...255, using: &random), 0, 255].shuffled(using: &random)
        let shrinker = try #require(PlaneShrinker(from: source, to: target, chromaIsLeft: true))
        let shrunk = try shrinker.shrunk(Self.frame(source) { color[$0] })
        let expected = try Self.frame(target) { color[$0] }
        #expect(shrunk.packedBytes() == expected.packedBytes(), "\(source) to \(target)")
    }

    @Test func overshootAtAHardEdgeDoesNotWrapRound() throws {
        let source = PixelSize(width: 96, height: 96)
        let frame = try Self.frame(source) { _ in 0 }
        for row in 48..<96 { (frame.planes(of: UInt8.self)[0][row] + 48).update(repeating: 255, count: 48) }
        let shrinker = try #require(
            PlaneShrinker(from: source, to: PixelSize(width: 64, height: 64), chromaIsLeft: true))
        let luma = try shrinker.shrunk(frame).packedBytes().prefix(64 * 64)
        #expect(luma.map { $0 > 127 } == luma.indices.map { $0 / 64 >= 32 && $0 % 64 >= 32 })
    }

    @Test func otherSizesAreLeftToFFmpeg() {
        let source = PixelSize(width: 90, height: 120)
        let others = [(90, 120), (92, 60), (60, 122), (31, 60), (60, 39)]
        for (width, height) in others {
            #expect(PlaneShrinker(from: source, to: PixelSize(width: width, height: height), chromaIsLeft: true) == nil)
        }
    }

    private static func sizes(multipleOf step: Int, using random: inout SeededGenerator) -> (PixelSize, PixelSize) {
        let ratio = Double.random(in: 1.1...3, using: &random)
        let target = [0, 1].map { _ in Int.random(in: 32...100, using: &random) / step * step }
        let source = target.map { Int(Double($0) * ratio) / step * step }
        return (PixelSize(width: source[0], height: source[1]), PixelSize(width: target[0], height: target[1]))
    }

    /// `sample` is told the plane.
    private static func frame(_ size: PixelSize, sample: (Int) -> UInt8) throws -> Frame {
        let frame = try Frame(size: size, format: .yuv420)
        for (number, plane) in frame.planes(of: UInt8.self).enumerated() {
            for row in 0..<plane.size.height {
                for column in 0..<plane.size.width { plane[row][column] = sample(number) }
            }
        }
        return frame
    }
}
