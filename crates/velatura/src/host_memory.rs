//! How much more of the host's memory this process can take.

use sysinfo::System;

/// The least of what the system has free, and of what the process's control groups and resource limits leave.
pub fn free_host_bytes() -> u64 {
    let mut system = System::new();
    system.refresh_memory();
    if system.total_memory() == 0 {
        return u64::MAX;
    }
    let free = system.available_memory() + system.free_swap();
    #[cfg(target_os = "linux")]
    let free = linux::left_by_limits(system.free_swap()).fold(free, u64::min);
    free
}

#[cfg(target_os = "linux")]
mod linux {
    use rlimit::Resource;
    use std::fs::read_to_string;
    use std::path::Path;

    /// Going past a limit ends the process, so this much of each is left for what nobody counts.
    const MARGIN: u64 = 32 << 20;
    /// The allocator sets aside 64 MiB of addresses for each thread that is yet to start, where it finds that many.
    const ADDRESS_MARGIN: u64 = 192 << 20;

    /// What each limit that is set leaves.
    pub fn left_by_limits(free_swap: u64) -> impl Iterator<Item = u64> {
        let status = read_to_string("/proc/self/status").unwrap_or_default();
        let left_by = |resource: Resource, used: &str| {
            Some(resource.get_soft().ok()?.saturating_sub(1024 * number_after(used, &status)?))
        };
        let addresses = left_by(Resource::AS, "VmSize:").map(|left| left - ADDRESS_MARGIN.min(left / 4));
        let groups = read_to_string("/proc/self/cgroup").unwrap_or_default();
        let group = left_by_groups(Path::new("/sys/fs/cgroup"), &groups, free_swap);
        [addresses, left_by(Resource::DATA, "VmData:"), group]
            .into_iter()
            .flatten()
            .map(|left| left.saturating_sub(MARGIN))
    }

    /// The number in the line that starts with the word `name`.
    fn number_after(name: &str, text: &str) -> Option<u64> {
        let line = text.lines().find(|line| line.split_whitespace().next() == Some(name))?;
        line.split_whitespace().nth(1)?.parse().ok()
    }

    /// The least that the process's own control group, or any above it, leaves. `groups` is `/proc/self/cgroup`.
    fn left_by_groups(root: &Path, groups: &str, free_swap: u64) -> Option<u64> {
        let mut left = Vec::new();
        for line in groups.lines() {
            let (root, group, limit_file, used_name) = match line.split_once(':')?.1.split_once(":/")? {
                ("", group) => (root.to_owned(), group, "memory.max", "anon"),
                ("memory", group) => (root.join("memory"), group, "memory.limit_in_bytes", "total_rss"),
                _ => continue,
            };
            for folder in Path::new(group).ancestors().map(|group| root.join(group)) {
                let read = |name| read_to_string(folder.join(name)).unwrap_or_default();
                // Without a limit, the file holds a word.
                let Ok(limit) = read(limit_file).trim().parse::<u64>() else { continue };
                // A group's total counts the file cache too, although that gives way.
                let used = number_after(used_name, &read("memory.stat")).unwrap_or(0);
                let swap = read("memory.swap.max").trim().parse().unwrap_or(u64::MAX).min(free_swap);
                left.push(limit.saturating_sub(used).saturating_add(swap));
            }
        }
        left.into_iter().min()
    }

    #[cfg(test)]
    mod tests {
        use super::*;

        #[test]
        fn the_tightest_group_on_the_way_to_the_root_counts() {
            let root = tempfile::tempdir().unwrap();
            for (name, text) in [
                ("user/memory.max", "1000\n"),
                ("user/memory.stat", "anon_thp 7\nanon 300\nfile 600\n"),
                ("user/memory.swap.max", "0\n"),
                ("user/job/memory.max", "max\n"),
                ("memory/old/memory.limit_in_bytes", "500\n"),
                ("memory/old/memory.stat", "rss 1\ntotal_rss 100\n"),
            ] {
                let path = root.path().join(name);
                std::fs::create_dir_all(path.parent().unwrap()).unwrap();
                std::fs::write(path, text).unwrap();
            }
            assert_eq!(left_by_groups(root.path(), "0::/user/job\n", 50), Some(700));
            assert_eq!(left_by_groups(root.path(), "5:cpu:/user\n4:memory:/old\n0::/\n", 50), Some(450));
            assert_eq!(left_by_groups(root.path(), "0::/other\n", 50), None);
        }
    }
}
