internal import CPixels
import MediaPrimitives

/// Makes 8-bit 4:2:0 frames up to three times smaller, with FFmpeg's bicubic curve and at twice its scaler's speed.
struct PlaneShrinker {
    private static let tapCounts = [MT_SHRINK_FEW_TAPS, MT_SHRINK_MORE_TAPS, MT_SHRINK_MOST_TAPS]
    /// Where a sample lies in its cell, from 0 to 1.
    private static let site = (centre: 0.5, left: 0.25)

    private let size: PixelSize
    private let taps: Int
    private let luma, chroma: (down: ShrinkFilter, across: ShrinkFilter)

    /// Nil for any other change of size, and for tiny pictures.
    init?(from source: PixelSize, to target: PixelSize, chromaIsLeft: Bool) {
        let isSmaller = target != source && target.width <= source.width && target.height <= source.height
        let chromaHoldsABlock = min(target.width, target.height) >= 2 * MT_SHRINK_BLOCK
        guard isSmaller, chromaHoldsABlock else { return nil }
        let ratio = max(Double(source.width) / Double(target.width), Double(source.height) / Double(target.height))
        guard let taps = Self.tapCounts.first(where: { Double($0) >= 2 * ShrinkFilter.reach * ratio }) else {
            return nil
        }
        func filter(along side: KeyPath<PixelSize, Int>, step: Int, site: Double) -> ShrinkFilter {
            ShrinkFilter(from: source[keyPath: side], to: target[keyPath: side], step: step, site: site, taps: taps)
        }
        size = target
        self.taps = taps
        luma = (
            down: filter(along: \.height, step: 1, site: Self.site.centre),
            across: filter(along: \.width, step: 1, site: Self.site.centre)
        )
        chroma = (
            down: filter(along: \.height, step: 2, site: Self.site.centre),
            across: filter(along: \.width, step: 2, site: chromaIsLeft ? Self.site.left : Self.site.centre)
        )
    }

    func shrunk(_ frame: Frame) throws -> Frame {
        let result = try Frame(size: size, format: frame.format)
        let planes = zip(frame.planes(of: UInt8.self), result.planes(of: UInt8.self))
        let scratchCount = frame.size.width * MT_SHRINK_BLOCK
        withUnsafeTemporaryAllocation(of: Int16.self, capacity: scratchCount) { scratch in
            for ((source, target), filters) in zip(planes, [luma, chroma, chroma]) {
                filters.down.withDescription { down in
                    filters.across.withDescription { across in
                        mt_shrink_plane(
                            mt_plane(source), down, across, Int32(taps), mt_plane(target), scratch.baseAddress)
                    }
                }
            }
        }
        return withExtendedLifetime(frame) { result }
    }
}

/// The weights along one axis of one plane.
private struct ShrinkFilter {
    /// How far the curve reaches to each side, in new samples.
    static let reach = 2.0
    /// The slope of Keys' cubic where it crosses zero, as FFmpeg has it.
    private static let slope = -0.6
    private static let wholeWeight = 1 << MT_SHRINK_WEIGHT_BITS

    private var starts: [Int32] = []
    private var weights: [Int16] = []

    /// The lengths are the luma's, and the plane has a sample for every `step` of them.
    init(from oldLength: Int, to newLength: Int, step: Int, site: Double, taps: Int) {
        let ratio = Double(oldLength) / Double(newLength)
        let oldCount = (oldLength + step - 1) / step
        let newCount = (newLength + step - 1) / step
        var shares = [Double](repeating: 0, count: taps)
        for new in 0..<newCount {
            let centre = (Double(new) + site) * ratio - site
            let first = Int((centre - Self.reach * ratio).rounded(.down)) + 1
            let start = min(max(first, 0), oldCount - taps)
            for tap in 0..<taps { shares[tap] = 0 }
            for old in first..<first + taps {
                // Past an edge, the last sample stands in.
                let nearest = min(max(old, 0), oldCount - 1)
                shares[nearest - start] += Self.curve(at: abs(Double(old) - centre) / ratio)
            }
            starts.append(Int32(start))
            append(shares)
        }
    }

    func withDescription(_ body: (mt_shrink_filter) -> Void) {
        starts.withUnsafeBufferPointer { starts in
            weights.withUnsafeBufferPointer { weights in
                body(mt_shrink_filter(starts: starts.baseAddress, weights: weights.baseAddress))
            }
        }
    }

    /// Rounds the running sum, so that the weights add up exactly and a flat colour stays what it is.
    private mutating func append(_ shares: [Double]) {
        let scale = Double(Self.wholeWeight) / shares.reduce(0, +)
        var sum = 0.0
        for share in shares {
            let before = (sum * scale).rounded()
            sum += share
            weights.append(Int16((sum * scale).rounded() - before))
        }
    }

    private static func curve(at distance: Double) -> Double {
        if distance < 1 { return ((slope + 2) * distance - (slope + 3)) * distance * distance + 1 }
        if distance < reach { return slope * (((distance - 5) * distance + 8) * distance - 4) }
        return 0
    }
}
