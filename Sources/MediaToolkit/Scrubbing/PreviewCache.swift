import FFmpegCore
import MediaReading

/// Small pictures of recent frames, each with the ticks at which it is known to be on screen.
struct PreviewCache {
    struct Entry {
        var ticks: ClosedRange<Int64>
        let image: RasterImage

        func distance(to tick: Int64) -> Int64 { max(0, ticks.lowerBound - tick, tick - ticks.upperBound) }
    }

    let byteLimit: Int
    private(set) var bytes = 0
    /// In order of time.
    private var entries: [Entry] = []

    init(byteLimit: Int) { self.byteLimit = byteLimit }

    func nearest(to tick: Int64) -> Entry? {
        let next = entries.partitionPoint { $0.ticks.lowerBound > tick }
        return entries[max(0, next - 1)..<min(entries.count, next + 1)].min {
            $0.distance(to: tick) < $1.distance(to: tick)
        }
    }

    /// Notes that the frame which starts at `ticks` lasts through them. `render` is called only for a new frame.
    /// The picture nearest to `finger` is always kept, even if it alone is over the limit.
    mutating func add(_ ticks: ClosedRange<Int64>, finger: Int64, render: () throws -> RasterImage) rethrows {
        let place = entries.partitionPoint { $0.ticks.lowerBound >= ticks.lowerBound }
        if place < entries.count, entries[place].ticks.lowerBound == ticks.lowerBound {
            entries[place].ticks = ticks.lowerBound...max(ticks.upperBound, entries[place].ticks.upperBound)
            return
        }
        entries.insert(Entry(ticks: ticks, image: try render()), at: place)
        bytes += entries[place].image.rgba.count
        while bytes > byteLimit, entries.count > 1 {
            let dropsFirst = entries[0].distance(to: finger) > entries[entries.count - 1].distance(to: finger)
            bytes -= entries.remove(at: dropsFirst ? 0 : entries.count - 1).image.rgba.count
        }
    }
}
