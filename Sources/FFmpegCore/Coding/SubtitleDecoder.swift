internal import CFFmpeg
import MediaPrimitives

/// Turns the packets of a text subtitle track into plain text. One thread at a time may use it.
package final class SubtitleDecoder {
    private let context: UnsafeMutablePointer<AVCodecContext>

    /// Whether a stream holds text that can be decoded, and not pictures of it.
    package static func canDecode(_ codec: CodecParameters) -> Bool {
        let properties = avcodec_descriptor_get(codec.pointer.pointee.codec_id)?.pointee.props ?? 0
        return codec.hasDecoder && properties & AV_CODEC_PROP_TEXT_SUB != 0
    }

    package init(stream: StreamInfo, name: String) throws {
        FFmpegLog.install()
        let codec = avcodec_find_decoder(stream.codec.pointer.pointee.codec_id)
        context = try allocated(avcodec_alloc_context3(codec))
        try checkAllocation(avcodec_parameters_to_context(context, stream.codec.pointer))
        context.pointee.pkt_timebase = stream.timeBase.rational
        // One byte that is not UTF-8 would otherwise cost the whole cue.
        context.pointee.sub_charenc_mode = FF_SUB_CHARENC_MODE_IGNORE
        guard avcodec_open2(context, codec, nil) >= 0 else {
            throw MediaError(noDecoderFor: stream.codec.name, in: name)
        }
    }

    deinit {
        var owned: UnsafeMutablePointer<AVCodecContext>? = context
        avcodec_free_context(&owned)
    }

    /// The words of a packet, which may be none; nil if it is damaged.
    package func text(of packet: Packet) -> String? {
        var subtitle = AVSubtitle()
        var isDecoded: Int32 = 0
        guard avcodec_decode_subtitle2(context, &subtitle, &isDecoded, packet.pointer) >= 0 else { return nil }
        defer { avsubtitle_free(&subtitle) }
        let parts = UnsafeBufferPointer(start: subtitle.rects, count: Int(subtitle.num_rects))
        let events = parts.compactMap { $0?.pointee.ass }.map { String(cString: $0) }
        return events.map(Self.words(inEvent:)).joined(separator: "\n")
    }

    /// Every text decoder gives an event of the ASS format: eight fields, and then text with `{\styles}` in it.
    private static func words(inEvent event: String) -> String {
        let escapes: [Character: Character] = ["N": "\n", "n": "\n", "h": "\u{A0}", "{": "{", "}": "}", "\\": "\\"]
        var rest = event.split(separator: ",", maxSplits: 8, omittingEmptySubsequences: false).last ?? ""
        var words = ""
        var isDrawing = false
        while let character = rest.popFirst() {
            if character == "{", rest.first == "\\", let end = rest.prefix(1000).firstIndex(of: "}") {
                let drawingScales = rest[..<end].split(separator: "\\").filter { $0.first == "p" }
                isDrawing = drawingScales.compactMap { Int($0.dropFirst()) }.last.map { $0 > 0 } ?? isDrawing
                rest = rest[end...].dropFirst()
            } else if character == "\\", let escaped = rest.first.flatMap({ escapes[$0] }) {
                words.append(escaped)
                rest.removeFirst()
            } else if !isDrawing {
                words.append(character)
            }
        }
        return words
    }
}
