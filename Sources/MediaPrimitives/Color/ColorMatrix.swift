/// A 3x3 matrix between colour spaces.
package struct ColorMatrix: Hashable, Sendable {
    package let rows: [SIMD3<Double>]

    package static let identity = ColorMatrix(rows: [1, 0, 0], [0, 1, 0], [0, 0, 1])

    package init(rows first: SIMD3<Double>, _ second: SIMD3<Double>, _ third: SIMD3<Double>) {
        rows = [first, second, third]
    }

    package func column(_ index: Int) -> SIMD3<Double> { SIMD3(rows[0][index], rows[1][index], rows[2][index]) }

    package var inverse: ColorMatrix {
        func cross(_ a: SIMD3<Double>, _ b: SIMD3<Double>) -> SIMD3<Double> {
            SIMD3(a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x)
        }
        let (a, b, c) = (column(0), column(1), column(2))
        let determinant = (a * cross(b, c)).sum()
        return ColorMatrix(rows: cross(b, c) / determinant, cross(c, a) / determinant, cross(a, b) / determinant)
    }

    package static func * (matrix: ColorMatrix, vector: SIMD3<Double>) -> SIMD3<Double> {
        SIMD3(matrix.rows.map { ($0 * vector).sum() })
    }

    package static func * (left: ColorMatrix, right: ColorMatrix) -> ColorMatrix {
        let transposed = ColorMatrix(rows: right.column(0), right.column(1), right.column(2))
        return ColorMatrix(rows: transposed * left.rows[0], transposed * left.rows[1], transposed * left.rows[2])
    }
}

extension ColorMatrix {
    /// Takes linear light in the primaries of an ICC profile to sRGB's.
    ///
    /// Nil unless those are a standard wide gamut's. Any other profile is sRGB or describes one monitor, as those of
    /// screenshots do, whose pixels were meant as sRGB.
    package init?(iccProfile profile: [UInt8]) {
        func number(at offset: Int) -> Int { profile.dropFirst(offset).prefix(4).reduce(0) { $0 << 8 | Int($1) } }
        func point(_ signature: String) -> SIMD3<Double>? {
            let entries = (0..<min(number(at: 128), 200)).map { 132 + 12 * $0 }
            let entry = entries.first { profile.dropFirst($0).starts(with: signature.utf8) }
            guard let start = entry.map({ number(at: $0 + 4) }), start + 20 <= profile.count else { return nil }
            return SIMD3([8, 12, 16].map { Double(Int32(truncatingIfNeeded: number(at: start + $0))) / 65536 })
        }
        guard let red = point("rXYZ"), let green = point("gXYZ"), let blue = point("bXYZ") else { return nil }
        // The X and Y of red and of green, for Display P3, Adobe RGB and BT.2020.
        let standards: [SIMD4<Double>] = [
            [0.5151, 0.2412, 0.2920, 0.6922], [0.6097, 0.3111, 0.2053, 0.6257], [0.6735, 0.2790, 0.1657, 0.6753],
        ]
        let offsets = standards.map { $0 - SIMD4(red.x, red.y, green.x, green.y) }
        guard offsets.contains(where: { max($0.max(), -$0.min()) < 0.004 }) else { return nil }
        let points = ColorMatrix(rows: red, green, blue)
        // Profiles give their points under D50, so sRGB's must be too.
        let sRGB = ColorMatrix(
            rows: [0.43607, 0.38515, 0.14307], [0.22249, 0.71687, 0.06061], [0.01392, 0.09708, 0.7141])
        self = sRGB.inverse * ColorMatrix(rows: points.column(0), points.column(1), points.column(2))
        let distance = zip(rows, Self.identity.rows).map { ($0 - $1) * ($0 - $1) }.reduce(.zero, +).sum()
        guard distance < 9 else { return nil }
    }
}
