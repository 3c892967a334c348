//! A GC log, through all of `tenure report`. The log's text must stay text in the page.
#![no_main]
#![allow(dead_code, unused_imports)]

#[path = "../../tenure/src/log/mod.rs"]
mod log;
#[path = "../../tenure/src/report/mod.rs"]
mod report;
#[path = "../../tenure/src/text.rs"]
mod text;
#[path = "../../tenure/src/units.rs"]
mod units;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let folder = tempfile::tempdir().unwrap();
    let [log, page] = ["gc.log", "page.html"].map(|name| folder.path().join(name));
    std::fs::write(&log, bytes).unwrap();
    if report::write(&log, Some(&page)).is_ok() {
        assert!(!std::fs::read_to_string(page).unwrap().contains("<script"));
    }
});
