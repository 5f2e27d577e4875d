extension Int {
    /// `1 tile`, `2 tiles`.
    func counting(_ noun: String) -> String { "\(self) \(noun)\(self == 1 ? "" : "s")" }
}
