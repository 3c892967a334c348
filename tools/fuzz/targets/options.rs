//! A line of the host's options, and a line of the environment's. The parser is compiled in, since
//! making a heap would create whatever files the options name.
#![no_main]
#![allow(dead_code, unused_imports)]

#[path = "../../../src/error.rs"]
mod error;
#[path = "../../../src/options/mod.rs"]
mod options;

libfuzzer_sys::fuzz_target!(|text: &str| {
    let (host, environment) = text.split_once('\n').unwrap_or((text, ""));
    match options::Options::new(host, environment) {
        Ok(options) => {
            assert!(options.command_line().contains("GC") && options.final_flags() != "")
        }
        Err(fault) => assert!(fault.contains("option"), "{fault}"),
    }
});
