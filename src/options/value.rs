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
    Path,
}

#[derive(Clone, PartialEq)]
pub(super) enum Setting {
    Number(usize),
    Text(String),
}

impl Setting {
    pub fn number(self) -> usize {
        let Self::Number(number) = self else { unreachable!("the option's kind is a number") };
        number
    }
}

/// An option's type, which the table stores through a `Setting`.
pub(super) trait Value {
    fn to_setting(&self) -> Setting;
    fn from_setting(setting: Setting) -> Self;
}

impl Value for bool {
    fn to_setting(&self) -> Setting {
        Setting::Number((*self).into())
    }

    fn from_setting(setting: Setting) -> Self {
        setting.number() != 0
    }
}

impl Value for usize {
    fn to_setting(&self) -> Setting {
        Setting::Number(*self)
    }

    fn from_setting(setting: Setting) -> Self {
        setting.number()
    }
}

impl Value for String {
    fn to_setting(&self) -> Setting {
        Setting::Text(self.clone())
    }

    fn from_setting(setting: Setting) -> Self {
        let Setting::Text(text) = setting else { unreachable!("the option's kind is a path") };
        text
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
            Kind::Path => format!("-XX:{name}=<path>"),
        }
    }

    /// The values allowed, if they are numbers.
    pub fn range(self) -> Option<String> {
        match self {
            Kind::Switch | Kind::Collector | Kind::Path => None,
            Kind::Count(least, most) => Some(format!("{least} to {most}")),
            Kind::Size(least, most) => Some(format!("{} to {}", size_text(least), size_text(most))),
        }
    }

    /// Reads what follows the `=`, or says what is expected.
    pub fn read(self, text: &str) -> Result<Setting> {
        match self {
            Kind::Path if !text.is_empty() => Ok(Setting::Text(text.into())),
            _ => self.parse(text).map(Setting::Number),
        }
    }

    /// As `read`, for a number.
    pub fn parse(self, text: &str) -> Result<usize> {
        let (least, most, shift, expected) = match self {
            Kind::Switch | Kind::Collector => return Err("a switch takes no value".into()),
            Kind::Path => return Err("the value must be a path".into()),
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
