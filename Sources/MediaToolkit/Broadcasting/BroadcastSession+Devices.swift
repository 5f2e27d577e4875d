import FFmpegCore
import MediaPrimitives
import SystemSupport

extension BroadcastSession {
    private static let watchingInterval = Duration.seconds(2)

    /// The cameras, microphones and screens of this machine.
    /// - Throws: `unsupportedCodec` if libavdevice is not installed.
    public static func availableDevices() async throws(MediaError) -> [DeviceDescriptor] {
        try await runBlocking { _ in try DeviceDescriptor.all() }
    }

    /// The same. From then on, ``events`` tells of devices that come and go, within 2 s.
    public func watchDevices() async throws(MediaError) -> [DeviceDescriptor] {
        let first = try await Self.availableDevices()
        // PulseAudio, V4L2 and X11 have no common way to announce a device.
        let watcher = Task { [hub] in
            var known = first
            while (try? await Task.sleep(for: Self.watchingInterval)) != nil,
                let now = try? await Self.availableDevices()
            {
                for device in now where !known.contains(device) { hub.post(.deviceAdded(device)) }
                for device in known where !now.contains(device) { hub.post(.deviceRemoved(device)) }
                known = now
            }
        }
        deviceWatcher.withLock { Swift.exchange(&$0, with: watcher) }?.cancel()
        return first
    }

    /// The devices and sources that are attached.
    public var attachedDevices: [DeviceDescriptor] { desk.layout.attachments.map(\.descriptor) }

    /// Makes a source to push pictures to. It shows once it is attached.
    public func makeImageSource(named name: String) -> CustomImageSource { CustomImageSource(named: name) }

    /// Makes a source to push sound to. It is heard once it is attached.
    public func makeAudioSource(named name: String) -> CustomAudioSource { CustomAudioSource(named: name) }

    /// Opens a device, and puts it in a slot. A slot shows the picture that was attached last, and sums its sounds.
    /// - Parameters:
    ///   - device: A device of the machine, or a source of your own. One that is attached already moves.
    ///   - name: By default, the first free slot that prefers this kind. A slot that is missing is added, filling the canvas.
    /// - Throws: `notFound` for a device that cannot be opened.
    public func attach(_ device: some BroadcastDevice, toSlot name: String? = nil) async throws(MediaError) {
        try await edit { [desk] layout in
            var attachment = try desk.attachment(for: device, among: layout.devices)
            layout.attachments.removeAll { $0.descriptor.id == device.descriptor.id }
            let chosen = name ?? layout.freeSlot(for: device.descriptor.kind) ?? device.descriptor.id
            if !layout.settings.contains(where: { $0.name == chosen }) {
                layout.settings.append(MixerSlot(name: chosen))
            }
            attachment.slotName = chosen
            layout.attachments.append(attachment)
        }
    }

    /// Takes a device out of its slot, and closes it.
    /// - Throws: `usage` if it is not attached.
    public func detach(_ device: some BroadcastDevice) async throws(MediaError) {
        try await edit { $0.attachments.remove(at: try $0.place(of: device)) }
    }

    /// Puts one device in another's place. The old one's last picture stays until the new one has given its first.
    /// - Throws: `usage` if the old one is not attached, or `notFound`. Nothing has changed then.
    public func exchange(_ old: some BroadcastDevice, with new: some BroadcastDevice) async throws(MediaError) {
        try await edit { [desk] layout in
            let place = try layout.place(of: old)
            var attachment = try desk.attachment(for: new, among: layout.devices)
            attachment.slotName = layout.attachments[place].slotName
            layout.attachments[place] = attachment
        }
    }

    /// An attached device's newest picture, upright, shrunk to fit a box if one is given. Nil if it has given none.
    public func preview(of device: some BroadcastDevice, maximumSize: PixelSize? = nil) async throws(MediaError)
        -> RasterImage?
    {
        guard
            let picture = desk.layout.devices.first(where: { $0.descriptor.id == device.descriptor.id })?.input
                .newestPicture
        else { return nil }
        return try await runBlocking { _ in
            let renderer = PictureRenderer(traits: picture.traits, limits: MediaLimits(), name: device.descriptor.name)
            return try renderer.image(
                of: picture.frame, size: renderer.shownSize(of: picture.frame).fitting(maximumSize))
        }
    }
}

extension MixerDesk.Layout {
    fileprivate func place(of device: some BroadcastDevice) throws(MediaError) -> Int {
        guard let place = attachments.firstIndex(where: { $0.descriptor.id == device.descriptor.id }) else {
            throw MediaError(.usage, "'\(device.descriptor.id.printable)' is not attached. Attach it first.")
        }
        return place
    }

    fileprivate func freeSlot(for kind: DeviceDescriptor.Kind) -> String? {
        let taken = attachments.filter { $0.descriptor.kind.givesPictures == kind.givesPictures }.map(\.slotName)
        return settings.first { $0.name != nil && $0.preferredInputs.contains(kind) && !taken.contains($0.name) }?.name
    }
}
