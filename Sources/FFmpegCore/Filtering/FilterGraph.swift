internal import CFFmpeg
import MediaPrimitives
import SystemSupport

/// A chain of libavfilter's filters with one output. One thread at a time may use it.
package final class FilterGraph {
    /// libavfilter takes about 55 ms to load, so only jobs that need it do.
    private struct Library: Sendable {
        typealias Graph = UnsafeMutablePointer<AVFilterGraph>
        typealias Filter = UnsafeMutablePointer<AVFilterContext>
        typealias Ends = UnsafeMutablePointer<UnsafeMutablePointer<AVFilterInOut>?>

        static let shared = Result { () throws(MediaError) in try Library() }

        let allocate: @convention(c) () -> Graph?
        let free: @convention(c) (UnsafeMutablePointer<Graph?>) -> Void
        let parse: @convention(c) (Graph, UnsafePointer<CChar>, Ends, Ends) -> Int32
        let configure: @convention(c) (Graph, UnsafeMutableRawPointer?) -> Int32
        let send: @convention(c) (Filter, UnsafePointer<AVFrame>?) -> Int32
        let receive: @convention(c) (Filter, UnsafeMutablePointer<AVFrame>) -> Int32

        init() throws(MediaError) {
            let version = LIBAVFILTER_VERSION_MAJOR
            let library = try LateLibrary(
                "libavfilter.so.\(version)", package: "libavfilter\(version)",
                neededFor: "changing speed, limiting or a GIF")
            allocate = try library.function("avfilter_graph_alloc")
            free = try library.function("avfilter_graph_free")
            parse = try library.function("avfilter_graph_parse2")
            configure = try library.function("avfilter_graph_config")
            send = try library.function("av_buffersrc_write_frame")
            receive = try library.function("av_buffersink_get_frame")
        }
    }

    private let library: Library
    private var graph: Library.Graph?
    private var inputs: [Library.Filter] = []
    private var output: Library.Filter?

    /// `description` is ours alone: no text of a user's may be part of it.
    init(_ description: String) throws {
        FFmpegLog.install()
        library = try Library.shared.get()
        let graph = try allocated(library.allocate())
        self.graph = graph
        graph.pointee.nb_threads = 1
        var openInputs: UnsafeMutablePointer<AVFilterInOut>?
        var openOutputs: UnsafeMutablePointer<AVFilterInOut>?
        try Self.check(library.parse(graph, description, &openInputs, &openOutputs))
        let filters = UnsafeBufferPointer(start: graph.pointee.filters, count: Int(graph.pointee.nb_filters))
            .compactMap(\.self)
        inputs = filters.filter { $0.pointee.nb_inputs == 0 }
        output = filters.first { $0.pointee.nb_outputs == 0 }
        try Self.check(library.configure(graph, nil))
    }

    package convenience init(sound format: SoundFormat, filters: String) throws {
        var layout = AVChannelLayout()
        av_channel_layout_default(&layout, Int32(format.channelCount))
        let speakers =
            layout.order == AV_CHANNEL_ORDER_NATIVE
            ? "channel_layout=\(layout.text)" : "channels=\(format.channelCount)"
        try self.init(
            "abuffer=sample_rate=\(format.sampleRate):sample_fmt=fltp:\(speakers),\(filters),aformat=fltp,abuffersink")
    }

    /// The description of an input of pictures.
    static func source(of size: PixelSize, format: PixelFormat, timeBase: MediaTime) -> String {
        "buffer=video_size=\(size):pix_fmt=\(format.rawValue):time_base=\(timeBase.exactText)"
    }

    deinit { library.free(&graph) }

    /// Takes a frame, or nil after the last.
    package func send(_ frame: Frame?, input: Int = 0) throws {
        try Self.check(library.send(inputs[input], frame?.pointer))
    }

    /// Nil when nothing more is ready.
    package func receive() throws -> Frame? {
        let frame = try Frame()
        let status = library.receive(try allocated(output), frame.pointer)
        if status == MT_AGAIN || status == MT_EOF { return nil }
        try Self.check(status)
        return frame
    }

    package func receiveSound() throws -> Sound? { try receive()?.sound }

    private static func check(_ status: Int32) throws {
        guard status < 0 else { return }
        throw MediaError(
            status: status, .unsupportedCodec, "One of FFmpeg's filters failed", advice: "Use \(.log) to see why.")
    }
}
