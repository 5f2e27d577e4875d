import Glibc
import MediaPipeline
import MediaPrimitives

/// Watches a running broadcast: sets the encoder by how the link does, and tells of each second.
final class BroadcastSteering {
    private static let readingInterval = MediaTime(value: 1, timescale: 2)
    private static let statisticsInterval = MediaTime(value: 1, timescale: 1)
    private static let silenceDecibels = -100.0
    /// At this share of the highest rate, the kernel's buffer fills in about three seconds.
    private static let leastShare = 0.05

    private let configuration: BroadcastConfiguration
    private let uplink: Uplink
    private let hub: EventHub
    private var rule: BitRateRule
    private var lastReading = MediaTime.zero
    private var lastStatisticsTime = MediaTime.zero
    private var bytesAtLastStatistics: Int64 = 0
    private var peak: Float = 0
    private var energy = 0.0
    private var sampleCount = 0
    private var hasToldOfShedding = false

    init(_ configuration: BroadcastConfiguration, uplink: Uplink, hub: EventHub) {
        self.configuration = configuration
        self.uplink = uplink
        self.hub = hub
        rule = BitRateRule(
            initial: configuration.initialBitRate, range: configuration.minimumBitRate...configuration.maximumBitRate,
            soundBitRate: configuration.audioBitRate)
    }

    static func sheddingWarning(_ count: Int) -> String {
        "The machine or a source was too slow for real time, so \(count) frames were left out. Lower the size or the frame rate."
    }

    func hear(_ sound: Sound) {
        peak = max(peak, sound.peak)
        for channel in sound.channels {
            energy += Double(channel.reduce(0) { $0 + $1 * $1 })
            sampleCount += channel.count
        }
    }

    /// `lateCount` is the frames that a source was too slow for.
    func steer(_ video: LiveVideo, at time: MediaTime, lateCount: Int) {
        if uplink.takeKeyframeRequest() { video.wantsKeyframe = true }
        if time - lastReading >= Self.readingInterval {
            lastReading = time
            if let reading = uplink.takeReading() { rule.update(with: reading, at: time.seconds) }
            if video.bitRate != rule.bitRate { video.bitRate = rule.bitRate }
            let leastRate = min(Double(rule.bitRate), Double(configuration.maximumBitRate) * Self.leastShare)
            uplink.pad(framesTo: Int(leastRate / 8 * configuration.frameDuration.seconds))
        }
        if time - lastStatisticsTime >= Self.statisticsInterval {
            postStatistics(at: time, missedCount: video.shedCount + lateCount)
        }
    }

    private func postStatistics(at time: MediaTime, missedCount: Int) {
        func decibels(_ level: Double) -> Double { min(0, max(Self.silenceDecibels, 20 * log10(level))) }

        let totals = uplink.totals
        let rate = Double(8 * (totals.bytes - bytesAtLastStatistics)) / (time - lastStatisticsTime).seconds
        let statistics = BroadcastStatistics(
            time: time, measuredBitRate: Int64(rate), targetBitRate: rule.bitRate, queueDelay: totals.queueDelay,
            droppedFrames: totals.droppedFrames + missedCount, peakLevel: decibels(Double(peak)),
            averageLevel: decibels((energy / Double(max(1, sampleCount))).squareRoot()))
        hub.post(.statistics(statistics))
        lastStatisticsTime = Self.statisticsInterval * Int(time.count(of: Self.statisticsInterval))
        bytesAtLastStatistics = totals.bytes
        peak = 0
        energy = 0
        sampleCount = 0
        guard missedCount > 0, !hasToldOfShedding else { return }
        hasToldOfShedding = true
        hub.post(.error(MediaError(.limitExceeded, Self.sheddingWarning(missedCount)), isFatal: false))
    }
}
