/// Puts the results of units that run side by side into one order, and bounds how many wait to be taken.
///
///     unit 0: [taken][taken][ready]           finished
///     unit 1: [ready][reserved] ...           <- waits until unit 0 has been taken
struct DeliveryOrder<Delivery> {
    /// A place in the order, held while its delivery is being made.
    struct Ticket: Hashable {
        let unit: Int
        let number: Int
    }

    enum Next {
        case delivery(Delivery)
        case finished
    }

    private let capacity: Int
    private var reservedCounts: [Int]
    private var finishedUnits: Set<Int> = []
    private var ready: [Ticket: Delivery] = [:]
    private var awaited = Ticket(unit: 0, number: 0)
    private var heldCount = 0

    init(unitCount: Int, capacity: Int) {
        self.capacity = capacity
        reservedCounts = Array(repeating: 0, count: unitCount)
    }

    var haveAllFinished: Bool { finishedUnits.count == reservedCounts.count }

    /// Nil while too many are held. The one that the taker is waiting for always has room.
    mutating func reserve(in unit: Int) -> Ticket? {
        let ticket = Ticket(unit: unit, number: reservedCounts[unit])
        passFinishedUnits()
        guard heldCount < capacity || ticket == awaited else { return nil }
        reservedCounts[unit] += 1
        heldCount += 1
        return ticket
    }

    mutating func fill(_ ticket: Ticket, with delivery: Delivery) { ready[ticket] = delivery }

    /// Says that the unit reserves no more.
    mutating func finish(_ unit: Int) { finishedUnits.insert(unit) }

    /// Nil while the next in order is not ready.
    mutating func take() -> Next? {
        passFinishedUnits()
        if awaited.unit == reservedCounts.count { return .finished }
        guard let delivery = ready.removeValue(forKey: awaited) else { return nil }
        awaited = Ticket(unit: awaited.unit, number: awaited.number + 1)
        heldCount -= 1
        return .delivery(delivery)
    }

    private mutating func passFinishedUnits() {
        while finishedUnits.contains(awaited.unit), awaited.number == reservedCounts[awaited.unit] {
            awaited = Ticket(unit: awaited.unit + 1, number: 0)
        }
    }
}
