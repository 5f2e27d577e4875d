import FFmpegCore
public import FoundationEssentials
import MediaReading
import SystemSupport

extension RasterImage {
    /// The image as the bytes of a file. `quality`, from 1 to 100, applies to JPEG and WebP.
    public func encoded(as format: ImageFormat, quality: Int = ImageFormat.defaultQuality) throws(MediaError) -> Data {
        do { return Data(try StillEncoder.encode(self, as: format, quality: quality)) } catch {
            throw MediaError(error)
        }
    }

    /// Writes the image, whole or not at all, making any missing folders.
    /// By default the URL's extension gives the format.
    public func write(to url: URL, as format: ImageFormat? = nil, quality: Int = ImageFormat.defaultQuality)
        throws(MediaError)
    {
        try write(to: url, as: format, quality: quality, sparing: nil)
    }

    func write(to url: URL, as format: ImageFormat?, quality: Int, sparing input: FileStatus.Identity?)
        throws(MediaError)
    {
        let path = try FilePath(local: url)
        let format = if let format { format } else { try ImageFormat(of: path) }
        try OutputFile.write(Array(try encoded(as: format, quality: quality)), to: path, sparing: input)
    }
}

extension RasterImage {
    /// A frame as an image, such as to save.
    /// - Throws: `usage` if the frame's number of bytes has been changed.
    public init(_ frame: VideoFrame) throws(MediaError) {
        do { self = try frame.rasterImage() } catch { throw MediaError(error) }
    }
}

extension ImageFormat {
    /// The format that a file's name asks for.
    package init(of path: FilePath) throws(MediaError) {
        guard let format = ImageFormat(fileExtension: path.fileExtension) else {
            throw MediaError(.usage, "The name \(path) does not tell an image format. End it in .jpg, .png or .webp.")
        }
        self = format
    }
}
