//! Numbers for people to read.

pub const MIB: f64 = (1 << 20) as f64;

/// Three significant digits, with no zeros at the end of a fraction.
pub fn number(value: f64) -> String {
    let decimals = (2.0 - value.abs().log10().floor()).clamp(0.0, 3.0) as usize;
    let text = format!("{value:.decimals$}");
    if decimals == 0 { text } else { text.trim_end_matches('0').trim_end_matches('.').into() }
}

/// The largest of `units` that `value` reaches, or else the first.
fn unit_for<'a>(value: f64, units: &[(f64, &'a str)]) -> (f64, &'a str) {
    *units.iter().rfind(|(size, _)| value.abs() >= *size).unwrap_or(&units[0])
}

pub fn byte_unit(bytes: f64) -> (f64, &'static str) {
    unit_for(bytes, &[(1024.0, "KiB"), (MIB, "MiB"), (1024.0 * MIB, "GiB"), (MIB * MIB, "TiB")])
}

pub fn bytes(bytes: f64) -> String {
    let (size, unit) = byte_unit(bytes);
    format!("{} {unit}", number(bytes / size))
}

/// Moves up a unit only at two of it: 90 s, but 3 min.
pub fn time_unit(seconds: f64) -> (f64, &'static str) {
    match seconds {
        ..120.0 => unit_for(seconds, &[(1e-6, "µs"), (1e-3, "ms"), (1.0, "s")]),
        _ => unit_for(seconds / 2.0, &[(60.0, "min"), (3600.0, "h"), (86400.0, "days")]),
    }
}

pub fn duration(seconds: f64) -> String {
    let (size, unit) = time_unit(seconds);
    format!("{} {unit}", number(seconds / size))
}

pub fn percent(share: f64) -> String {
    format!("{:.1}%", 100.0 * share)
}

pub fn count(count: usize) -> String {
    let mut text = count.to_string();
    for at in (1..text.len()).rev().skip(2).step_by(3) {
        text.insert(at, ',');
    }
    text
}

/// `noun` takes an `s` in the plural.
pub fn counted(how_many: usize, noun: &str) -> String {
    format!("{} {noun}{}", count(how_many), if how_many == 1 { "" } else { "s" })
}

#[test]
fn chooses_units_and_digits() {
    assert_eq!([0.0, 1536.0, 200.4 * MIB].map(bytes), ["0 KiB", "1.5 KiB", "200 MiB"]);
    assert_eq!(
        [0.000_25, 0.012_34, 90.0, 180.0].map(duration),
        ["250 µs", "12.3 ms", "90 s", "3 min"]
    );
    assert_eq!([999, 1000, 1_234_567].map(count), ["999", "1,000", "1,234,567"]);
}
