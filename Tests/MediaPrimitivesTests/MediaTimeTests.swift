import MediaPrimitives
import TestSupport
import Testing

struct MediaTimeTests {
    @Test(arguments: ["1.5", "1.5S", "1500ms", "0.025m", "0:01.5", "00:00:01.500", "45/30", " 1.5 s ", "1.50000"])
    func readsEverySpelling(text: String) {
        #expect(MediaTime(text) == MediaTime(value: 3, timescale: 2))
    }

    @Test(arguments: ["", ".", "-1", "soon", "1e3", "1/0", "1:60", "1:2:3:4", "1.5:00", "s", "nan", "1..2", "١", ":5"])
    func refusesWhatIsNoTime(text: String) {
        #expect(TimePosition(text) == nil)
    }

    @Test func positionsFollowTheDuration() {
        let duration = MediaTime(value: 1001, timescale: 30)
        #expect(TimePosition("END")?.time(in: duration) == duration)
        #expect(TimePosition("12.5%")?.time(in: duration) == MediaTime(value: 1001, timescale: 240))
    }

    @Test func printsClocks() {
        #expect(MediaTime(seconds: 3723.0456).clockText == "01:02:03.046")
        #expect(MediaTime(seconds: 3723.9).shortClockText == "1:02:03")
        #expect(MediaTime(seconds: 65).shortClockText == "01:05")
    }

    @Test func smallArithmeticIsExact() {
        var dice = SeededGenerator(seed: 1)
        for _ in 0..<500 {
            let (top, bottom) = (Int64.random(in: -1 << 30...1 << 30, using: &dice), Int64(dice.next() % 90000 + 1))
            let first = MediaTime(value: top, timescale: bottom)
            let second = MediaTime(value: Int64(dice.next() % 100_000), timescale: 1001)
            #expect(first + second - second == first)
            #expect(first.count(of: MediaTime(value: 1, timescale: bottom)) == top)
        }
    }

    @Test func arithmeticAtTheLimitsStaysClose() {
        let edges: [Int64] = [.min, .min + 1, -1, 0, 1, 3, 1 << 32, .max - 1, .max]
        let times = edges.flatMap { top in edges.map { MediaTime(value: top, timescale: $0) } }
        let limit = Double(Int64.max)
        for first in times {
            for second in times {
                let expected = min(max(first.seconds + second.seconds, -limit), limit)
                let slack = 1e-9 * max(1, abs(first.seconds), abs(second.seconds))
                #expect(abs((first + second).seconds - expected) <= slack)
                #expect(first.count(of: second, rounding: .down) <= first.count(of: second, rounding: .up))
            }
        }
    }
}
