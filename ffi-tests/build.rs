//! Compiles the C cases at each optimisation level, and translates the header for the layout test.
//! The cases are linked when they run, so that building this crate needs no built library.

use std::path::{Path, PathBuf};
use std::{env, fs};

fn main() {
    let out = PathBuf::from(env::var_os("OUT_DIR").unwrap());
    for watched in ["cases", "harness", "../include"] {
        println!("cargo::rerun-if-changed={watched}");
    }
    for level in [2, 3] {
        compile_cases(level, &out);
    }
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

fn compile_cases(level: u32, out: &Path) {
    let sources = ["cases", "harness"]
        .into_iter()
        .flat_map(|folder| fs::read_dir(folder).unwrap())
        .map(|entry| entry.unwrap().path())
        .filter(|path| path.extension().is_some_and(|extension| extension == "c"));
    let mut build = cc::Build::new();
    build
        .files(sources)
        .includes(["../include", "harness"])
        .define("_GNU_SOURCE", None)
        .std("c11")
        .opt_level(level)
        .force_frame_pointer(false)
        .warnings(true)
        .warnings_into_errors(true)
        .cargo_metadata(false)
        .out_dir(out.join(format!("O{level}")))
        .compile("cases");
    println!("cargo::rustc-env=LINKER={}", build.get_compiler().path().display());
}
