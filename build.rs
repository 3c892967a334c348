fn main() {
    println!("cargo::rustc-cdylib-link-arg=-Wl,-soname,libtenure.so.1");
    let order = concat!(env!("CARGO_MANIFEST_DIR"), "/tools/start-up/order.ld");
    println!("cargo::rustc-cdylib-link-arg=-T{order}");
    println!("cargo::rerun-if-changed={order}");
}
