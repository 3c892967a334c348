//! The shared library's symbols and name.

use std::process::Command;

const LIBRARY: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../build/lib/libtenure.so.1");

fn inspect(tool: &str, arguments: &[&str]) -> String {
    let output = Command::new(tool).args(arguments).arg(LIBRARY).output().unwrap();
    assert!(output.status.success(), "run `make test-ffi`: {output:?}");
    String::from_utf8(output.stdout).unwrap()
}

fn exported() -> Vec<String> {
    let symbols = inspect("nm", &["--dynamic", "--defined-only", "--format=just-symbols"]);
    let mut names: Vec<_> = symbols.lines().map(String::from).collect();
    names.sort();
    names
}

/// The `tn_` names that are followed by `(`, but for the header's private ones, which end in `_`.
fn functions(header: &str) -> impl Iterator<Item = &str> {
    header
        .split_inclusive('(')
        .filter_map(|text| text.strip_suffix('('))
        .filter_map(|text| text.rsplit(|c: char| !c.is_alphanumeric() && c != '_').next())
        .filter(|name| name.starts_with("tn_") && !name.ends_with('_'))
}

#[test]
fn the_exports_are_exactly_the_functions_of_the_headers() {
    let mut declared: Vec<_> = functions(include_str!("../../include/tenure.h"))
        .chain(functions(include_str!("../../include/tenure/abi.h")))
        .collect();
    declared.sort();
    declared.dedup();
    // A wrapper that only passes `sizeof` has no twin.
    let wrappers: Vec<_> = declared.iter().filter_map(|name| name.strip_suffix("_sized")).collect();
    declared.retain(|name| !wrappers.contains(name));

    assert_eq!(exported(), declared);
}

#[test]
fn every_export_of_1_0_is_still_there() {
    let record = include_str!("../../tools/generate/records/1.0.txt");
    let recorded: Vec<_> =
        record.lines().filter(|fact| fact.starts_with("export ")).flat_map(functions).collect();
    assert!(recorded.contains(&"tn_heap_new"));
    let exported = exported();
    for name in recorded {
        assert!(exported.iter().any(|each| each == name), "{name} is no longer exported");
    }
}

#[test]
fn the_soname_carries_the_major_version() {
    let soname = format!("[libtenure.so.{}]", env!("CARGO_PKG_VERSION_MAJOR"));
    assert!(inspect("readelf", &["--dynamic"]).contains(&soname));
}
