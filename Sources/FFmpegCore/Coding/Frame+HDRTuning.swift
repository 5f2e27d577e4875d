internal import CFFmpeg

extension Frame {
    /// The mastering display and light levels of the frame, or else of its stream, as options of x265.
    package func hdrTuning(in stream: StreamInfo) -> [String] {
        func record<Record: BitwiseCopyable>(_ own: AVFrameSideDataType, _ outer: AVPacketSideDataType) -> Record? {
            let bytes =
                sideData(own).map(Array.init) ?? stream.portableSideData.first { $0.type == outer.rawValue }?.bytes
                ?? []
            return bytes.count >= MemoryLayout<Record>.size
                ? bytes.withUnsafeBytes { $0.loadUnaligned(as: Record.self) } : nil
        }
        var tuning: [String] = []
        if let display: AVMasteringDisplayMetadata = record(
            AV_FRAME_DATA_MASTERING_DISPLAY_METADATA, AV_PKT_DATA_MASTERING_DISPLAY_METADATA)
        {
            func pair(_ ratios: (AVRational, AVRational), per unit: Int64 = 50000) -> String {
                "("
                    + [ratios.0, ratios.1].map { "\(Int64($0.num) * unit / Int64(max(1, $0.den)))" }.joined(
                        separator: ",") + ")"
            }
            if display.has_primaries != 0, display.has_luminance != 0 {
                let (red, green, blue) = display.display_primaries
                let light = pair((display.max_luminance, display.min_luminance), per: 10000)
                tuning.append(
                    "master-display=G\(pair(green))B\(pair(blue))R\(pair(red))WP\(pair(display.white_point))L\(light)")
            }
        }
        if let levels: AVContentLightMetadata = record(
            AV_FRAME_DATA_CONTENT_LIGHT_LEVEL, AV_PKT_DATA_CONTENT_LIGHT_LEVEL)
        {
            tuning.append("max-cll=\(levels.MaxCLL),\(levels.MaxFALL)")
        }
        return tuning
    }
}
