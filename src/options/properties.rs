//! The parser against a map from names to values, and the checks against themselves.

use super::parse::parse;
use super::table::{FLAGS, Given};
use super::value::{Kind, Setting};
use super::{Flag, Options, size_text};
use proptest::collection::vec;
use proptest::prelude::*;

/// A well-formed option: its row in the table, its value, and how it is written.
#[derive(Clone, Debug)]
struct Written {
    row: usize,
    number: usize,
    text: String,
}

fn number_between(least: usize, most: usize) -> impl Strategy<Value = usize> {
    let rounded =
        (least..=most, 0..45u32).prop_map(move |(n, bits)| (n >> bits << bits).max(least));
    let small = (least..=most, 0..45u32).prop_map(move |(n, bits)| (n >> bits).max(least));
    prop_oneof![Just(least), Just(most), rounded, small]
}

fn option() -> impl Strategy<Value = Written> {
    let rows: Vec<_> = (0..FLAGS.len()).filter(|&row| FLAGS[row].kind != Kind::Path).collect();
    prop::sample::select(rows).prop_flat_map(|row| {
        let Flag { name, kind, .. } = FLAGS[row];
        let numbers = match kind {
            Kind::Count(least, most) | Kind::Size(least, most) => number_between(least, most),
            _ => number_between(0, 1),
        };
        (numbers, 0..3).prop_map(move |(number, style)| {
            let text = match (kind, style) {
                (Kind::Switch | Kind::Collector, _) => format!("-XX:{}{name}", ['-', '+'][number]),
                (Kind::Size(..), 0) => format!("-XX:{name}={}", size_text(number)),
                (Kind::Size(..), 1) => format!("-XX:{name}={}", size_text(number).to_uppercase()),
                _ => format!("-XX:{name}={number}"),
            };
            Written { row, number, text }
        })
    })
}

fn joined(options: &[Written]) -> String {
    options.iter().map(|option| format!("{} ", option.text)).collect()
}

/// Options that agree: each that would spoil that is left out.
fn agreeing(options: &[Written], accepts: impl Fn(&str) -> bool) -> String {
    options.iter().fold(String::new(), |so_far, option| {
        Some(format!("{so_far} {}", option.text)).filter(|text| accepts(text)).unwrap_or(so_far)
    })
}

proptest! {
    #![proptest_config(ProptestConfig { failure_persistence: None, ..ProptestConfig::with_cases(64) })]

    #[test]
    fn the_last_value_of_each_option_counts_however_it_is_spaced(
        options in vec((option(), "[ \t\r\n\u{a0}]{1,3}", "['\"]?"), 0..40),
    ) {
        let (mut expected, mut text) = (Given::default(), String::new());
        for (option, space, quote) in options {
            (FLAGS[option.row].set)(&mut expected, Some(Setting::Number(option.number)));
            text += &format!("{space}{quote}{}{quote}", option.text);
        }
        prop_assert_eq!(parse(&text).map(|parsed| parsed.given), Ok(expected));
    }

    #[test]
    fn a_size_is_read_exactly_or_refused(number: u64, bits in 0..64u32, unit in 0..5usize) {
        let (number, suffix) = (number >> bits, ["", "k", "M", "g", "T"][unit]);
        let bytes = u128::from(number) << (10 * unit);
        let expected = (1 << 20..=16 << 40).contains(&bytes).then_some(bytes as usize);
        let read = parse(&format!("-Xmx{number}{suffix}")).ok();
        prop_assert_eq!(read.and_then(|parsed| parsed.given.max_heap), expected);
    }

    #[test]
    fn a_faulty_option_is_named(
        before in vec(option(), 0..4),
        faulty in option(),
        damage in "[;!é.-][a-z0-9]{0,3}",
    ) {
        let word = faulty.text + &damage;
        let fault = parse(&(joined(&before) + &word)).err();
        prop_assert!(fault.is_some_and(|fault| fault.contains(&word)));
    }

    #[test]
    fn the_environment_never_loosens_the_host(
        promises in prop::sample::subsequence(&["-XX:-MoveObjects", "-XX:+UseMarkSweepGC"], 0..=2),
        host in vec(option(), 0..20),
        environment in vec(option(), 0..60),
    ) {
        let promises = promises.join(" ");
        let host = agreeing(&host, |text| Options::new(&format!("{text} {promises}"), "").is_ok());
        let host = format!("{host} {promises}");
        let environment = agreeing(&environment, |text| Options::new(&host, text).is_ok());
        let [alone, both] = ["", &environment].map(|text| Options::new(&host, text).unwrap());
        prop_assert!(alone.given.move_objects != Some(false) || both.given.move_objects == Some(false));
        prop_assert!(both.given.conservative_stacks != Some(false) || alone.given.conservative_stacks == Some(false));
        if alone.given.use_mark_sweep == Some(true) {
            prop_assert!(both.given.use_mark_sweep.max(both.given.use_epsilon) == Some(true));
        }
        // What is left agrees with itself, as if the host had said it all.
        prop_assert_eq!(Options::new(&both.command_line(), "").map(|again| again.collector), Ok(both.collector));
    }
}

#[test]
fn a_limit_is_never_raised_past_its_range() {
    let raised = Options::new("-Xmx1m", "-Xmn15t").unwrap();
    assert_eq!(raised.given.max_heap, Some(16 << 40));
    assert!(Options::new("-Xmx1m", "-Xmn16t").unwrap_err().contains("must be less than"));
}

#[test]
fn what_the_environment_leaves_without_effect_is_dropped() {
    for (host, environment) in [
        ("-XX:ParallelGCThreads=4", "-XX:+UseSerialGC"),
        ("-XX:+MoveObjects", "-XX:+UseMarkSweepGC"),
        ("-XX:+VerifyAfterGC -XX:+VerifyReferenceMaps", "-XX:-VerifyAfterGC"),
    ] {
        let given = |host| Options::new(host, environment).unwrap().given;
        assert_eq!(given(host), given(""), "{host}");
    }
}
