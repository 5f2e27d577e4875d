import Foundation
import MediaPrimitives

/// Reads what `Scripts/stamp-filter` draws, at any size.
package enum Stamp {
    package static let size = PixelSize(width: 256, height: 144)
    private static let colors = [[0xC0, 0x38, 0x38], [0x38, 0xA8, 0x50], [0x40, 0x50, 0xC0], [0x80, 0x80, 0x80]]

    /// The frame's number; nil if the picture is blended, damaged, turned or mirrored.
    package static func number(in image: RasterImage) -> Int? {
        var number = 0
        for bit in 0..<12 {
            let (upper, lower) = (pixel(image, 18 + bit * 20, 8)[1], pixel(image, 18 + bit * 20, 24)[1])
            guard abs(upper - lower) > 110 else { return nil }
            number |= upper > lower ? 1 << bit : 0
        }
        let (left, third) = (pixel(image, 32, 128), pixel(image, 160, 128))
        return left[0] > left[2] && third[2] > third[0] ? number : nil
    }

    /// The largest error of any channel in the four known colours.
    package static func colorError(in image: RasterImage) -> Int {
        colors.enumerated().flatMap { place, color in
            zip(color, pixel(image, place * 64 + 32, 128)).map { abs($0 - $1) }
        }.max() ?? 0
    }

    /// Every frame of a file at the stamp's size, from one pass of ffmpeg that never seeks.
    package static func frames(of file: URL) throws -> [RasterImage] {
        let scale = "scale=\(size.width):\(size.height):flags=bicubic+accurate_rnd+full_chroma_int"
        let bytes = try ffmpeg(
            ["-i", file.path, "-vf", scale] + "-map 0:V:0 -fps_mode passthrough -pix_fmt rgba -f rawvideo -".words)
        return try stride(from: 0, to: bytes.count, by: size.area * 4).map {
            try RasterImage(size: size, rgba: Array(bytes[$0..<$0 + size.area * 4]))
        }
    }

    /// The number on each frame of a video or image file, as ffmpeg decodes it.
    package static func numbers(in file: URL) throws -> [Int?] { try frames(of: file).map(number) }

    /// Red, green and blue at a place of the stamp's own size.
    package static func pixel(_ image: RasterImage, _ x: Int, _ y: Int) -> [Int] {
        let start = (y * image.height / size.height * image.width + x * image.width / size.width) * 4
        return image.rgba[start..<start + 3].map(Int.init)
    }
}
