// Times the box blur on 1080p RGBA noise, three passes. Run it with `swift run -c release blur-benchmark`.
import MediaPrimitives

let size = PixelSize(width: 1920, height: 1080)
let rounds = 21

func noise(isOpaque: Bool) throws -> RasterImage {
    try RasterImage(size: size, rgba: (0..<size.area * 4).map { isOpaque && $0 % 4 == 3 ? 255 : .random(in: 0...255) })
}

/// The median time of a blur, which includes making the copy that it works on.
func milliseconds(blurring source: RasterImage, _ blur: (inout RasterImage) -> Void) -> String {
    let times = (0..<rounds).map { _ in
        var image = source
        return ContinuousClock().measure { blur(&image) }
    }
    return (times.sorted()[rounds / 2] / .milliseconds(1)).decimalText(places: 1)
}

for isOpaque in [true, false] {
    let source = try noise(isOpaque: isOpaque)
    for radius in [2, 20, 200] {
        let blur = try BoxBlur(radius: radius)
        let alone = milliseconds(blurring: source) { blur.apply(to: &$0, parts: 1) }
        let shared = milliseconds(blurring: source) { blur.apply(to: &$0) }
        print(
            "\(isOpaque ? "opaque" : "alpha"), radius \(radius): \(alone) ms on one thread, \(shared) ms on all cores")
    }
}
