//! The report's figures, and logs in every state.

use crate::{assert_has, error_of, host, log_of, page_of, stdout_of, tenure};
use std::fmt::Write;
use std::fs::{self, File};
use std::path::Path;
use tempfile::tempdir;

const SMALL_YOUNG: &str = "-Xmn1m -XX:-UseAdaptiveSizePolicy";

fn page_from(text: impl AsRef<[u8]>) -> String {
    let folder = tempdir().unwrap();
    let log = folder.path().join("gc.log");
    fs::write(&log, text).unwrap();
    stdout_of(&mut tenure("report", &log));
    page_of(&log)
}

fn real_log() -> String {
    let folder = tempdir().unwrap();
    fs::read_to_string(log_of(folder.path(), "collect-often", SMALL_YOUNG)).unwrap()
}

fn pauses_in(log: &str) -> usize {
    log.lines().filter(|line| line.contains("Pause") && line.contains("M->")).count()
}

/// A pause a second. Each takes a millisecond more than the last, up to 100.
fn regular_log(pauses: usize) -> String {
    let mut log = "[0.000s][info][gc] Using Serial\n".to_owned();
    for id in 0..pauses {
        let (time, length) = (id + 1, id % 100 + 1);
        let (before, after) = (10 + id % 2 * 2, 2 - id % 2 * 2);
        let pause = format!("Pause Young (Allocation Failure) {before}M->{after}M(20M)");
        writeln!(log, "[{time}.000s][info][gc] GC({id}) Promoted: 512K").unwrap();
        writeln!(log, "[{time}.000s][info][gc] GC({id}) {pause} {length}.000ms").unwrap();
    }
    log
}

#[test]
fn works_out_the_figures() {
    let page = page_from(regular_log(200) + "[202.000s][info][gc] GC(200) Pause Young");
    for (name, value) in [
        ("Time in pauses", "5.0%"),
        ("Median pause", "50 ms"),
        ("99th percentile", "99 ms"),
        ("Longest pause", "100 ms"),
        ("Peak heap", "12 MiB"),
        ("Allocation", "10 MiB/s"),
        ("Promotion", "512 KiB/s"),
    ] {
        assert_has(&page, &format!("<dt>{name}</dt><dd>{value}</dd>"));
    }
    assert_has(
        &page,
        "(Allocation Failure)</td><td>200</td><td>50.5 ms</td><td>100 ms</td><td>10.1 s<",
    );
}

#[test]
fn a_million_collections_make_a_small_page() {
    let page = page_from(regular_log(1_000_000));
    assert_has(&page, "1,000,000 pauses");
    assert!(page.len() < 200_000, "{}", page.len());
}

#[test]
fn line_ends_and_the_hosts_output_change_nothing() {
    let log = real_log();
    let page = page_from(&log);
    assert_has(&page, &format!("{} pauses", pauses_in(&log)));
    assert_has(&page, "Full: Time To Safepoint</td><td>40<");
    assert_eq!(page_from(log.replace('\n', "\r\n")), page);
    let noise = b"Using G1\n[9s] done \xff\0\nGC(1) is next\nworking [1/2]... ";
    let mixed = log.split_inclusive('\n').flat_map(|line| [noise, line.as_bytes()].concat());
    assert_eq!(page_from(mixed.collect::<Vec<u8>>()), page);
}

#[test]
fn reads_a_log_cut_at_either_end() {
    let log = real_log();
    let pause = log.match_indices("M->").nth(20).unwrap().0;
    assert_has(&page_from(&log[..pause + 5]), ">20 pauses");
    let rest = page_from(&log[pause..]);
    assert_has(&rest, &format!(">{} pauses", pauses_in(&log) - 21));
    assert_has(&rest, "start is missing");
}

#[test]
fn reads_one_pause_of_no_length() {
    let page = page_from("[0.000s] GC(0) Pause Full (Stress) 0M->0M(0M) 0.000ms");
    assert_has(&page, ">1 pause in");
    assert!(!page.contains("NaN"));
}

fn run_rotating(folder: &Path, behaviour: &str, files: usize) -> String {
    let rotating = format!("-Xlog:gc*:file=gc.log::filecount={files},filesize=8k");
    let options = format!("{SMALL_YOUNG} -Xlog:gc {rotating}");
    stdout_of(host(behaviour, &options).current_dir(folder))
}

#[test]
fn joins_rotated_files_and_leaves_out_an_earlier_runs() {
    let folder = tempdir().unwrap();
    run_rotating(folder.path(), "window", 30);
    let whole = run_rotating(folder.path(), "collect-often", 30);
    let printed = stdout_of(&mut tenure("report", folder.path().join("gc.log")));
    assert!(printed.starts_with(&format!("{} pauses", pauses_in(&whole))), "{printed}");
    assert_has(&printed, "on the Parallel collector. Joined from");
}

#[test]
fn joins_what_is_left_once_rotation_has_wrapped() {
    let folder = tempdir().unwrap();
    run_rotating(folder.path(), "collect-often", 3);
    let files = fs::read_dir(&folder).unwrap().map(|entry| entry.unwrap().path());
    let left: usize = files.map(|path| pauses_in(&fs::read_to_string(path).unwrap())).sum();
    let printed = stdout_of(&mut tenure("report", folder.path().join("gc.log")));
    assert!(printed.starts_with(&format!("{left} pauses")), "{printed}");
    assert_has(&printed, "start is missing");
}

#[test]
fn reports_the_last_of_several_runs() {
    let page = page_from(regular_log(50) + &regular_log(7));
    assert_has(&page, ">7 pauses in 7 s on the Serial collector. Leaves out 1 earlier run");
}

#[test]
fn reads_standard_input_and_times_of_day() {
    let folder = tempdir().unwrap();
    let log = log_of(folder.path(), "collect-often", "-Xlog:gc*:file=gc.log:time,tags");
    let mut piped = tenure("report", "-");
    let printed = stdout_of(piped.stdin(File::open(&log).unwrap()).current_dir(&folder));
    assert_has(&printed, "asked for 40 full collections");
    assert!(!page_of(&log).contains(" days"));
}

#[test]
fn names_stay_text() {
    let folder = tempdir().unwrap();
    let log = folder.path().join("<script>.log");
    let lines = "[1s] GC(0) <img src=x>: 1.0ms\n[1s] GC(0) Concurrent </td>\u{1b}[2J 1.0ms\n\
                 [1s] GC(0) Pause Full (<script>alert(1)</script>) 2M->1M(4M) 2.0ms\n";
    fs::write(&log, lines).unwrap();
    stdout_of(&mut tenure("report", &log));
    let page = page_of(&log);
    for text in [
        "<h1>&lt;script&gt;.log",
        "&lt;img src=x&gt;",
        r"&lt;/td&gt;\u{1b}",
        "(&lt;script&gt;alert",
    ] {
        assert_has(&page, text);
    }
    assert!(!page.contains("<script") && !page.contains("<img"));
}

#[test]
fn refuses_what_it_cannot_report_on_and_writes_nothing() {
    let folder = tempdir().unwrap();
    let log = folder.path().join("gc.log");
    assert_has(&error_of(&mut tenure("report", &log)), "No such file");
    for (text, error) in [
        ("", "has no GC lines"),
        ("[1.0s][info][server] listening\n", "has no GC lines"),
        ("[0.001s][info][gc] Using Epsilon\n", "has no collection"),
        ("GC(0) Pause Remark 2M->1M(4M) 2.0ms\n", "have no times"),
    ] {
        fs::write(&log, text).unwrap();
        assert_has(&error_of(&mut tenure("report", &log)), error);
    }
    assert_eq!(fs::read_dir(&folder).unwrap().count(), 1);
}

#[test]
fn replaces_its_own_page_but_no_other_file() {
    let folder = tempdir().unwrap();
    let (log, other) = (folder.path().join("gc.log"), folder.path().join("index.html"));
    fs::write(&log, regular_log(3)).unwrap();
    fs::write(&other, "<!DOCTYPE html><html lang=\"en\"><head><title>Mine").unwrap();
    for kept in [&log, &other] {
        let before = fs::read(kept).unwrap();
        assert_has(&error_of(tenure("report", &log).arg("-o").arg(kept)), "is not a report");
        assert_eq!(fs::read(kept).unwrap(), before);
    }
    stdout_of(&mut tenure("report", &log));
    fs::write(&log, regular_log(4)).unwrap();
    stdout_of(&mut tenure("report", &log));
    assert_has(&page_of(&log), ">4 pauses");
}
