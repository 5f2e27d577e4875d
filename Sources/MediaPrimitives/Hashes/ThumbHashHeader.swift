/// The first five bytes of a ThumbHash, or six with alpha. From the lowest bit:
///
///     means of L, P, Q (6 each) | scale of L (5) | has alpha (1) | waves along the shorter side (3)
///     | scales of P, Q (6 each) | is landscape (1) | mean of A (4) | scale of A (4)
struct ThumbHashHeader {
    let hasAlpha: Bool
    private let isLandscape: Bool
    private let shorterDetail: Int
    /// For L (lightness), P (yellow against blue), Q (red against green) and A (alpha).
    var means = [0.0, 0, 0, 1]
    /// The largest amplitude of each channel.
    var scales = [0.0, 0, 0, 0]

    init(size: PixelSize, hasAlpha: Bool) {
        self.hasAlpha = hasAlpha
        isLandscape = size.width > size.height
        let shape = size.filling(hasAlpha ? PixelSize(width: 5, height: 5) : PixelSize(width: 7, height: 7))
        shorterDetail = min(shape.width, shape.height)
    }

    /// Missing bytes read as 0.
    init(_ hash: [UInt8]) {
        let bits = hash.prefix(6).reversed().reduce(0) { $0 << 8 | Int($1) }
        func fraction(at shift: Int, of top: Int) -> Double { Double(bits >> shift & top) / Double(top) }
        hasAlpha = bits >> 23 & 1 == 1
        isLandscape = bits >> 39 & 1 == 1
        shorterDetail = bits >> 24 & 7
        means = [
            fraction(at: 0, of: 63), 2 * fraction(at: 6, of: 63) - 1, 2 * fraction(at: 12, of: 63) - 1,
            fraction(at: 40, of: 15),
        ]
        scales = [
            fraction(at: 18, of: 31), fraction(at: 27, of: 63), fraction(at: 33, of: 63), fraction(at: 44, of: 15),
        ]
    }

    var bytes: [UInt8] {
        func field(_ fraction: Double, at shift: Int, of top: Int) -> Int {
            min(top, Int(UInt8(nearest: fraction * Double(top)))) << shift
        }
        let fields: [Int] = [
            field(means[0], at: 0, of: 63), field((means[1] + 1) / 2, at: 6, of: 63),
            field((means[2] + 1) / 2, at: 12, of: 63), field(scales[0], at: 18, of: 31), hasAlpha ? 1 << 23 : 0,
            shorterDetail << 24, field(scales[1], at: 27, of: 63), field(scales[2], at: 33, of: 63),
            isLandscape ? 1 << 39 : 0, field(means[3], at: 40, of: 15), field(scales[3], at: 44, of: 15),
        ]
        let bits = fields.reduce(0, |)
        return (0..<(hasAlpha ? 6 : 5)).map { UInt8(truncatingIfNeeded: bits >> (8 * $0)) }
    }

    private var longerDetail: Int { hasAlpha ? 5 : 7 }

    var isValid: Bool { (1...longerDetail).contains(shorterDetail) }

    /// How many waves of lightness fit along each side, which is also the picture's rough shape.
    var detail: PixelSize {
        let landscape = PixelSize(width: longerDetail, height: shorterDetail)
        return isLandscape ? landscape : landscape.transposed
    }

    /// For each stored channel, its mean and then the triangle of its lowest frequencies.
    var waves: [[CosineBasis.Wave]] {
        let limits = [(max(3, detail.width), max(3, detail.height)), (3, 3), (3, 3)] + (hasAlpha ? [(5, 5)] : [])
        return limits.map { (width: Int, height: Int) in
            let all: [CosineBasis.Wave] = (0..<width * height).map { ($0 % width, $0 / width) }
            return all.filter { $0.across * height < width * (height - $0.down) }
        }
    }

    /// The length of the whole hash: each wave but the mean takes four bits.
    var hashLength: Int { bytes.count + (waves.reduce(0) { $0 + $1.count - 1 } + 1) / 2 }
}
