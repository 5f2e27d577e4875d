import MediaPipeline
import MediaPrimitives
import SystemSupport

// The slots and the background. Every change works before the start and while live.
extension BroadcastSession {
    /// The slots as they are now.
    public var slots: [MixerSlot] { desk.layout.settings }

    /// Replaces the slots. Each is matched to an old one by its name, and moves there over its `transition`.
    ///
    /// A source that stays the same plays on. Slots that come or go fade over their `transition`.
    /// - Throws: What checking a slot or its source does. Nothing has changed then.
    public func setSlots(_ slots: [MixerSlot]) async throws(MediaError) { try await edit { $0.settings = slots } }

    /// Adds a slot, in the same way.
    public func addSlot(_ slot: MixerSlot) async throws(MediaError) { try await edit { $0.settings.append(slot) } }

    /// Removes a slot, and detaches its devices.
    /// - Throws: `usage` if no slot has that name.
    public func removeSlot(named name: String) async throws(MediaError) {
        try await edit { layout in
            layout.settings.remove(at: try layout.place(ofSlot: name))
            layout.attachments.removeAll { $0.slotName == name }
        }
    }

    /// Moves a slot to new settings: its position, size, opacity, fill colour and gain glide over `duration`.
    /// - Throws: `usage` if no slot has that name.
    public func transition(slotNamed name: String, to slot: MixerSlot, duration: MediaTime) async throws(MediaError) {
        try await edit { layout in
            var target = slot
            target.name = name
            target.transition = duration
            layout.settings[try layout.place(ofSlot: name)] = target
        }
    }

    /// Prepares a still, or a clip of up to 30 s, that goes out in a loop in place of the picture. The sound goes on.
    ///
    /// It shows while ``showsBackground`` is set, and while a live source has given no picture for a second. Nil removes it.
    public func setBackground(_ asset: MediaAsset?) async throws(MediaError) {
        let bitRate = max(configuration.minimumBitRate, configuration.initialBitRate / 2)
        try await WorkLimiter.heavy.run { [desk] interrupt in
            let file = try asset?.openAnew(interrupt)
            let loop = try file.map { file in
                try JobScope.run(interrupt) {
                    try BackgroundLoop(of: file, format: desk.format, bitRate: bitRate, in: $0)
                }
            }
            desk.update { layout in
                layout.background = loop
                layout.backgroundFile = file?.source.identity
            }
        }
    }

    /// Whether the background shows, whatever the sources do. The default is false.
    public var showsBackground: Bool {
        get { desk.layout.showsBackground }
        set { desk.update { $0.showsBackground = newValue } }
    }

    func edit(_ change: @escaping @Sendable (inout MixerDesk.Layout) throws -> Void) async throws(MediaError) {
        try await runBlocking { [desk] in try desk.edit($0, change) }
    }
}

extension MixerDesk.Layout {
    fileprivate func place(ofSlot name: String) throws(MediaError) -> Int {
        guard let place = settings.firstIndex(where: { $0.name == name }) else {
            throw MediaError(.usage, "There is no slot named '\(name.prefix(60).printable)'. Add it first.")
        }
        return place
    }
}
