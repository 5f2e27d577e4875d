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
        let a = column(0)
        let b = column(1)
        let c = column(2)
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
