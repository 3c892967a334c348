//! The kinds of value that an option takes.

use crate::error::{Result, ensure};

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Kind {
    Switch,
    /// A switch that selects a collector.
    Collector,
    /// A whole number in an inclusive range.
    Count(usize, usize),
    /// The same, of bytes, with an optional unit.
    Size(usize, usize),
}

/// An option's type, which the table stores through a number.
pub(super) trait Value {
    fn to_number(self) -> usize;
    fn from_number(number: usize) -> Self;
}

impl Value for bool {
    fn to_number(self) -> usize {
        self.into()
    }

    fn from_number(number: usize) -> Self {
        number != 0
    }
}

impl Value for usize {
    fn to_number(self) -> usize {
        self
    }

    fn from_number(number: usize) -> Self {
        number
    }
}

const UNITS: [(char, u32); 4] = [('t', 40), ('g', 30), ('m', 20), ('k', 10)];

impl Kind {
    /// How an option of this kind is written.
    pub fn usage(self, name: &str) -> String {
        match self {
            Kind::Collector => format!("-XX:+{name}"),
            Kind::Switch => format!("-XX:[+-]{name}"),
            Kind::Count(..) => format!("-XX:{name}=<n>"),
            Kind::Size(..) => format!("-XX:{name}=<size>"),
        }
    }

    /// The values allowed, if they are numbers.
    pub fn range(self) -> Option<String> {
        match self {
            Kind::Switch | Kind::Collector => None,
            Kind::Count(least, most) => Some(format!("{least} to {most}")),
            Kind::Size(least, most) => Some(format!("{} to {}", size_text(least), size_text(most))),
        }
    }

    /// Reads what follows the `=`, or says what is expected.
    pub fn parse(self, text: &str) -> Result<usize> {
        let (least, most, shift, expected) = match self {
            Kind::Switch | Kind::Collector => return Err("a switch takes no value".into()),
            Kind::Count(least, most) => (least, most, None, "a whole number"),
            Kind::Size(least, most) => {
                let unit =
                    UNITS.iter().find(|(unit, _)| text.to_ascii_lowercase().ends_with(*unit));
                (least, most, unit.map(|unit| unit.1), "a whole size such as 512k, 64m or 1g")
            }
        };
        let digits = &text[..text.len() - usize::from(shift.is_some())];
        ensure!(
            !digits.is_empty() && digits.bytes().all(|byte| byte.is_ascii_digit()),
            "the value must be {expected}"
        );
        let number =
            digits.parse::<usize>().ok().and_then(|n| n.checked_mul(1 << shift.unwrap_or(0)));
        number
            .filter(|number| (least..=most).contains(number))
            .ok_or_else(|| format!("the value must be from {}", self.range().unwrap_or_default()))
    }
}

/// A size as an option would give it.
pub fn size_text(bytes: usize) -> String {
    match UNITS.iter().find(|(_, shift)| bytes != 0 && bytes.trailing_zeros() >= *shift) {
        Some((unit, shift)) => format!("{}{unit}", bytes >> shift),
        None => bytes.to_string(),
    }
}
