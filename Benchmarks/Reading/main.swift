// Reads every frame of a video as RGB, and saves the last as a PPM so that the work can be checked.
//
//     swift run -c release read-benchmark VIDEO OUTPUT
import FoundationEssentials
import MediaToolkit

let paths = CommandLine.arguments.dropFirst().map { URL(filePath: $0) }
guard paths.count == 2 else { throw MediaError(.usage, "Give a video and an output.") }

var last: VideoFrame?
for try await frame in AssetReader(asset: MediaAsset(url: paths[0])).frames(pixelFormat: .rgb) { last = frame }
if let last {
    let header = "P6 \(last.size.width) \(last.size.height) 255\n"
    try Data(Array(header.utf8) + last.bytes).write(to: paths[1])
}
