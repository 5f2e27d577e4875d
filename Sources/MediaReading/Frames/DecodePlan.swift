import SystemSupport

/// Splits the wanted ticks into units of work, one for each keyframe that is needed. A pure function.
package struct DecodePlan: Equatable, Sendable {
    package struct Unit: Equatable, Sendable {
        /// Distinct ticks, in order.
        package let targets: ArraySlice<Int64>
        /// The ticks from the keyframe through the last target, as a measure of work.
        package let cost: Int64
        /// Threads inside the unit's decoder.
        package fileprivate(set) var threads = 1
    }

    package private(set) var units: [Unit] = []

    /// - Parameters:
    ///   - targets: Distinct ticks, in order.
    ///   - keyframes: Ticks of keyframes, in order. Wrong ones cost time, never exactness.
    ///   - frameTicks: The usual length of a frame.
    ///   - threads: The threads for the whole job.
    package init(targets: [Int64], keyframes: [Int64], frameTicks: Int64, threads: Int) {
        var rest = targets[...]
        while let first = rest.first {
            let next = keyframes.partitionPoint { $0 > first }
            let end = next < keyframes.count ? rest.partitionPoint { $0 >= keyframes[next] } : rest.endIndex
            let start = next > 0 ? keyframes[next - 1] : first
            units.append(
                Unit(
                    targets: rest[..<end], cost: rest[end - 1].saturatingSubtracting(start).saturatingAdding(frameTicks)
                ))
            rest = rest[end...]
        }
        // A decoder for each GOP beats threads within a decoder, so a unit gets those only for more than its share.
        let total = units.reduce(0) { $0 + Double($1.cost) }
        for place in units.indices where units[place].cost > frameTicks {
            let share = Int((Double(units[place].cost) / total * Double(threads) + 0.7).rounded(.down))
            // Frame threads spend part of their time waiting on each other, so one more than the cores is quickest.
            units[place].threads = share > 1 ? min(share, threads) + 1 : 1
        }
    }

    /// The units in order, but for the last few, which go from long to short so that every core is busy to the end.
    func orderEndingOnShortUnits(threads: Int) -> [Int] {
        var order = Array(units.indices)
        order[max(0, order.count - 8 * threads)...].sort { units[$0].cost > units[$1].cost }
        return order
    }
}
