//! Detects the host's operating system, user, CPUs and memory limits.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use fs_err as fs;
use nix::unistd::{Group, User, geteuid, getgroups};

/// The variables in `os-release`. The map is empty if the host has no such file.
pub fn os_release() -> BTreeMap<String, String> {
    let text = ["/etc/os-release", "/usr/lib/os-release"]
        .iter()
        .find_map(|path| fs::read_to_string(path).ok());
    let text = text.unwrap_or_default();
    let pairs = text.lines().filter_map(|line| line.split_once('='));
    pairs
        .map(|(key, value)| (key.to_owned(), value.trim().trim_matches(['"', '\'']).to_owned()))
        .collect()
}

pub fn host_name() -> String {
    nix::unistd::gethostname().unwrap_or_default().to_string_lossy().into_owned()
}

/// The root of sysfs: `STACKUP_SYSFS` if it is set, and otherwise `/sys`.
pub fn sysfs() -> PathBuf {
    std::env::var_os("STACKUP_SYSFS")
        .filter(|path| !path.is_empty())
        .map_or_else(|| "/sys".into(), PathBuf::from)
}

/// Whether `uid` is this user or root.
pub fn is_self_or_root(uid: u32) -> bool {
    uid == 0 || uid == geteuid().as_raw()
}

pub fn is_root() -> bool {
    geteuid().is_root()
}

pub fn user_name() -> String {
    name_of_user(geteuid().as_raw())
}

/// The user's name, or the number if it has none.
pub fn name_of_user(uid: u32) -> String {
    User::from_uid(uid.into()).ok().flatten().map_or_else(|| uid.to_string(), |user| user.name)
}

pub fn is_in_group(names: &[&str]) -> bool {
    let mut groups = getgroups()
        .unwrap_or_default()
        .into_iter()
        .filter_map(|gid| Group::from_gid(gid).ok().flatten());
    groups.any(|group| names.contains(&group.name.as_str()))
}

/// The names of the shared libraries in the loader's cache, or `None` if `ldconfig` cannot be run.
pub fn shared_libraries() -> Option<Vec<String>> {
    let ldconfig = crate::files::which("ldconfig", "/usr/sbin:/sbin:/usr/bin")?;
    let listed = crate::process::stdout_of(std::process::Command::new(ldconfig).arg("-p")).ok()?;
    Some(
        listed
            .lines()
            .filter(|line| line.contains("=>"))
            .filter_map(|line| line.split_whitespace().next())
            .map(str::to_owned)
            .collect(),
    )
}

fn slurm_number(variable: &str) -> Option<u64> {
    std::env::var(variable).ok()?.parse().ok().filter(|&value| value > 0)
}

/// The number of CPUs that this process may use, given its affinity, its cgroup and its Slurm job.
pub fn cpus() -> usize {
    let allowed = std::thread::available_parallelism().map_or(1, usize::from);
    slurm_number("SLURM_CPUS_ON_NODE").map_or(allowed, |granted| allowed.min(granted as usize))
}

/// The memory that this process may use, in bytes: the lowest of the physical memory, the cgroup
/// limit and the Slurm job's allocation.
pub fn memory() -> u64 {
    let info = fs::read_to_string("/proc/meminfo").unwrap_or_default();
    let total = info.lines().find_map(|line| {
        line.strip_prefix("MemTotal:")?.split_whitespace().next()?.parse::<u64>().ok()
    });
    let per_cpu =
        || slurm_number("SLURM_MEM_PER_CPU")?.checked_mul(slurm_number("SLURM_CPUS_ON_NODE")?);
    let granted = slurm_number("SLURM_MEM_PER_NODE")
        .or_else(per_cpu)
        .map(|megabytes| megabytes.saturating_mul(1 << 20));
    let groups = fs::read_to_string("/proc/self/cgroup").unwrap_or_default();
    let limits = [
        total.map(|kilobytes| kilobytes << 10),
        granted,
        cgroup_memory(&sysfs().join("fs/cgroup"), &groups),
    ];
    limits.into_iter().flatten().min().unwrap_or(u64::MAX)
}

/// The lowest memory limit of this process's cgroup and its ancestors, for cgroups v1 and v2.
fn cgroup_memory(mount: &Path, membership: &str) -> Option<u64> {
    let limits = membership.lines().filter_map(|line| {
        let (controllers, group) = line.split_once(':')?.1.split_once(':')?;
        let (root, file) = match controllers {
            "" => (mount.to_owned(), "memory.max"),
            _ if controllers.split(',').any(|name| name == "memory") => {
                (mount.join("memory"), "memory.limit_in_bytes")
            }
            _ => return None,
        };
        let limit = |dir: &Path| {
            fs::read_to_string(root.join(dir).join(file)).ok()?.trim().parse::<u64>().ok()
        };
        Path::new(group.trim_start_matches('/')).ancestors().filter_map(limit).min()
    });
    limits.min()
}

/// The host's glibc version, or `None` if the host uses another C library.
pub fn glibc() -> Option<String> {
    let output =
        std::process::Command::new("/usr/bin/getconf").arg("GNU_LIBC_VERSION").output().ok()?;
    tracing::debug!(status = %output.status, "ran /usr/bin/getconf GNU_LIBC_VERSION");
    Some(String::from_utf8_lossy(&output.stdout).split_whitespace().nth(1)?.to_owned())
}

pub fn cpu_model() -> Option<String> {
    let text = fs::read_to_string("/proc/cpuinfo").ok()?;
    text.lines().find_map(|line| {
        Some(line.strip_prefix("model name")?.split_once(':')?.1.trim().to_owned())
    })
}

pub fn group_name(id: u32) -> Option<String> {
    Some(Group::from_gid(id.into()).ok()??.name)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_lowest_limit_of_a_cgroup_and_its_ancestors_applies() {
        let mount = tempfile::tempdir().unwrap();
        let files = [
            ("job/memory.max", "3000\n"),
            ("job/step/memory.max", "max\n"),
            ("memory/slurm/memory.limit_in_bytes", "2000\n"),
            ("memory/slurm/task/memory.limit_in_bytes", "9223372036854771712\n"),
        ];
        for (path, limit) in files {
            crate::files::write_durably(&mount.path().join(path), limit.as_bytes()).unwrap();
        }
        assert_eq!(cgroup_memory(mount.path(), "0::/job/step\n"), Some(3000));
        assert_eq!(cgroup_memory(mount.path(), "5:cpu:/job\n4:memory:/slurm/task\n"), Some(2000));
        assert_eq!(cgroup_memory(mount.path(), "0::/elsewhere\n"), None);
    }
}
