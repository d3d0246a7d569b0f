//! Refusing work that cannot fit in memory, since a failed allocation would end the process.

use std::fs::read_to_string;
use std::path::Path;

use crate::{Error, Result};

/// Smaller amounts are not worth asking the system about.
const SURELY_FITS: usize = 16 << 20;

/// A node of a flat tree.
pub const NODE_BYTES: usize = size_of::<crate::Node>();
/// A node of a forest, which while it grows holds its cells and room for twice as many.
pub const CELL_BYTES: usize = 3 * (size_of::<crate::tree::Cell>() + size_of::<f64>());

/// Fails unless the system would grant `count` items of `bytes` each. `what` is their plural name.
///
/// `try_reserve` cannot tell: an allocator may reserve more than the machine has, and the process
/// is then killed when it is used. A trial mapping meets the machine's size and the limits on the
/// address space, but not a control group's limit, which applies only as pages are touched.
pub fn require_room(count: usize, bytes: usize, what: std::fmt::Arguments<'_>) -> Result<()> {
    let total = count.saturating_mul(bytes);
    if total <= SURELY_FITS {
        return Ok(());
    }
    let needed = format!("{what} would take {:.1} GB of memory", total as f64 / 1e9);
    let groups = read_to_string("/proc/self/cgroup").unwrap_or_default();
    match cgroup_room(&groups, Path::new("/sys/fs/cgroup")) {
        Some(room) if room < total as u64 => Err(Error::Memory(format!(
            "{needed}, and the limit of this container or job leaves {:.1} GB",
            room as f64 / 1e9
        ))),
        _ => memmap2::MmapMut::map_anon(total).map(drop).map_err(|_| Error::Memory(needed)),
    }
}

/// The bytes left under the tightest limit of a process's control groups and their ancestors, which
/// is how Linux confines containers and batch jobs. `groups` is the text of `/proc/self/cgroup`.
fn cgroup_room(groups: &str, mount: &Path) -> Option<u64> {
    let room = |line: &str| {
        let (controllers, group) = line.split_once(':')?.1.split_once(":/")?;
        // The file cache is not counted as used, since the kernel gives it up on demand.
        let (folder, limit, used) = match controllers {
            "" => ("", "memory.max", ["anon", "shmem"]),
            "memory" => ("memory", "memory.limit_in_bytes", ["total_rss", "total_shmem"]),
            _ => return None,
        };
        let room_in = |group: &Path| {
            let read = |file| read_to_string(mount.join(folder).join(group).join(file));
            let limit: u64 = read(limit).ok()?.trim().parse().ok()?;
            let statistics = read("memory.stat").unwrap_or_default();
            let used = statistics.lines().filter_map(|line| {
                line.split_once(' ').filter(|(name, _)| used.contains(name))?.1.parse::<u64>().ok()
            });
            Some(limit.saturating_sub(used.sum()))
        };
        Path::new(group).ancestors().filter_map(room_in).min()
    };
    groups.lines().filter_map(room).min()
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::cgroup_room;

    #[test]
    fn the_tightest_limit_of_any_ancestor_counts_less_what_is_used() {
        let mount = std::env::temp_dir().join(format!("gpmark-cgroup-{}", std::process::id()));
        for (file, text) in [
            ("job/memory.max", "1000\n"),
            ("job/memory.stat", "anon 300\nfile 600\nshmem 50\nanon_thp 200\n"),
            ("job/step/memory.max", "max\n"),
            ("job/step/task/memory.max", "900\n"),
            ("memory/memory.limit_in_bytes", "500\n"),
            ("memory/memory.stat", "rss 1\ntotal_cache 300\ntotal_rss 100\n"),
        ] {
            fs::create_dir_all(mount.join(file).parent().unwrap()).unwrap();
            fs::write(mount.join(file), text).unwrap();
        }
        // Inside a container of version 1, the group's own folder is the root of the mount.
        let groups =
            ["0::/job/step/task\n", "5:cpu:/job\n4:memory:/docker/a\n0::/\n", "0::/\n", ""];
        let rooms = groups.map(|groups| cgroup_room(groups, &mount));
        fs::remove_dir_all(mount).unwrap();
        assert_eq!(rooms, [Some(650), Some(400), None, None]);
    }
}
