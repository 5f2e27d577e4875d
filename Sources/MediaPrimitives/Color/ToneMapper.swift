import Glibc

/// Turns 16-bit video-range YCbCr with HDR light or foreign primaries into 8-bit sRGB.
///
/// Light is measured in diffuse whites (203 nits, as in ITU-R BT.2408). It is untouched up to the knee, and
/// squeezed smoothly into the rest of the range above it.
package struct ToneMapper: Sendable {
    private static let steps = 4096
    private static let knee: Float = 0.75
    private static let diffuseWhite = 203.0

    private let toRGB: [SIMD3<Float>]
    private let toSRGBPrimaries: [SIMD3<Float>]
    private let isHDR: Bool
    private let toLight: [Float]
    /// HLG's system gamma as a gain, by the square root of scene luminance. Empty for other transfers.
    private let hlgGain: [Float]
    /// The 8-bit code, by the square root of light, which gives the shadows their share of the table.
    private let toCode: [UInt8]

    package init(tags: ColorTags, primaries: ColorMatrix?) {
        let inputs = (0..<Self.steps).map { Double($0) / Double(Self.steps - 1) }
        let usesSRGBCurve = tags.transfer == 13
        toRGB = (tags.toRGB ?? .identity).rows.map(SIMD3<Float>.init)
        toSRGBPrimaries = (primaries ?? .identity).rows.map(SIMD3<Float>.init)
        isHDR = tags.isHDR
        toLight = inputs.map { signal in
            if tags.isPQ { return Float(Self.pqNits(signal) / Self.diffuseWhite) }
            if tags.isHLG { return Float(Self.hlgSceneLight(signal)) }
            guard usesSRGBCurve else { return Float(pow(signal, 2.4)) }
            return Float(signal <= 0.04045 ? signal / 12.92 : pow((signal + 0.055) / 1.055, 2.4))
        }
        hlgGain = tags.isHLG ? inputs.map { Float(pow($0 * $0, 0.2) * 1000 / Self.diffuseWhite) } : []
        // Video goes back through BT.1886's 2.4, so SDR footage keeps its code values even when it came inside HDR.
        toCode = inputs.map { root in
            let light = root * root
            let curved = pow(light, 1 / 2.4)
            let signal = !usesSRGBCurve ? curved : light <= 0.0031308 ? light * 12.92 : 1.055 * curved - 0.055
            return UInt8(clamping: Int(signal * 255 + 0.5))
        }
    }

    /// Converts one row into opaque RGBA.
    package func convert(
        luma: UnsafePointer<UInt16>, blue: UnsafePointer<UInt16>, red: UnsafePointer<UInt16>, count: Int,
        into rgba: UnsafeMutablePointer<UInt8>
    ) {
        // Arithmetic and table look-ups take turns over short runs, so that the arithmetic is vectorised.
        let run = 256
        withUnsafeTemporaryAllocation(of: Float.self, capacity: run * 4) { scratch in
            guard let r = scratch.baseAddress else { return }
            let (g, b, gain) = (r + run, r + 2 * run, r + 3 * run)
            for start in stride(from: 0, to: count, by: run) {
                let length = min(run, count - start)
                decode(luma + start, blue + start, red + start, length, r, g, b)
                for channel in [r, g, b] { Self.lookUp(channel, length, in: toLight) }
                if !hlgGain.isEmpty { applySystemGamma(r, g, b, gain, length) }
                fitToSRGB(r, g, b, length)
                encode(r, g, b, length, into: rgba + start * 4)
            }
        }
    }

    private typealias Run = UnsafeMutablePointer<Float>

    @inline(__always) private static func unit(_ value: Float) -> Float {
        let positive = value > 0 ? value : 0
        return positive < 1 ? positive : 1
    }

    /// The table index of a value that is known to lie from 0 to 1. Adding 2^23 leaves it in the low bits.
    @inline(__always) private static func index(_ value: Float) -> Int {
        Int((value * Float(steps - 1) + 8_388_608).bitPattern & UInt32(steps - 1))
    }

    private static func lookUp(_ values: Run, _ count: Int, in table: [Float]) {
        table.withUnsafeBufferPointer { table in
            for x in 0..<count { values[x] = table[index(values[x])] }
        }
    }

    private func decode(
        _ luma: UnsafePointer<UInt16>, _ blue: UnsafePointer<UInt16>, _ red: UnsafePointer<UInt16>, _ count: Int,
        _ r: Run, _ g: Run, _ b: Run
    ) {
        let (toRed, toGreen, toBlue) = (toRGB[0], toRGB[1], toRGB[2])
        for x in 0..<count {
            let y = (Float(luma[x]) - 16 * 256) * (1 / (219 * 256))
            let (cb, cr) = ((Float(blue[x]) - 32768) * (1 / (224 * 256)), (Float(red[x]) - 32768) * (1 / (224 * 256)))
            r[x] = Self.unit(y + toRed.z * cr)
            g[x] = Self.unit(y + toGreen.y * cb + toGreen.z * cr)
            b[x] = Self.unit(y + toBlue.y * cb)
        }
    }

    private func applySystemGamma(_ r: Run, _ g: Run, _ b: Run, _ gain: Run, _ count: Int) {
        for x in 0..<count { gain[x] = Self.unit(0.2627 * r[x] + 0.678 * g[x] + 0.0593 * b[x]).squareRoot() }
        Self.lookUp(gain, count, in: hlgGain)
        for channel in [r, g, b] {
            for x in 0..<count { channel[x] *= gain[x] }
        }
    }

    /// Leaves the square root of sRGB light. All three channels are squeezed by one factor, which keeps the hue.
    private func fitToSRGB(_ r: Run, _ g: Run, _ b: Run, _ count: Int) {
        let (toRed, toGreen, toBlue) = (toSRGBPrimaries[0], toSRGBPrimaries[1], toSRGBPrimaries[2])
        let knee = isHDR ? Self.knee : 1e6
        let room = 1 - Self.knee
        for x in 0..<count {
            let red = toRed.x * r[x] + toRed.y * g[x] + toRed.z * b[x]
            let green = toGreen.x * r[x] + toGreen.y * g[x] + toGreen.z * b[x]
            let blue = toBlue.x * r[x] + toBlue.y * g[x] + toBlue.z * b[x]
            var peak = red > green ? red : green
            peak = peak > blue ? peak : blue
            peak = peak > knee ? peak : knee
            let excess = peak - knee
            let factor = (knee * (room + excess) + room * excess) / ((room + excess) * peak)
            r[x] = Self.unit(red * factor).squareRoot()
            g[x] = Self.unit(green * factor).squareRoot()
            b[x] = Self.unit(blue * factor).squareRoot()
        }
    }

    private func encode(_ r: Run, _ g: Run, _ b: Run, _ count: Int, into rgba: UnsafeMutablePointer<UInt8>) {
        toCode.withUnsafeBufferPointer { table in
            for x in 0..<count {
                let pixel = rgba + x &* 4
                (pixel[0], pixel[1]) = (table[Self.index(r[x])], table[Self.index(g[x])])
                (pixel[2], pixel[3]) = (table[Self.index(b[x])], 255)
            }
        }
    }

    /// The PQ curve of ITU-R BT.2100.
    private static func pqNits(_ signal: Double) -> Double {
        let power = pow(signal, 1 / 78.84375)
        return 10000 * pow(max(power - 0.8359375, 0) / (18.8515625 - 18.6875 * power), 1 / 0.1593017578125)
    }

    /// The inverse of BT.2100's HLG camera curve.
    private static func hlgSceneLight(_ signal: Double) -> Double {
        signal <= 0.5 ? signal * signal / 3 : (exp((signal - 0.55991073) / 0.17883277) + 0.28466892) / 12
    }
}
