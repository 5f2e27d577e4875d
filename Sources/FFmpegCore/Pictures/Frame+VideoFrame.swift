internal import CFFmpeg
import MediaPrimitives
import SystemSupport

extension Frame {
    /// A copy of a caller's pixels, tagged with their colours.
    package convenience init(_ video: VideoFrame) throws {
        try video.checkByteCount()
        try self.init(size: video.size, format: PixelFormat(video.pixelFormat))
        video.bytes.withUnsafeBufferPointer { bytes in
            guard var source = bytes.baseAddress else { return }
            for plane in planes(of: UInt8.self) {
                for row in 0..<plane.size.height {
                    plane[row].update(from: source, count: plane.size.width)
                    source += plane.size.width
                }
            }
        }
        color = video.pixelFormat.color
    }

    /// The planes one after another, without their padding.
    func packedBytes() -> [UInt8] {
        let planes = planes(of: UInt8.self)
        return [UInt8](unsafeUninitializedCapacity: planes.reduce(0) { $0 + $1.size.area }) { bytes, count in
            guard let start = bytes.baseAddress else { return }
            for plane in planes {
                for row in 0..<plane.size.height {
                    (start + count).update(from: plane[row], count: plane.size.width)
                    count += plane.size.width
                }
            }
            withExtendedLifetime(self) {}
        }
    }
}

extension PixelFormat {
    init(_ format: VideoFrame.PixelFormat) {
        switch format {
        case .rgb: self = .rgb
        case .rgba: self = .rgba
        case .bgra: self = .bgra
        default: self.init(AV_PIX_FMT_NV12)
        }
    }
}

extension VideoFrame.PixelFormat {
    var color: ColorTags {
        var tags = ColorTags.bt709
        tags.isFullRange = self != .nv12
        return tags
    }
}
