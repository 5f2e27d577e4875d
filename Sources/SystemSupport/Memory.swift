/// The bytes of memory that this process and its children can count on: what the machine has available, capped by
/// the limit of their container or cluster job.
package func usableMemory() -> Int64 {
    let line = kernelText("/proc/meminfo").split(separator: "\n").first { $0.hasPrefix("MemAvailable:") }
    let available = line.flatMap { Int64($0.filter(\.isNumber)) }?.saturatingMultiplied(by: 1024) ?? 4 << 30

    var limitFiles = ["/sys/fs/cgroup/memory/memory.limit_in_bytes"]
    let group = kernelText("/proc/self/cgroup").split(separator: "\n").first { $0.hasPrefix("0::") }?.dropFirst(3) ?? ""
    // A limit can sit on any group above the process's own.
    let names = group.split(separator: "/")
    limitFiles += (0...names.count).map { "/sys/fs/cgroup/\(names.prefix($0).joined(separator: "/"))/memory.max" }
    return limitFiles.compactMap { Int64(kernelText($0).filter(\.isNumber)) }.reduce(available, min)
}
