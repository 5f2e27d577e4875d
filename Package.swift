// swift-tools-version: 6.3
import PackageDescription

// Embedded as bytes: a resource bundle would need Foundation, and a folder beside the binary.
let pageSources = [
    "page.html", "overview.css", "viewer.css", "model.js", "placeholder.js", "timeline.js", "overview.js", "player.js",
    "cube.js", "rewind.js", "gestures.js", "viewer.js", "start.js",
]

let package = Package(
    name: "mediatool",
    products: [
        .library(name: "MediaToolkit", targets: ["MediaToolkit"]),
        .executable(name: "mediatool", targets: ["mediatool"]),
    ],
    targets: [
        .systemLibrary(
            name: "CFFmpeg", pkgConfig: "libavformat",
            providers: [
                .apt(["libavformat-dev", "libavcodec-dev", "libswscale-dev", "libswresample-dev", "libavfilter-dev"])
            ]),
        .systemLibrary(name: "CCurl", pkgConfig: "libcurl", providers: [.apt(["libcurl4-openssl-dev"])]),
        .systemLibrary(name: "CSQLite", pkgConfig: "sqlite3", providers: [.apt(["libsqlite3-dev"])]),
        .systemLibrary(name: "CLoudness", pkgConfig: "libebur128", providers: [.apt(["libebur128-dev"])]),
        .systemLibrary(name: "CPango", pkgConfig: "pangocairo", providers: [.apt(["libpango1.0-dev"])]),
        .systemLibrary(name: "CLittleCMS", pkgConfig: "lcms2", providers: [.apt(["liblcms2-dev"])]),
        .systemLibrary(name: "CWebP", pkgConfig: "libwebp", providers: [.apt(["libwebp-dev"])]),
        .systemLibrary(name: "CDeflate", pkgConfig: "libdeflate", providers: [.apt(["libdeflate-dev"])]),
        .target(name: "CJPEG", linkerSettings: [.linkedLibrary("jpeg")]),
        .target(name: "CPixels"),
        .target(name: "MediaPrimitives", dependencies: ["CPixels"]),
        .target(name: "SystemSupport", dependencies: ["MediaPrimitives"]),
        .target(
            name: "FFmpegCore",
            dependencies: [
                "CDeflate", "CFFmpeg", "CJPEG", "CLittleCMS", "CPixels", "CWebP", "MediaPrimitives", "SystemSupport",
            ]),
        .target(name: "MediaBytes", dependencies: ["CCurl", "CSQLite", "FFmpegCore"]),
        .target(name: "MediaReading", dependencies: ["FFmpegCore"]),
        .target(name: "MediaPipeline", dependencies: ["CLoudness", "CPango", "MediaReading"]),
        .target(
            name: "MediaToolkit",
            dependencies: ["MediaBytes", "MediaPipeline"],
            resources: pageSources.map { .embedInCode("Preview/Page/\($0)") }
        ),
        .target(name: "MediaToolCLI", dependencies: ["FFmpegCore", "MediaToolkit", "SystemSupport"]),
        .executableTarget(name: "mediatool", dependencies: ["MediaToolCLI"]),
        .executableTarget(name: "blur-benchmark", dependencies: ["MediaPrimitives"], path: "Benchmarks/Blur"),
        .executableTarget(name: "push-benchmark", dependencies: ["MediaToolkit"], path: "Benchmarks/Pushing"),
        .executableTarget(name: "read-benchmark", dependencies: ["MediaToolkit"], path: "Benchmarks/Reading"),
        .executableTarget(name: "scrub-benchmark", dependencies: ["MediaToolkit"], path: "Benchmarks/Scrubbing"),

        .target(name: "TestSupport", dependencies: ["MediaPrimitives"], path: "Tests/TestSupport"),
        .testTarget(name: "MediaPrimitivesTests", dependencies: ["MediaPrimitives", "TestSupport"]),
        .testTarget(name: "MediaToolkitTests", dependencies: ["MediaToolkit", "TestSupport"]),
        .testTarget(name: "MediaToolCLITests", dependencies: ["mediatool", "TestSupport"]),
    ],
    swiftLanguageModes: [.v6]
)
