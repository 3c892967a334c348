//! Compiles the C cases at each optimisation level, those for AddressSanitizer, those in C++
//! and the soak, and translates the header for the layout test.
//! The cases are linked when they run, so that building this crate needs no built library.

use std::path::{Path, PathBuf};
use std::{env, fs};

fn main() {
    let out = PathBuf::from(env::var_os("OUT_DIR").unwrap());
    for watched in ["cases", "cxx", "harness", "sanitized", "soak", "../include"] {
        println!("cargo::rerun-if-changed={watched}");
    }
    for level in [2, 3] {
        c_program("cases", &out.join(format!("O{level}"))).opt_level(level).compile("cases");
    }
    c_program("sanitized", &out.join("sanitized")).flag("-fsanitize=address").compile("cases");
    c_program("soak", &out.join("soak")).compile("cases");
    program(&["cxx"], &out.join("cxx")).cpp(true).std("c++17").compile("cases");
    println!("cargo::rustc-env=LINKER={}", cc::Build::new().get_compiler().path().display());
    bindgen::builder()
        .header("../include/tenure.h")
        .allowlist_type("tn_.*[^_]")
        .allowlist_var("TN_.*")
        .prepend_enum_name(false)
        .generate_comments(false)
        .generate()
        .expect("bindgen reads tenure.h")
        .write_to_file(out.join("header.rs"))
        .unwrap();
}

fn c_program(cases: &str, out: &Path) -> cc::Build {
    let mut build = program(&[cases, "harness"], out);
    build.define("_GNU_SOURCE", None).std("c11");
    build
}

fn program(folders: &[&str], out: &Path) -> cc::Build {
    let sources = folders
        .iter()
        .flat_map(|folder| fs::read_dir(folder).unwrap())
        .map(|entry| entry.unwrap().path())
        .filter(|path| path.extension().is_some_and(|suffix| suffix == "c" || suffix == "cpp"));
    let mut build = cc::Build::new();
    build
        .files(sources)
        .includes(["../include", "harness"])
        .opt_level(2)
        .force_frame_pointer(false)
        .warnings(true)
        .warnings_into_errors(true)
        .cargo_metadata(false)
        .out_dir(out);
    build
}
