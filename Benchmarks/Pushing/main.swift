// Pushes grey 720p frames to an ingest, with a frame of noise each second, and prints the Unix time of each of those.
// Noise makes a large packet, which a receiver can tell from the rest.
//
//     swift run -c release push-benchmark URL
import FoundationEssentials
import MediaToolkit

guard let url = CommandLine.arguments.dropFirst().first.flatMap({ URL(string: $0) }) else {
    throw MediaError(.usage, "Give the address of an ingest.")
}
let configuration = BroadcastConfiguration.standardLandscape
let byteCount = configuration.size.area * 3 / 2
let grey = try VideoFrame(size: configuration.size, pixelFormat: .nv12, bytes: Array(repeating: 128, count: byteCount))
var noise = grey
noise.bytes = (0..<byteCount).map { _ in .random(in: 16...235) }

let session = try BroadcastSession(configuration: configuration)
let camera = session.makeImageSource(named: "camera")
try await session.attach(camera)
try await session.start(url: url, streamKey: "bench")
for _ in 0..<15 {
    for _ in 0..<30 {
        try camera.push(grey)
        try await Task.sleep(for: .milliseconds(33))
    }
    print(Date().timeIntervalSince1970)
    try camera.push(noise)
    try await Task.sleep(for: .milliseconds(100))
}
try await Task.sleep(for: .seconds(1))
await session.stop()
