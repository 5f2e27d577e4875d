extension Duration {
    /// Kept within a few thousand years, so that any clock can add it.
    package init(clampingSeconds seconds: Double) { self = .seconds(min(max(seconds, 0), 1e11)) }

    package var inSeconds: Double { Double(components.seconds) + Double(components.attoseconds) / 1e18 }
}
