//! What the process has been given: memory, processors and its environment.

use std::ffi::{CStr, c_char};
use std::fs::read_to_string;
use std::path::Path;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

/// Physical memory, or the tightest cgroup limit if that is less.
pub fn memory_limit() -> usize {
    // SAFETY: `sysconf` only reads.
    let physical =
        unsafe { libc::sysconf(libc::_SC_PHYS_PAGES) * libc::sysconf(libc::_SC_PAGESIZE) };
    let membership = read_to_string("/proc/self/cgroup").unwrap_or_default();
    cgroup_limits(&membership, Path::new("/sys/fs/cgroup"))
        .into_iter()
        .fold(physical as usize, usize::min)
}

/// The limits on the groups in `membership` and on their ancestors. Inside a container the path
/// may not exist, and the mount's root is the group itself.
fn cgroup_limits(membership: &str, mount: &Path) -> Vec<usize> {
    let mut limits = Vec::new();
    for line in membership.lines() {
        let [_, controllers, group] = line.splitn(3, ':').collect::<Vec<_>>()[..] else { continue };
        let (hierarchy, file) = match controllers {
            "" => ("", "memory.max"),
            _ if controllers.split(',').any(|name| name == "memory") => {
                ("memory", "memory.limit_in_bytes")
            }
            _ => continue,
        };
        for group in Path::new(group.trim_start_matches('/')).ancestors() {
            let text = read_to_string(mount.join(hierarchy).join(group).join(file));
            limits.extend(text.ok().and_then(|text| text.trim().parse::<usize>().ok()));
        }
    }
    limits
}

/// The processors that affinity and cgroup quotas allow.
pub fn cpu_count() -> usize {
    // No lock, which a forked child could find taken.
    static COUNT: AtomicUsize = AtomicUsize::new(0);
    if COUNT.load(Relaxed) == 0 {
        COUNT.store(std::thread::available_parallelism().map_or(1, usize::from), Relaxed);
    }
    COUNT.load(Relaxed)
}

/// The bytes of addresses that `ulimit -v` allows the whole process.
pub fn address_limit() -> usize {
    soft_limit(libc::RLIMIT_AS as _)
}

pub(super) fn soft_limit(resource: u32) -> usize {
    let mut limit = libc::rlimit { rlim_cur: libc::RLIM_INFINITY, rlim_max: 0 };
    // SAFETY: it only writes `limit`.
    unsafe { libc::getrlimit(resource as _, &mut limit) };
    limit.rlim_cur as usize
}

/// An environment variable; empty if it is unset or the program is set-uid.
pub fn secure_env(name: &CStr) -> String {
    unsafe extern "C" {
        fn secure_getenv(name: *const c_char) -> *const c_char;
    }
    // SAFETY: the result is NULL or a C string, and is copied at once.
    unsafe {
        secure_getenv(name.as_ptr())
            .as_ref()
            .map(|value| CStr::from_ptr(value).to_string_lossy().into())
    }
    .unwrap_or_default()
}

#[test]
fn cgroup_limits_cover_both_versions_and_ancestors() {
    let mount = std::env::temp_dir().join(format!("tenure-cgroup-{}", std::process::id()));
    for (file, text) in [
        ("a/b/memory.max", "max\n"),
        ("a/memory.max", "1000\n"),
        ("memory/memory.limit_in_bytes", "2000\n"),
    ] {
        std::fs::create_dir_all(mount.join(file).parent().unwrap()).unwrap();
        std::fs::write(mount.join(file), text).unwrap();
    }
    assert_eq!(cgroup_limits("0::/a/b\n", &mount), [1000]);
    assert_eq!(cgroup_limits("2:cpu:/a\n4:memory:/docker/unmounted\n", &mount), [2000]);
    std::fs::remove_dir_all(mount).unwrap();
}
