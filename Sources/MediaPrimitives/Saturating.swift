extension FixedWidthInteger {
    /// The sum, stopping at the type's bounds. For numbers that come from a file.
    package func saturatingAdding(_ other: Self) -> Self {
        let (sum, overflowed) = addingReportingOverflow(other)
        return overflowed ? (other > 0 ? .max : .min) : sum
    }

    /// The difference, stopping at the type's bounds.
    package func saturatingSubtracting(_ other: Self) -> Self {
        let (difference, overflowed) = subtractingReportingOverflow(other)
        return overflowed ? (other > 0 ? .min : .max) : difference
    }

    /// The product, stopping at the type's bounds.
    package func saturatingMultiplied(by other: Self) -> Self {
        let (product, overflowed) = multipliedReportingOverflow(by: other)
        return overflowed ? ((self < 0) == (other < 0) ? .max : .min) : product
    }
}
