//! Reading one string of options.

use super::Flag;
use super::log::LogRequest;
use super::table::{FLAGS, Given};
use super::value::{Kind, Setting};
use crate::error::{Result, ensure};

const MAX_LENGTH: usize = 64 << 10;

/// The short spellings, and the options that each sets.
const SHORT: [(&str, &[&str]); 3] = [
    ("-Xms", &["InitialHeapSize"]),
    ("-Xmx", &["MaxHeapSize"]),
    ("-Xmn", &["NewSize", "MaxNewSize"]),
];

#[derive(Default)]
pub(super) struct Parsed {
    pub given: Given,
    pub logs: Vec<LogRequest>,
    /// Whether it had `-Xlog:disable`.
    pub disables_logs: bool,
}

/// Of an option given twice, the last counts.
pub(super) fn parse(text: &str) -> Result<Parsed> {
    ensure!(text.len() <= MAX_LENGTH, "the options are over the limit of {MAX_LENGTH} bytes");
    // shlex splits at spaces, tabs and line feeds only.
    let words = shlex::split(
        &text.replace(|c: char| c.is_whitespace() && c != '\n' || c == '\u{feff}', " "),
    )
    .ok_or("the options have an unclosed quote or a trailing backslash")?;
    let mut parsed = Parsed::default();
    for word in words {
        parsed.read(&word).map_err(|fault| format!("option '{word:.200}': {fault}"))?;
    }
    Ok(parsed)
}

impl Parsed {
    fn read(&mut self, word: &str) -> Result<()> {
        match (word, word.strip_prefix("-Xloggc:"), word.strip_prefix("-Xlog")) {
            ("-verbose:gc", ..) => self.given.print_gc = Some(true),
            ("-Xlog:disable", ..) => self.disable_logs(),
            (_, Some(path), _) => parse_flag(&format!("-XX:GCLogFile={path}"), &mut self.given)?,
            (.., Some(rest)) => self.logs.push(LogRequest::parse(rest)?),
            _ => parse_flag(word, &mut self.given)?,
        }
        Ok(())
    }

    /// Forgets all that has been said about logs.
    pub fn disable_logs(&mut self) {
        let classic = FLAGS.iter().filter(|flag| flag.group == "Classic log switches");
        classic.for_each(|flag| (flag.set)(&mut self.given, None));
        (self.logs, self.disables_logs) = (Vec::new(), true);
    }
}

fn find(name: &str) -> Option<&'static Flag> {
    FLAGS.iter().find(|flag| flag.name == name)
}

fn parse_flag(word: &str, given: &mut Given) -> Result<()> {
    for (short, names) in SHORT {
        if let Some(size) = word.strip_prefix(short) {
            for flag in names.iter().filter_map(|name| find(name)) {
                let bytes =
                    flag.kind.read(size).map_err(|fault| format!("{fault}, as in {short}64m"))?;
                (flag.set)(given, Some(bytes));
            }
            return Ok(());
        }
    }
    let unknown = || format!("unknown; did you mean {}?", nearest(word));
    let body = word.strip_prefix("-XX:").ok_or_else(unknown)?;
    let (head, value) =
        body.split_once('=').map_or((body, None), |(head, value)| (head, Some(value)));
    let name = head.strip_prefix(['+', '-']).unwrap_or(head);
    let flag = find(name).ok_or_else(unknown)?;
    let usage = flag.kind.usage(name);
    let setting = match (name != head, value, flag.kind) {
        (true, None, Kind::Switch | Kind::Collector) => {
            Setting::Number(head.starts_with('+').into())
        }
        (false, Some(value), _) => {
            flag.kind.read(value).map_err(|fault| format!("{fault}; write {usage}"))?
        }
        _ => return Err(format!("malformed; write {usage}")),
    };
    (flag.set)(given, Some(setting));
    Ok(())
}

/// The valid option that is most like `word`.
fn nearest(word: &str) -> String {
    let word = word.to_lowercase();
    let typed: String = match word.split_once("xx:") {
        Some((_, body)) => {
            body.trim_start_matches(['+', '-']).chars().take_while(|&c| c != '=').take(64).collect()
        }
        None => word
            .trim_start_matches(['+', '-'])
            .chars()
            .take_while(char::is_ascii_alphabetic)
            .take(64)
            .collect(),
    };
    let long = FLAGS.iter().map(|flag| (flag.name, flag.kind.usage(flag.name)));
    let short = SHORT.iter().map(|(short, _)| (&short[1..], format!("{short}<size>")));
    let candidates =
        long.chain(short).chain([("Xlog", "-Xlog:gc".into()), ("verbose", "-verbose:gc".into())]);
    let likeness =
        |name: &str| strsim::normalized_damerau_levenshtein(&typed, &name.to_lowercase());
    candidates.max_by(|a, b| likeness(a.0).total_cmp(&likeness(b.0))).unwrap_or_default().1
}
