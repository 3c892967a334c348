//! Each finding is raised by a host that has the fault, and by no other.

use crate::{GENERATIONAL, assert_has, log_of, page_of, stdout_of, tenure};
use tempfile::tempdir;

const FAULTS: [&str; 5] = [
    "Memory leak",
    "Premature promotion",
    "Concurrent mode failure",
    "Explicit collections",
    "Slow safepoints",
];

/// Returns what the command printed, and the page.
#[track_caller]
fn expect(behaviour: &str, options: &str, expected: &[&str]) -> (String, String) {
    let folder = tempdir().unwrap();
    let log = log_of(folder.path(), behaviour, options);
    let (printed, page) = (stdout_of(&mut tenure("report", &log)), page_of(&log));
    for fault in FAULTS {
        let found =
            [printed.contains(&format!("{fault}: ")), page.contains(&format!("<h3>{fault}"))];
        assert_eq!(
            found,
            [expected.contains(&fault); 2],
            "{fault}, on {behaviour} {options}:\n{printed}"
        );
    }
    (printed, page)
}

/// Sizes and cycles then follow allocation, and not the machine's speed.
fn repeatable(collector: &str) -> String {
    let common = format!("-XX:+Use{collector}GC -XX:-UseAdaptiveSizePolicy");
    match collector {
        "Parallel" | "Serial" => format!("{common} -Xmn4m"),
        "MarkSweep" => common,
        _ => format!("{common} -Xmn4m -XX:ConcGCThreads=0"),
    }
}

fn every_collector() -> impl Iterator<Item = String> {
    GENERATIONAL.into_iter().chain(["MarkSweep"]).map(repeatable)
}

#[test]
fn healthy_hosts_raise_none() {
    for options in every_collector() {
        assert_has(&expect("steady", &options, &[]).0, "No memory leak");
        assert_has(&expect("level-off", &options, &[]).0, "No memory leak");
    }
}

#[test]
fn a_leak() {
    for options in every_collector() {
        assert_has(&expect("leak", &options, &["Memory leak"]).0, "tenure histo");
    }
}

#[test]
fn premature_promotion_and_its_cure() {
    for options in GENERATIONAL.map(repeatable) {
        let (printed, _) = expect("window", &options, &["Premature promotion"]);
        let flag = printed.split('`').find(|code| code.starts_with("-Xmn")).unwrap();
        expect("window", &format!("{options} {flag}"), &[]);
    }
}

#[test]
fn concurrent_mode_failure_and_its_cure() {
    for options in ["ConcMarkSweep", "G1"].map(repeatable) {
        let (printed, _) =
            expect("spike", &format!("{options} -Xms28m -Xmx28m"), &["Concurrent mode failure"]);
        let flag = printed.split('`').find(|code| code.contains("Occupancy")).unwrap();
        expect("spike", &format!("{options} -Xms64m -Xmx64m {flag}"), &[]);
    }
}

#[test]
fn explicit_collections_and_their_cure() {
    for options in every_collector() {
        let (printed, _) = expect("collect-often", &options, &["Explicit collections"]);
        assert_has(&printed, "asked for 40 full collections");
        expect("collect-often", &format!("{options} -XX:+DisableExplicitGC"), &[]);
    }
}

#[test]
fn slow_safepoints_name_the_thread_as_text() {
    for more in ["", "-Xlog:safepoint:file=gc.log"] {
        let (printed, page) =
            expect("hold-up-pauses", &format!("-Xmn2m {more}"), &["Slow safepoints"]);
        assert_has(&printed, "thread \"<b>dawdler</b>\"");
        assert_has(&page, "&lt;b&gt;dawdler");
        assert!(!page.contains("<b>"));
    }
}

#[test]
fn a_check_that_lacks_its_lines_says_so() {
    let (printed, _) = expect(
        "window",
        "-Xmn4m -Xlog:disable -Xlog:gc:file=gc.log -XX:-UseAdaptiveSizePolicy",
        &[],
    );
    assert_has(&printed, "Not checked: premature promotion, which needs `-Xlog:gc*`");
    assert_has(&printed, "Not checked: slow safepoints");
}
