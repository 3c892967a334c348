//! The commands that take a PID, each against a host that its test started.

use crate::{GENERATIONAL, assert_has, error_of, host, stdout_of, tenure};
use std::fs;
use std::io::{BufRead, BufReader, Read};
use std::os::unix::net::UnixListener;
use std::process::{Child, Command, Stdio};
use tempfile::{TempPath, tempdir};

const OPEN: &str = "-XX:+UsePerfData -XX:+StartAttachListener";

/// Runs until it is dropped, and must then end normally: a signal would have killed it.
struct Host(Child);

impl Host {
    fn start(options: &str) -> Self {
        let mut command = host("serve", options);
        command.arg("\u{1b}[2J").stdin(Stdio::piped()).stdout(Stdio::piped());
        let mut child = command.spawn().unwrap();
        let mut line = String::new();
        BufReader::new(child.stdout.take().unwrap()).read_line(&mut line).unwrap();
        assert_eq!(line, "ready\n");
        Self(child)
    }

    fn tenure(&self, subcommand: &str) -> Command {
        tenure(subcommand, self.0.id().to_string())
    }
}

impl Drop for Host {
    fn drop(&mut self) {
        assert!(self.0.wait().unwrap().success() || std::thread::panicking());
    }
}

fn cells(line: &str) -> Vec<&str> {
    line.split("  ").map(str::trim).filter(|cell| !cell.is_empty()).collect()
}

/// In the table's last row.
fn cell<'a>(table: &'a str, heading: &str) -> &'a str {
    let headings = cells(table.lines().next().unwrap());
    cells(table.lines().last().unwrap())[headings.iter().position(|it| *it == heading).unwrap()]
}

#[test]
fn ps_shows_the_command_as_text_and_whether_it_listens() {
    for (options, attach) in [(OPEN, "yes"), ("-XX:+UsePerfData", "no")] {
        let host = Host::start(options);
        let table = stdout_of(&mut host.tenure("ps"));
        assert_eq!(cell(&table, "PID"), host.0.id().to_string());
        assert_eq!(cell(&table, "ATTACH"), attach);
        assert_has(cell(&table, "COMMAND"), r"host serve \u{1b}[2J");
    }
}

#[test]
fn stat_counts_collections_and_bytes() {
    let host = Host::start(OPEN);
    let stat = || stdout_of(host.tenure("stat").args(["--interval", "0.01", "--count", "3"]));
    // The host publishes its counters every so often.
    let table = (0..1000).map(|_| stat()).find(|table| cell(table, "FULL") != "0").unwrap();
    assert_eq!(table.lines().count(), 4);
    let row = ["YOUNG", "FULL", "CYCLE", "OLD", "LAST CAUSE"].map(|name| cell(&table, name));
    assert_eq!(row, ["3", "1", "0", "125 KiB", "System.gc()"]);
}

#[test]
fn stat_follows_a_host_until_it_ends() {
    let host = Host::start(OPEN);
    let mut stat = host.tenure("stat").args(["-i", "0.01"]).stdout(Stdio::piped()).spawn().unwrap();
    let mut rows = BufReader::new(stat.stdout.take().unwrap()).lines();
    assert_eq!(rows.by_ref().take(5).count(), 5);
    drop(host);
    rows.for_each(drop);
    assert!(stat.wait().unwrap().success());
}

#[test]
fn histo_counts_live_objects_unless_asked_for_all() {
    for collector in GENERATIONAL.into_iter().chain(["MarkSweep"]) {
        let host = Host::start(&format!("{OPEN} -XX:+Use{collector}GC"));
        // A stale word on the host's stack may keep a dead one.
        for (arguments, expected) in [(&["--all"][..], 1500..=1500), (&[], 1000..=1005)] {
            let table = stdout_of(host.tenure("histo").args(arguments));
            let row = cells(table.lines().find(|line| line.ends_with("order")).unwrap());
            let [objects, bytes] = [row[1], row[2]].map(|cell| cell.parse::<usize>().unwrap());
            assert!(expected.contains(&objects) && bytes == 128 * objects, "{collector}: {table}");
        }
    }
}

#[test]
fn dump_writes_where_the_user_is_and_replaces_nothing() {
    let (host, folder) = (Host::start(OPEN), tempdir().unwrap());
    let name = "it's a -dump.hprof";
    stdout_of(host.tenure("dump").arg(name).current_dir(&folder));
    let dump = fs::read(folder.path().join(name)).unwrap();
    assert!(dump.starts_with(b"JAVA PROFILE 1.0.2\0") && dump.len() > 100_000);
    assert_has(&error_of(host.tenure("dump").arg(name).current_dir(&folder)), "exists");
    assert_eq!(fs::read(folder.path().join(name)).unwrap(), dump);

    stdout_of(host.tenure("dump").current_dir(&folder));
    assert!(folder.path().join(format!("heap-{}.hprof", host.0.id())).exists());
}

#[test]
fn heap_threads_and_flags_describe_the_host() {
    let host = Host::start(&format!("{OPEN} -XX:+UseSerialGC -Xmx48m"));
    let heap = stdout_of(&mut host.tenure("heap"));
    assert_has(&heap, "max 49152K");
    assert_has(&heap, "count 4,");
    assert_has(&stdout_of(&mut host.tenure("threads")), "in tn_call_blocking");
    let flags = stdout_of(&mut host.tenure("flags"));
    assert_has(&flags, "-XX:+UseSerialGC");
    assert!(!flags.contains("GCTimeLimit"));
    assert_has(&stdout_of(host.tenure("flags").arg("--all")), "GCTimeLimit");
}

#[test]
fn a_host_that_has_not_opted_in_is_left_alone() {
    let host = Host::start("");
    for subcommand in ["ps", "stat"] {
        assert_has(&error_of(&mut host.tenure(subcommand)), "-XX:+UsePerfData");
    }
    for subcommand in ["heap", "histo", "dump", "threads", "flags"] {
        assert_has(&error_of(&mut host.tenure(subcommand)), "-XX:+StartAttachListener");
    }
}

#[test]
fn a_pid_that_no_process_can_have_is_an_error() {
    for subcommand in ["stat", "heap"] {
        assert_has(&error_of(&mut tenure(subcommand, u32::MAX.to_string())), "there is no process");
    }
}

#[test]
fn another_process_cannot_answer_for_a_host() {
    let host = Host::start("");
    let path = format!("/tmp/.java_pid{}", host.0.id());
    let impostor = UnixListener::bind(&path).unwrap();
    let _removed = TempPath::try_from_path(path).unwrap();
    assert_has(
        &error_of(&mut host.tenure("heap")),
        &format!("belongs to process {}", std::process::id()),
    );
    assert_eq!(impostor.accept().unwrap().0.read(&mut [0]).unwrap(), 0);
}
