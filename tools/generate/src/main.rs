//! Writes the generated header and the options page. Its test fails when either is stale.

use std::path::{Path, PathBuf};

fn version_macros() -> String {
    let ([major, minor, patch], whole) = (tenure::abi::VERSION_PARTS, tenure::abi::VERSION);
    format!(
        "
/* The header's major version, which is also the soname's. */
#define TN_VERSION_MAJOR {major}
/* Its minor version, which rises when the interface grows. */
#define TN_VERSION_MINOR {minor}
/* Its patch number. */
#define TN_VERSION_PATCH {patch}
/* The three as one number: 10203 for 1.2.3. */
#define TN_VERSION {whole}"
    )
}

fn generated_files() -> [(PathBuf, String); 2] {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("../..");
    let mut header = Vec::new();
    cbindgen::Builder::new()
        .with_config(cbindgen::Config::from_file(root.join("cbindgen.toml")).unwrap())
        .with_after_include(version_macros())
        .with_src(root.join("src/lib.rs"))
        .generate()
        .unwrap()
        .write(&mut header);
    [
        (root.join("include/tenure/abi.h"), String::from_utf8(header).unwrap()),
        (root.join("docs/options.md"), tenure::options_page()),
    ]
}

fn main() -> std::io::Result<()> {
    generated_files().into_iter().try_for_each(|(path, text)| std::fs::write(path, text))
}

#[test]
fn generated_files_are_current() {
    for (path, text) in generated_files() {
        let current = std::fs::read_to_string(&path).is_ok_and(|stored| stored == text);
        assert!(current, "{} is stale: run `make generate`", path.display());
    }
}
