/// What any encoded video must keep to, whichever job makes it.
enum VideoRules {
    static let longestSide = 16384
    /// The quality of H.264 unless another is asked for.
    static let usualCRF = 23
    /// What is encoded next to a copy must not look worse than it.
    static let crfBesideCopies = 20

    static func check(bitRate: Int64?) throws(MediaError) {
        guard let bitRate, bitRate < 1000 else { return }
        throw MediaError(.usage, "A bit rate of \(bitRate) b/s is too low. Write it like 2M or 800k.")
    }

    static func check(size: PixelSize?) throws(MediaError) {
        guard let size else { return }
        let sides = 2...longestSide
        guard size.hasEvenSides, sides.contains(size.width), sides.contains(size.height) else {
            throw MediaError(
                .usage, "A video cannot be \(size). Both sides must be even, and from 2 to \(longestSide).")
        }
    }

    static func check(frameDuration: MediaTime?) throws(MediaError) {
        guard let frameDuration else { return }
        guard (1.0 / 240...1).contains(frameDuration.seconds), frameDuration.timescale <= 240_000 else {
            throw MediaError(.usage, "The frame rate must be from 1 to 240, like 30, 29.97 or 30000/1001.")
        }
    }
}
