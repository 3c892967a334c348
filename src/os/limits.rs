//! What the process has been given: memory, processors and its environment.

use std::ffi::{CStr, c_char};
use std::fs::File;
use std::io::Read;
use std::path::Path;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

/// Physical memory, or the tightest cgroup limit if that is less.
pub fn memory_limit() -> usize {
    // SAFETY: `sysconf` only reads.
    let physical =
        unsafe { libc::sysconf(libc::_SC_PHYS_PAGES) * libc::sysconf(libc::_SC_PAGESIZE) };
    let mut membership = Vec::with_capacity(1024);
    // Through `take`, it does not ask for a size that the kernel does not know.
    let _ = File::open("/proc/self/cgroup")
        .and_then(|file| file.take(u64::MAX).read_to_end(&mut membership));
    cgroup_limit(&String::from_utf8_lossy(&membership), Path::new("/sys/fs/cgroup"))
        .map_or(physical as usize, |limit| limit.min(physical as usize))
}

/// The number in one of a cgroup's files, which one read gives whole.
fn read_number(path: &Path) -> Option<usize> {
    let mut bytes = [0; 32];
    let length = File::open(path).ok()?.read(&mut bytes).ok()?;
    str::from_utf8(&bytes[..length]).ok()?.trim_ascii().parse().ok()
}

/// The least limit on the memory group in `membership` and on its ancestors. Inside a container the
/// path may not exist, and the mount's root is the group itself.
fn cgroup_limit(membership: &str, mount: &Path) -> Option<usize> {
    let group_of = |controller: &str| {
        membership.lines().find_map(|line| {
            let (controllers, group) = line.split_once(':')?.1.split_once(':')?;
            controllers.split(',').any(|name| name == controller).then_some(group)
        })
    };
    // A controller that is in version 1 is not in version 2.
    let (hierarchy, file, group) = match group_of("memory") {
        Some(group) => ("memory", "memory.limit_in_bytes", group),
        None => ("", "memory.max", group_of("")?),
    };
    let groups = Path::new(group.trim_start_matches('/')).ancestors();
    groups.filter_map(|group| read_number(&mount.join(hierarchy).join(group).join(file))).min()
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
    assert_eq!(cgroup_limit("0::/a/b\n", &mount), Some(1000));
    assert_eq!(cgroup_limit("2:cpu:/a\n4:memory:/docker/unmounted\n0::/\n", &mount), Some(2000));
    assert_eq!(cgroup_limit("0::/c\n", &mount), None);
    std::fs::remove_dir_all(mount).unwrap();
}
