import Glibc

/// The two-dimensional cosine waves that both hashes describe a picture with.
struct CosineBasis {
    /// A wave, named by how many half periods fit across and down the picture.
    typealias Wave = (across: Int, down: Int)

    /// The box that both hashes shrink a picture into: they hold no finer detail.
    static let sampleBox = PixelSize(width: 100, height: 100)
    private static let longestDecodedSide = 4096

    private let size: PixelSize
    private let waves: [Wave]
    private let alongRow, alongColumn: [[Double]]

    /// - Parameter phase: Where in a pixel the waves are sampled: 0 at its corner, 0.5 at its centre.
    init(size: PixelSize, waves: [Wave], phase: Double) {
        func table(length: Int, highest: Int?) -> [[Double]] {
            (0...(highest ?? 0)).map { frequency in
                (0..<length).map { cos(.pi * Double(frequency) * (Double($0) + phase) / Double(length)) }
            }
        }
        self.size = size
        self.waves = waves
        alongRow = table(length: size.width, highest: waves.map(\.across).max())
        alongColumn = table(length: size.height, highest: waves.map(\.down).max())
    }

    /// For each wave, the mean over the picture of one channel times that wave.
    func amplitudes(of channel: [Double]) -> [Double] {
        let rowSums = alongRow.map { wave in (0..<size.height).map { dot(wave, channel, from: $0 * size.width) } }
        return waves.map { dot(alongColumn[$0.down], rowSums[$0.across], from: 0) / Double(size.area) }
    }

    /// One row of the channel that is the sum of the waves at these amplitudes.
    func row(_ y: Int, amplitudes: [Double]) -> [Double] {
        var strengths = [Double](repeating: 0, count: alongRow.count)
        for (wave, amplitude) in zip(waves, amplitudes) {
            strengths[wave.across] += amplitude * alongColumn[wave.down][y]
        }
        var row = [Double](repeating: 0, count: size.width)
        for (wave, strength) in zip(alongRow, strengths) {
            for x in row.indices { row[x] += wave[x] * strength }
        }
        return row
    }

    private func dot(_ wave: [Double], _ values: [Double], from start: Int) -> Double {
        var sum = 0.0
        for index in wave.indices { sum += wave[index] * values[start + index] }
        return sum
    }

    static func checkDecodedSize(_ size: PixelSize) throws(MediaError) {
        guard min(size.width, size.height) >= 1, max(size.width, size.height) <= longestDecodedSide else {
            throw MediaError(
                .usage, "A hash cannot be drawn at \(size). Use sides of 1 to \(longestDecodedSide) pixels.")
        }
    }
}

extension RasterImage {
    /// One of the four channels, through a table of 256 values.
    func channel(_ index: Int, through table: [Double]) -> [Double] {
        stride(from: index, to: rgba.count, by: 4).map { table[Int(rgba[$0])] }
    }
}
