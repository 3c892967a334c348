//! One line of HotSpot's unified format: `[decorators]... GC(id) message`.

use crate::units::MIB;
use chrono::DateTime;

/// No heap, and no run in seconds, comes near this. A larger number is damage.
const LARGEST_NUMBER: f64 = 1e19;

/// Bytes before and after a pause.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Change {
    pub before: f64,
    pub after: f64,
    pub capacity: f64,
}

#[derive(Debug, PartialEq)]
pub enum Message<'a> {
    Start {
        collector: &'a str,
    },
    Pause {
        name: &'a str,
        heap: Change,
        seconds: f64,
    },
    Young(Change),
    Old(Change),
    Promoted(f64),
    Latecomer {
        thread: &'a str,
        seconds: f64,
    },
    Phase {
        name: &'a str,
        seconds: f64,
    },
    Concurrent {
        name: &'a str,
        seconds: f64,
    },
    Safepoint {
        seconds_to_reach: f64,
    },
    /// The collector's, but of no use to the report.
    Other,
}

#[derive(Debug, PartialEq)]
pub struct Line<'a> {
    /// In seconds: the uptime if the line has it, or else the time of day.
    pub time: Option<f64>,
    pub id: Option<u64>,
    pub message: Message<'a>,
}

/// Finds the collector's line in `text`, which may start with output that the host left unended.
pub fn parse(text: &str) -> Option<Line<'_>> {
    let text = text.trim_end();
    let decorated = text.match_indices("] ").map(|(at, _)| (&text[..=at], &text[at + 2..]));
    [("", text)].into_iter().chain(decorated).find_map(|(prefix, rest)| {
        let (id, message) = match collection_id(rest) {
            Some((id, rest)) => (Some(id), of_collection(rest, prefix).unwrap_or(Message::Other)),
            None => (None, of_heap(rest)?),
        };
        Some(Line { time: time(prefix), id, message })
    })
}

/// From the last to the first, without their padding.
fn decorators(mut prefix: &str) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        let (rest, decorator) = prefix.strip_suffix(']')?.rsplit_once('[')?;
        prefix = rest;
        Some(decorator.trim())
    })
}

fn time(prefix: &str) -> Option<f64> {
    let clock = |text| {
        [("s", 1.0), ("ms", 1e-3), ("ns", 1e-9)]
            .iter()
            .find_map(|(unit, seconds)| Some(quantity(text, unit)? * seconds))
    };
    let date = |text| DateTime::parse_from_str(text, "%Y-%m-%dT%H:%M:%S%.f%z").ok();
    decorators(prefix)
        .find_map(clock)
        .or_else(|| Some(decorators(prefix).find_map(date)?.timestamp_millis() as f64 / 1e3))
}

fn collection_id(text: &str) -> Option<(u64, &str)> {
    let (id, rest) = text.strip_prefix("GC(")?.split_once(") ")?;
    Some((id.parse().ok()?, rest))
}

fn of_heap(text: &str) -> Option<Message<'_>> {
    const COLLECTORS: [&str; 6] =
        ["Parallel", "Serial", "Concurrent Mark Sweep", "G1", "MarkSweep", "Epsilon"];
    if let Some(collector) = text.strip_prefix("Using ") {
        return COLLECTORS.contains(&collector).then_some(Message::Start { collector });
    }
    let (_, rest) = text.strip_prefix("Safepoint \"")?.split_once("Reaching safepoint: ")?;
    let nanoseconds = quantity(rest.split_once(',')?.0, " ns")?;
    Some(Message::Safepoint { seconds_to_reach: nanoseconds / 1e9 })
}

fn of_collection<'a>(text: &'a str, prefix: &str) -> Option<Message<'a>> {
    let (first, rest) = text.split_once(' ')?;
    let sizes = || change(rest.split(' ').next()?);
    match first {
        "PSYoungGen:" | "DefNew:" | "ParNew:" | "Young:" => return sizes().map(Message::Young),
        "ParOldGen:" | "Tenured:" | "CMS:" | "Old:" => return sizes().map(Message::Old),
        "Promoted:" => return bytes(rest).map(Message::Promoted),
        "Waited" => {
            let (length, rest) = rest.split_once(" for thread \"")?;
            let (thread, _) = rest.rsplit_once("\" (tid ")?;
            return Some(Message::Latecomer { thread, seconds: quantity(length, "ms")? / 1e3 });
        }
        _ => {}
    }
    let (name, length) = text.rsplit_once(' ')?;
    let seconds = quantity(length, "ms")? / 1e3;
    if let Some(pause) = name.strip_prefix("Pause ") {
        let (name, sizes) = pause.rsplit_once(' ')?;
        return Some(Message::Pause { name, heap: change(sizes)?, seconds });
    }
    if name.starts_with("Concurrent ") {
        return Some(Message::Concurrent { name, seconds });
    }
    let name = name.trim().trim_end_matches(':');
    // HotSpot's debug level breaks the same time down again.
    let is_detail = decorators(prefix).any(|level| matches!(level, "debug" | "trace"));
    (!is_detail).then_some(Message::Phase { name, seconds })
}

/// `8M->1M(20M)`, or `8192K(9216K)->1024K(9216K)`.
fn change(text: &str) -> Option<Change> {
    let (before, rest) = text.split_once("->")?;
    let (after, capacity) = rest.strip_suffix(')')?.split_once('(')?;
    Some(Change {
        before: bytes(before.split('(').next()?)?,
        after: bytes(after)?,
        capacity: bytes(capacity)?,
    })
}

fn bytes(text: &str) -> Option<f64> {
    [("M", MIB), ("K", 1024.0), ("G", 1024.0 * MIB), ("B", 1.0)]
        .iter()
        .find_map(|(unit, bytes)| Some(quantity(text, unit)? * bytes))
}

fn quantity(text: &str, unit: &str) -> Option<f64> {
    text.strip_suffix(unit)?.parse().ok().filter(|number| (0.0..LARGEST_NUMBER).contains(number))
}

#[cfg(test)]
mod tests {
    use super::*;

    const PAUSE: &str = "GC(7) Pause Full (System.gc()) 8M->1M(20M) 250.000ms";

    #[test]
    fn reads_a_pause_behind_any_decorators() {
        let heap = Change { before: 8.0 * MIB, after: MIB, capacity: 20.0 * MIB };
        for (prefix, time) in [
            ("[1.500s][info][gc] ", Some(1.5)),
            ("[1500ms][info ][gc     ] ", Some(1.5)),
            ("[1970-01-01T01:00:09.000+0100][1.500s][4242][gc] ", Some(1.5)),
            ("[1970-01-01T01:00:09.250+0100][gc] ", Some(9.25)),
            ("[host] took [3s] so far[1.500s][info][gc] ", Some(1.5)),
            ("[info][gc] ", None),
            ("", None),
        ] {
            let message = Message::Pause { name: "Full (System.gc())", heap, seconds: 0.25 };
            let text = format!("{prefix}{PAUSE}\r\n");
            assert_eq!(parse(&text), Some(Line { time, id: Some(7), message }), "{text}");
        }
    }

    #[test]
    fn takes_no_pause_from_a_line_that_is_cut_short() {
        let text = format!("[1.500s][info][gc] {PAUSE}");
        for end in 0..text.len() {
            let message = parse(&text[..end]).map(|line| line.message);
            assert!(matches!(message, None | Some(Message::Other)), "{}", &text[..end]);
        }
    }

    #[test]
    fn takes_only_finite_numbers() {
        for length in ["NaN", "inf", "-1", "1e300"] {
            let text = format!("[1s] GC(0) Pause Remark 1M->1M(2M) {length}ms");
            assert_eq!(parse(&text).unwrap().message, Message::Other);
        }
    }
}
