import Glibc

/// The cores that this process may use: its affinity mask, capped by its container's CPU quota.
package let usableCoreCount: Int = {
    let mask = kernelText("/proc/self/status").split(separator: "\n").first { $0.hasPrefix("Cpus_allowed:") }
    let allowed = mask?.dropFirst("Cpus_allowed:".count).compactMap(\.hexDigitValue).reduce(0) {
        $0 + $1.nonzeroBitCount
    }
    let online = sysconf(Int32(_SC_NPROCESSORS_ONLN))
    var cores = min(allowed ?? online, online)

    let group = kernelText("/proc/self/cgroup").split(separator: "\n").first { $0.hasPrefix("0::") }?.dropFirst(3) ?? ""
    let quotas = [
        kernelText("/sys/fs/cgroup\(group)/cpu.max"), kernelText("/sys/fs/cgroup/cpu.max"),
        kernelText("/sys/fs/cgroup/cpu/cpu.cfs_quota_us") + kernelText("/sys/fs/cgroup/cpu/cpu.cfs_period_us"),
    ]
    for quota in quotas {
        let numbers = quota.split(whereSeparator: \.isWhitespace).compactMap { Int32($0).map(Int.init) }
        if numbers.count == 2, numbers[0] > 0, numbers[1] > 0 {
            cores = min(cores, (numbers[0] + numbers[1] - 1) / numbers[1])
        }
    }
    return max(1, cores)
}()

/// The kernel's files claim to be empty, so they are read without asking for a length.
func kernelText(_ path: String) -> String {
    guard let file = try? FileDescriptor(opening: FilePath(path), flags: O_RDONLY) else { return "" }
    return String(unsafeUninitializedCapacity: 8192) { buffer in
        (try? file.read(into: UnsafeMutableRawBufferPointer(buffer), at: 0)) ?? 0
    }
}
