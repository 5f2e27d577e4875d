internal import CFFmpeg

extension Frame {
    /// Relabels an RGBA or BGRA frame of our own whose pixels are all opaque, which spares it a mask.
    package func dropUnusedAlpha() {
        let opaqueTwins = [AV_PIX_FMT_RGBA.rawValue: AV_PIX_FMT_RGB0, AV_PIX_FMT_BGRA.rawValue: AV_PIX_FMT_BGR0]
        guard let twin = opaqueTwins[format.rawValue], let plane = planes(of: UInt32.self).first else { return }
        for row in 0..<plane.size.height {
            let shared = UnsafeBufferPointer(start: plane[row], count: plane.size.width).reduce(UInt32.max, &)
            guard UInt32(littleEndian: shared) >> 24 == 0xFF else { return }
        }
        pointer.pointee.format = twin.rawValue
    }
}
