import Glibc
import MediaPrimitives

/// A shared library that is loaded at its first use, because it would slow every start.
package struct LateLibrary: @unchecked Sendable {
    private let handle: UnsafeMutableRawPointer
    private let missing: MediaError

    /// - Throws: `unsupportedCodec`, naming the package, if the library is not installed.
    package init(_ file: String, package: String, neededFor purpose: String) throws(MediaError) {
        let opened = dlopen(file, RTLD_LAZY)
        let cause = opened == nil ? dlerror().map { String(cString: $0) } : nil
        missing = MediaError(
            .unsupportedCodec,
            "\(file), which \(purpose) needs, cannot be loaded: \(cause ?? "it lacks a function"). Install \(package).")
        guard let opened else { throw missing }
        handle = opened
    }

    /// `Function` must be the C function's own type.
    package func function<Function>(_ name: String) throws(MediaError) -> Function {
        guard let address = dlsym(handle, name) else { throw missing }
        return unsafeBitCast(address, to: Function.self)
    }
}
