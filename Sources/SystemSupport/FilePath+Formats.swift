import MediaPrimitives

extension FilePath {
    /// Extensions that promise a format. Any other, such as `tmp` or `part`, promises nothing.
    private static let formatExtensions: Set = [
        "3g2", "3gp", "asf", "avi", "dv", "f4v", "flv", "h264", "h265", "hevc", "ivf", "m2ts", "m3u", "m3u8", "m4s",
        "m4v", "mkv", "mov", "mp4", "mpd", "mpeg", "mpg", "mts", "mxf", "ogv", "ts", "vob", "webm", "wmv", "y4m",
        "aac", "ac3", "aif", "aiff", "amr", "caf", "flac", "m4a", "mka", "mp2", "mp3", "oga", "ogg", "opus", "wav",
        "wma",
        "apng", "avif", "bmp", "gif", "heic", "heif", "ico", "jp2", "jpeg", "jpg", "jxl", "png", "psd", "svg", "tif",
        "tiff", "webp",
        "bif", "csv", "htm", "html", "json", "jsonl", "pdf", "srt", "txt", "vtt", "xml", "zip",
    ]

    /// Refuses the name of an output whose extension promises another format than it will have.
    package func checkName(holds format: String, extensions: [String]) throws(MediaError) {
        guard Self.formatExtensions.contains(fileExtension), !extensions.contains(fileExtension) else { return }
        throw MediaError(.usage, "The output is \(format), so \(self) would be misnamed. End it in .\(extensions[0]).")
    }

    package func checkNameHoldsMP4() throws(MediaError) { try checkName(holds: "an MP4", extensions: ["mp4", "m4v"]) }

    /// Refuses to make a folder that is named like a file, unless a final slash says that it is meant.
    package func checkNameHoldsFolder() throws(MediaError) {
        guard Self.formatExtensions.contains(fileExtension), bytes.last != UInt8(ascii: "/"), status == nil
        else { return }
        throw MediaError(
            .usage, "The output is a folder, but \(self) is named like a file. Choose another name, or end it with /.")
    }
}
