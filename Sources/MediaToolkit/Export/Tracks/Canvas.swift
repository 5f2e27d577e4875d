import FFmpegCore

/// What every picture of an encoded track is made into.
struct Canvas: Sendable {
    let size: PixelSize
    let format: PixelFormat
    let color: ColorTags

    /// SDR keeps a standard matrix, since converting it would only lose precision.
    init(size: PixelSize, source: ColorTags, keepsHDR: Bool) {
        var color = keepsHDR && source.isHDR ? source : .bt709
        if !source.isHDR, [5, 6].contains(source.matrix) { color.matrix = 6 }
        color.isFullRange = false
        (self.size, self.color, format) = (size, color, color.isHDR ? .yuv420TenBit : .yuv420)
    }

    /// A frame of another shape than the canvas gets black bars, and is never stretched.
    func draw(_ frame: Frame, with renderer: PictureRenderer) throws -> Frame {
        let fitted = renderer.shownSize(of: frame).filling(size)
        // Making sides even changes the shape a little, which is no reason for a bar.
        let isSameShape =
            size.width - fitted.width <= max(3, size.width / 100)
            && size.height - fitted.height <= max(3, size.height / 100)
        let inner = isSameShape ? size : ExportPlanner.evenSize(fitted, shorterSide: nil)
        let picture = try renderer.picture(of: frame, size: inner, format: format, tags: color)
        return isSameShape ? picture : try picture.letterboxed(in: size)
    }
}
