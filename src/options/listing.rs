//! A heap's options as HotSpot lists its flags.

use super::table::FLAGS;
use super::value::{Kind, Setting};
use super::{Flag, Options};

impl Options {
    /// Records what the heap has made of the sizes that were left to it.
    pub fn settle(&mut self, initial_heap: usize, max_heap: usize) {
        (self.chosen.initial_heap, self.chosen.max_heap) = (Some(initial_heap), Some(max_heap));
    }

    /// An option's value, if it was given or chosen, and which of those.
    fn setting(&self, flag: &Flag) -> Option<(Setting, &'static str)> {
        let chosen = || (flag.get)(&self.chosen).map(|setting| (setting, "ergonomic"));
        (flag.get)(&self.given).map(|setting| (setting, "command line")).or_else(chosen)
    }

    /// What was given or chosen, as a line that `tn_heap_new` would accept.
    pub fn command_line(&self) -> String {
        let spell = |flag: &Flag| Some(flag.spell(&self.setting(flag)?.0));
        by_name().filter_map(spell).collect::<Vec<_>>().join(" ")
    }

    /// How one option would be written, if there is one of that name.
    pub fn flag_text(&self, name: &str) -> Option<String> {
        let flag = FLAGS.iter().find(|flag| flag.name == name)?;
        Some(flag.spell(&self.setting(flag).map_or_else(|| flag.default(), |found| found.0)))
    }

    /// Every option, with its value and where that came from.
    pub fn final_flags(&self) -> String {
        let row = |flag: &Flag| {
            let (setting, origin) = self.setting(flag).unwrap_or((flag.default(), "default"));
            let kind = match flag.kind {
                Kind::Switch | Kind::Collector => "bool",
                Kind::Count(..) => "uintx",
                Kind::Size(..) => "size_t",
                Kind::Path => "ccstr",
            };
            let value = match setting {
                Setting::Number(number) if kind == "bool" => (number != 0).to_string(),
                Setting::Number(number) => number.to_string(),
                Setting::Text(text) => text,
            };
            format!("{kind:>9} {:<40} = {value:<41} {{product}} {{{origin}}}\n", flag.name)
        };
        by_name().map(row).fold("[Global flags]\n".into(), |text, row| text + &row)
    }
}

fn by_name() -> impl Iterator<Item = &'static Flag> {
    let mut flags: Vec<_> = FLAGS.iter().collect();
    flags.sort_by_key(|flag| flag.name);
    flags.into_iter()
}

impl Flag {
    /// A default that is no one number is the table's words for it.
    fn default(&self) -> Setting {
        match (self.kind, self.default) {
            (Kind::Collector, _) | (_, "off") => Setting::Number(0),
            (_, "on") => Setting::Number(1),
            (kind, words) => kind
                .parse(words.split(", for").next().unwrap_or(words))
                .map_or_else(|_| Setting::Text(words.replace('`', "")), Setting::Number),
        }
    }

    fn spell(&self, setting: &Setting) -> String {
        match (self.kind, setting) {
            (Kind::Switch | Kind::Collector, &Setting::Number(on)) => {
                format!("-XX:{}{}", if on == 0 { '-' } else { '+' }, self.name)
            }
            (_, Setting::Number(number)) => format!("-XX:{}={number}", self.name),
            (_, Setting::Text(text)) => {
                format!("-XX:{}={}", self.name, shlex::try_quote(text).unwrap_or_default())
            }
        }
    }
}
