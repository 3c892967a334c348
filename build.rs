fn main() {
    println!("cargo::rustc-cdylib-link-arg=-Wl,-soname,libtenure.so.1");
    println!("cargo::rerun-if-changed=build.rs");
}
