internal import CFFmpeg
import MediaPrimitives

/// The first page of a TIFF file.
package struct TIFFCoding: PhotoCoding {
    package enum Samples: Sendable {
        case plain
        /// Colours are stored multiplied by alpha.
        case premultiplied
        /// CMYK. The offset is that of the byte that says so.
        case inks(modelOffset: Int)
    }

    private static let rgbModel: UInt8 = 2

    package let profile: [UInt8]?
    package let largestReduction = 1
    private let samples: Samples

    package init(profile: [UInt8]?, samples: Samples) {
        self.profile = profile
        self.samples = samples
    }

    package func decode(_ packet: Packet, reduction: Int, context: DecodingContext) throws -> Frame {
        let decoder = try context.decoder(for: CodecParameters(video: "tiff"))
        switch samples {
        case .plain:
            return try decoder.picture(in: packet)
        case .premultiplied:
            let frame = try decoder.picture(in: packet).converted(to: .rgba)
            frame.unpremultiplyAlpha()
            return frame
        case .inks(let modelOffset):
            // FFmpeg would mix the inks by a rule of thumb. Told that they are RGBA, it hands them over as they are.
            var bytes = withExtendedLifetime(packet) { Array(packet.bytes) }
            guard bytes.indices.contains(modelOffset) else { throw context.damage }
            bytes[modelOffset] = Self.rgbModel
            return try decoder.picture(in: Packet(bytes: bytes)).converted(to: .rgba).printed(with: profile)
        }
    }
}
