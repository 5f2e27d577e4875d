// swift-tools-version: 6.1
import PackageDescription

let package = Package(
    name: "mediatool",
    targets: [
        .target(name: "MediaPrimitives"),
        .target(name: "TestSupport", dependencies: ["MediaPrimitives"], path: "Tests/TestSupport"),
        .testTarget(name: "MediaPrimitivesTests", dependencies: ["MediaPrimitives", "TestSupport"]),
    ],
    swiftLanguageModes: [.v6]
)
