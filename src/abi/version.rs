//! The library's version, which is the crate's.

const fn number(digits: &str) -> u32 {
    match u32::from_str_radix(digits, 10) {
        Ok(number @ ..100) => number,
        _ => panic!("each part of the version must be under 100"),
    }
}

/// Major, minor and patch.
pub const VERSION_PARTS: [u32; 3] = [
    number(env!("CARGO_PKG_VERSION_MAJOR")),
    number(env!("CARGO_PKG_VERSION_MINOR")),
    number(env!("CARGO_PKG_VERSION_PATCH")),
];
pub const VERSION: u32 = (VERSION_PARTS[0] * 100 + VERSION_PARTS[1]) * 100 + VERSION_PARTS[2];

/// The `TN_VERSION` of the library that is running, which may be later than the header's.
///
/// Thread: any or callback. Collects: never. Failure: none.
#[unsafe(no_mangle)]
pub extern "C" fn tn_version() -> u32 {
    VERSION
}
