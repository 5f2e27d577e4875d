internal import CFFmpeg
import MediaPrimitives
import SystemSupport

/// The one video track of a file whose structure we read ourselves, with the place of each packet.
package struct ListedTrack: Sendable {
    package struct Entry: Sendable {
        let bytes: Range<Int64>
        let milliseconds: Int64

        package init(bytes: Range<Int64>, milliseconds: Int64) {
            self.bytes = bytes
            self.milliseconds = milliseconds
        }
    }

    /// What FFmpeg gives the one frame of a still.
    private static let stillMilliseconds: Int64 = 40
    private static let largestPacket = Int64(Int32.max - AV_INPUT_BUFFER_PADDING_SIZE - 1)

    package let format: ContainerFormat
    package let codec: CodecParameters
    let entries: [Entry]

    package init(format: ContainerFormat, codec: CodecParameters, entries: [Entry]) {
        self.format = format
        self.codec = codec
        self.entries = entries
    }

    package init(still format: ContainerFormat, codec: CodecParameters, bytes: Range<Int64>) {
        self.init(format: format, codec: codec, entries: [Entry(bytes: bytes, milliseconds: Self.stillMilliseconds)])
    }

    func describe(in stream: UnsafeMutablePointer<AVStream>) throws {
        try checkAllocation(avcodec_parameters_copy(stream.pointee.codecpar, codec.pointer))
        let duration = entries.reduce(0) { $0 + $1.milliseconds }
        stream.pointee.time_base = AVRational(num: 1, den: 1000)
        stream.pointee.start_time = 0
        stream.pointee.duration = duration
        stream.pointee.nb_frames = Int64(entries.count)
        stream.pointee.avg_frame_rate =
            MediaTime(value: 1000 * Int64(entries.count), timescale: max(1, duration)).rational
    }

    /// Gives the packets in turn.
    struct Reader {
        private var rest: ArraySlice<Entry>
        private var tick: Int64 = 0

        init(_ track: ListedTrack) { rest = track.entries[...] }

        /// Nil at the end, or where the file breaks off.
        mutating func next(from source: any ByteSource, interrupt: Interrupt) throws -> Packet? {
            guard let entry = rest.popFirst() else { return nil }
            let length = entry.bytes.upperBound - entry.bytes.lowerBound
            guard length <= largestPacket else {
                throw MediaError(.limitExceeded, "A picture of \(source.name) takes over 2 GB. Save it smaller.")
            }
            let packet = try Packet()
            try checkAllocation(av_new_packet(packet.pointer, Int32(length)))
            var unfilled = UnsafeMutableRawBufferPointer(mutating: packet.bytes)
            while !unfilled.isEmpty {
                let offset = entry.bytes.upperBound - Int64(unfilled.count)
                let count = try source.read(into: unfilled, at: offset, interrupt: interrupt)
                if count == 0 { return nil }
                unfilled = UnsafeMutableRawBufferPointer(rebasing: unfilled[count...])
            }
            packet.pointer.pointee.pos = entry.bytes.lowerBound
            packet.pts = tick
            packet.dts = tick
            packet.duration = entry.milliseconds
            packet.isKey = tick == 0
            tick += entry.milliseconds
            return packet
        }
    }
}
