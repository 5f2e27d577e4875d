import Glibc

/// The cores that this process may use: its affinity mask, capped by its container's CPU quota.
package let usableCoreCount = ResourceLimits().coreCount(online: sysconf(Int32(_SC_NPROCESSORS_ONLN)))

/// The bytes of memory that this process and its children can count on.
package func usableMemory() -> Int64 { ResourceLimits().memory }

/// What the machine, a container or a cluster job grants this process.
package struct ResourceLimits {
    private static let mebibyte: Int64 = 1 << 20

    private let file: (String) -> String
    private let variable: (String) -> String?

    package init(file: @escaping (String) -> String, variable: @escaping (String) -> String?) {
        self.file = file
        self.variable = variable
    }

    init() { self.init(file: Self.kernelText, variable: environmentVariable) }

    package func coreCount(online: Int) -> Int {
        let mask = field("Cpus_allowed:", of: "/proc/self/status")
        let allowed = mask?.compactMap(\.hexDigitValue).reduce(0) { $0 + $1.nonzeroBitCount }
        let quotas =
            groupFolders(controller: nil).map { file($0 + "cpu.max") }
            + groupFolders(controller: "cpu").map {
                file($0 + "cpu.cfs_quota_us") + " " + file($0 + "cpu.cfs_period_us")
            }
        let granted = quotas.compactMap { quota -> Int? in
            let numbers = quota.split(whereSeparator: \.isWhitespace).compactMap { Int32($0).map(Int.init) }
            guard numbers.count == 2, numbers.allSatisfy({ $0 > 0 }) else { return nil }
            return (numbers[0] + numbers[1] - 1) / numbers[1]
        }
        return max(1, granted.reduce(min(allowed ?? online, online), min))
    }

    /// What the machine has available, capped by every limit.
    package var memory: Int64 {
        let free = field("MemAvailable:", of: "/proc/meminfo").flatMap { Int64($0.filter(\.isNumber)) }
        let limitFiles =
            groupFolders(controller: nil).map { $0 + "memory.max" }
            + groupFolders(controller: "memory").map { $0 + "memory.limit_in_bytes" }
        let limits = limitFiles.map { Int64(file($0).filter(\.isNumber)) } + [slurmGrant]
        return limits.compactMap(\.self).reduce(free?.saturatingMultiplied(by: 1024) ?? 4 << 30, min)
    }

    /// Not every cluster enforces its grant in a way that a process can see.
    private var slurmGrant: Int64? {
        func number(_ name: String) -> Int64? { variable(name).flatMap { Int64($0) }.flatMap { $0 > 0 ? $0 : nil } }
        let cores = number("SLURM_CPUS_PER_TASK") ?? number("SLURM_CPUS_ON_NODE") ?? 1
        let mebibytes = number("SLURM_MEM_PER_NODE") ?? number("SLURM_MEM_PER_CPU")?.saturatingMultiplied(by: cores)
        return mebibytes?.saturatingMultiplied(by: Self.mebibyte)
    }

    /// The process's control group and all above it, as a limit can sit on any. Version 2 has no controller's name.
    private func groupFolders(controller: String?) -> [String] {
        let rows = file("/proc/self/cgroup").split(separator: "\n").map {
            $0.split(separator: ":", maxSplits: 2, omittingEmptySubsequences: false)
        }
        let own = rows.first { row in
            row.count == 3 && (controller.map { row[1].split(separator: ",").contains($0[...]) } ?? row[1].isEmpty)
        }
        let names = own?[2].split(separator: "/") ?? []
        let root = "/sys/fs/cgroup/" + (controller.map { $0 + "/" } ?? "")
        return (0...names.count).map { root + names.prefix($0).map { $0 + "/" }.joined() }
    }

    private func field(_ label: String, of path: String) -> Substring? {
        file(path).split(separator: "\n").first { $0.hasPrefix(label) }?.dropFirst(label.count)
    }

    /// The kernel's files claim to be empty, so they are read without asking for a length.
    private static func kernelText(_ path: String) -> String {
        guard let file = try? FileDescriptor(opening: FilePath(path), flags: O_RDONLY) else { return "" }
        return String(decoding: file.bytes(at: 0, count: 8192), as: UTF8.self)
    }
}
