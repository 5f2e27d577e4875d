import FFmpegCore
import SystemSupport
import TestSupport
import Testing

struct SHA256Tests {
    @Test(arguments: [0, 55, 64, 100_001]) func agreesWithSha256sum(count: Int) throws {
        let (scratch, bytes) = (try Scratch(), RemoteFixture.noise(count))
        try scratch.write(bytes, to: "file")
        var hash = SHA256()
        for start in stride(from: 0, to: count, by: 37) { hash.update(Array(bytes[start...].prefix(37))) }
        #expect(try hash.hexDigest == scratch.bash("sha256sum file").text.prefix(64))
    }
}
