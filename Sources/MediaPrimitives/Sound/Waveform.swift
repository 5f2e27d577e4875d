/// The peak of each of several equal parts of a sound.
package struct Waveform {
    private let sampleCount: Int
    private var levels: [Float]
    private var position = 0

    package init(parts: Int, sampleCount: Int) {
        self.sampleCount = max(1, sampleCount)
        levels = Array(repeating: 0, count: parts)
    }

    /// From 0 to 1, to four places.
    package var peaks: [Double] { levels.map { (Double(min($0, 1)) * 10000).rounded() / 10000 } }

    /// Takes the sound in order.
    package mutating func add(_ sound: Sound) {
        let given = position..<position + sound.count
        var part = Int(Int128(position) * Int128(levels.count) / Int128(sampleCount))
        while part < levels.count, start(of: part) < given.upperBound {
            // Where there are more parts than samples, a sample serves several.
            let samples = (start(of: part)..<max(start(of: part + 1), start(of: part) + 1)).clamped(to: given)
            for channel in sound.channels {
                for place in samples { levels[part] = max(levels[part], abs(channel[place - position])) }
            }
            part += 1
        }
        position = given.upperBound
    }

    private func start(of part: Int) -> Int { Int(Int128(part) * Int128(sampleCount) / Int128(levels.count)) }
}
