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
    /// Nil for sRGB itself, and for profiles that have no plain red, green and blue points.
    package init?(iccProfile profile: [UInt8]) {
        func number(at offset: Int) -> Int { profile.dropFirst(offset).prefix(4).reduce(0) { $0 << 8 | Int($1) } }
        func point(_ signature: String) -> SIMD3<Double>? {
            let entries = (0..<min(number(at: 128), 200)).map { 132 + 12 * $0 }
            let entry = entries.first { profile.dropFirst($0).starts(with: signature.utf8) }
            guard let start = entry.map({ number(at: $0 + 4) }), start + 20 <= profile.count else { return nil }
            return SIMD3([8, 12, 16].map { Double(Int32(truncatingIfNeeded: number(at: start + $0))) / 65536 })
        }
        guard let red = point("rXYZ"), let green = point("gXYZ"), let blue = point("bXYZ") else { return nil }
        let points = ColorMatrix(rows: red, green, blue)
        // Profiles give their points under D50, so sRGB's must be too.
        let sRGB = ColorMatrix(
            rows: [0.43607, 0.38515, 0.14307], [0.22249, 0.71687, 0.06061], [0.01392, 0.09708, 0.7141])
        self = sRGB.inverse * ColorMatrix(rows: points.column(0), points.column(1), points.column(2))
        let distance = zip(rows, Self.identity.rows).map { ($0 - $1) * ($0 - $1) }.reduce(.zero, +).sum()
        guard (0.0004...9).contains(distance) else { return nil }
    }
}
