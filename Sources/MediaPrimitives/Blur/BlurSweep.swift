/// All the passes of a box blur along one axis.
///
/// Lines (rows or columns) are blurred four at a time, one in each vector lane, in strips that are copied out
/// of the image and back. Threads may share a sweep as long as they take different strips.
struct BlurSweep: @unchecked Sendable {
    enum Axis { case rows, columns }
    private typealias Line = UnsafeMutablePointer<PixelQuad>

    private let blur: BoxBlur
    private let axis: Axis
    private let pixels: UnsafeMutablePointer<UInt32>
    /// Between the sweeps of a see-through image, `pixels` is premultiplied and this has its next eight bits.
    private let fractions: UnsafeMutablePointer<UInt32>?
    private let lineCount, length, lineStride, pixelStride: Int
    private let quadsPerStrip: Int

    init(
        blur: BoxBlur, axis: Axis, size: PixelSize, pixels: UnsafeMutablePointer<UInt32>,
        fractions: UnsafeMutablePointer<UInt32>?
    ) {
        (self.blur, self.axis, self.pixels, self.fractions) = (blur, axis, pixels, fractions)
        (lineCount, length) = axis == .rows ? (size.height, size.width) : (size.width, size.height)
        (lineStride, pixelStride) = axis == .rows ? (size.width, 1) : (1, size.width)
        // Sixteen columns are one cache line of each row.
        quadsPerStrip = axis == .rows ? 1 : 4
    }

    var stripCount: Int { (lineCount - 1) / (4 * quadsPerStrip) + 1 }

    func blur(strips: Range<Int>) {
        let memory = Line.allocate(capacity: length * (quadsPerStrip + 1))
        defer { memory.deallocate() }
        var spare = memory + length * quadsPerStrip
        var lines = (0..<quadsPerStrip).map { memory + length * $0 }
        for strip in strips {
            let firstLines = stride(from: strip * 4 * quadsPerStrip, to: lineCount, by: 4).prefix(quadsPerStrip)
            // Lanes past the last line repeat it, and so write the same values to the same place.
            let starts = firstLines.map { SIMD4(0, 1, 2, 3).advanced(by: $0, upTo: lineCount - 1) &* lineStride }
            read(starts, into: lines)
            for quad in starts.indices {
                for _ in 0..<blur.passes {
                    average(lines[quad], into: spare)
                    swap(&lines[quad], &spare)
                }
            }
            write(lines, to: starts)
        }
    }

    private func read(_ starts: [SIMD4<Int>], into lines: [Line]) {
        for position in 0..<length {
            let offset = position &* pixelStride
            for quad in starts.indices {
                var value = PixelQuad(packed: (pixels + offset).gather(starts[quad]))
                if let fractions {
                    value =
                        axis == .rows
                        ? value.premultiplied
                        : value + PixelQuad(packed: (fractions + offset).gather(starts[quad])) * (1 / 256)
                }
                lines[quad][position] = value
            }
        }
    }

    private func write(_ lines: [Line], to starts: [SIMD4<Int>]) {
        for position in 0..<length {
            let offset = position &* pixelStride
            for quad in starts.indices {
                let value = lines[quad][position]
                if let fractions, axis == .rows {
                    let (whole, fraction) = value.packedWithFractions
                    (pixels + offset).scatter(whole, starts[quad])
                    (fractions + offset).scatter(fraction, starts[quad])
                } else {
                    (pixels + offset).scatter((fractions == nil ? value : value.unpremultiplied).packed, starts[quad])
                }
            }
        }
    }

    /// One pass: a running mean, which takes in one pixel and lets go of another at each step.
    private func average(_ source: Line, into target: Line) {
        let last = length - 1
        let reach = min(blur.radius, last)
        let weight = Float(1 / (2 * Double(blur.radius) + 1))

        // Summing differences from the first pixel keeps a flat line exactly flat.
        var excess = (source[last] - source[0]) * Float(blur.radius - reach)
        for position in 0..<reach + 1 { excess = excess + (source[position] - source[0]) }
        var mean = source[0] + excess * weight

        for position in 0..<length {
            target[position] = mean
            mean = mean + (source[min(position &+ reach &+ 1, last)] - source[max(position &- reach, 0)]) * weight
        }
    }
}

extension SIMD4<Int> {
    @inline(__always) fileprivate var areNeighbours: Bool { y == x &+ 1 && w == x &+ 3 }

    fileprivate func advanced(by distance: Int, upTo limit: Int) -> Self {
        pointwiseMin(self &+ distance, Self(repeating: limit))
    }
}

extension UnsafeMutablePointer<UInt32> {
    @inline(__always) fileprivate func gather(_ at: SIMD4<Int>) -> SIMD4<UInt32> {
        if at.areNeighbours { return UnsafeRawPointer(self + at.x).loadUnaligned(as: SIMD4<UInt32>.self) }
        return SIMD4(self[at.x], self[at.y], self[at.z], self[at.w])
    }

    @inline(__always) fileprivate func scatter(_ values: SIMD4<UInt32>, _ at: SIMD4<Int>) {
        if at.areNeighbours {
            return UnsafeMutableRawPointer(self + at.x).storeBytes(of: values, as: SIMD4<UInt32>.self)
        }
        (self[at.x], self[at.y], self[at.z], self[at.w]) = (values.x, values.y, values.z, values.w)
    }
}
