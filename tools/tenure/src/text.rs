//! Text from a host or a log, made safe to print.

use std::borrow::Cow;

/// Spells out control characters, so that `text` cannot break a line or steer a terminal.
pub fn printable(text: &str) -> Cow<'_, str> {
    if !text.contains(char::is_control) {
        return text.into();
    }
    let spell = |c: char| if c.is_control() { c.escape_default().to_string() } else { c.into() };
    text.chars().map(spell).collect::<String>().into()
}
