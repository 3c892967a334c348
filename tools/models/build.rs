//! Lifts each protocol's code out of the library's source, into a module beside its model: once as
//! it is, and once for each way of weakening it.

use std::fmt::Write;
use std::path::Path;
use std::{env, fs};

/// A file, the `impl` that its items go in if any, and text from the first line of each item.
type Excerpt = (&'static str, &'static str, &'static [&'static str]);

struct Mutant {
    name: &'static str,
    /// Text that occurs once in the excerpts, and what replaces it.
    edit: [&'static str; 2],
    /// Part of the message that the model must fail with.
    failure: &'static str,
}

struct Protocol {
    model: &'static str,
    excerpts: &'static [Excerpt],
    mutants: &'static [Mutant],
}

const SAFEPOINT: Protocol = Protocol {
    model: "safepoint",
    excerpts: &[("mutator/safepoint.rs", "", &[""])],
    mutants: &[
        Mutant {
            name: "resuming_with_a_release_store",
            edit: ["suspended.store(false, SeqCst)", "suspended.store(false, Release)"],
            failure: "Causality violation",
        },
        Mutant {
            name: "resuming_with_an_acquire_load",
            edit: ["|gate| gate.closed.load(SeqCst)", "|gate| gate.closed.load(Acquire)"],
            failure: "Causality violation",
        },
        Mutant {
            name: "opening_with_a_relaxed_store",
            edit: ["closed.store(false, SeqCst)", "closed.store(false, Relaxed)"],
            failure: "Causality violation",
        },
        Mutant {
            name: "notifying_without_the_lock",
            edit: ["drop(gate.mutators.lock());", ""],
            failure: "deadlock",
        },
        Mutant {
            name: "waking_no_other_sleeper",
            edit: ["if has_others {", "if has_others && false {"],
            failure: "deadlock",
        },
        Mutant {
            name: "leaving_during_a_pause",
            edit: ["if !self.closed.load(SeqCst) {", "if true {"],
            failure: "deadlock",
        },
    ],
};

const TERMINATION: Protocol = Protocol {
    model: "termination",
    excerpts: &[(
        "trace/tasks.rs",
        "",
        &["const SOLO_QUOTA", "const SHARED_QUOTA", "const WORTH_SHARING", "pub fn drain<"],
    )],
    mutants: &[
        Mutant {
            name: "leaving_with_a_packet_in_the_deque",
            edit: ["deque.pop().or_else(", "None.or_else("],
            failure: "a task was lost",
        },
        Mutant {
            name: "giving_up_without_the_deque",
            edit: ["stack.extend(std::iter::from_fn(|| deque.pop()).flatten());", ""],
            failure: "a task was lost",
        },
        Mutant {
            name: "stealing_without_being_counted",
            edit: ["active.fetch_add(1, SeqCst);", ""],
            failure: "exceeded maximum number of branches",
        },
        Mutant {
            name: "sharing_with_plain_stores",
            edit: ["work::<true>", "work::<false>"],
            failure: "Causality violation",
        },
    ],
};

const BARRIER: Protocol = Protocol {
    model: "barrier",
    excerpts: &[
        ("space/remembered.rs", "", &["const BATCH", "#[derive(Default)]", "impl Remembered"]),
        ("space/snapshot.rs", "", &["#[derive(Default)]", "impl Snapshot"]),
        ("space/snapshot.rs", "impl Space", &["fn shade("]),
        ("space/bitmap.rs", "impl Bitmap", &["fn bit(", "fn get(", "fn set<", "fn addresses("]),
        ("object/reference.rs", "impl ObjectRef", &["fn is_watched(", "fn unwatch("]),
        ("mutator/barrier.rs", "", &["const REPORT_BATCH"]),
        (
            "mutator/barrier.rs",
            "impl Mutator",
            &[
                "fn keep_in_snapshot(",
                "fn shade_reported(",
                "fn report_replaced(",
                "fn log_slot(",
                "fn log_any_slot(",
                "fn log_object(",
            ],
        ),
    ],
    mutants: &[
        Mutant {
            name: "logging_before_reporting",
            edit: [
                "self.report_replaced(slot /",
                "self.remembered.borrow_mut().log_slots(self.space(), 0, Bitmap::bit(slot)); \
                 self.report_replaced(slot /",
            ],
            failure: "the snapshot lost",
        },
        Mutant {
            name: "unwatching_before_reporting",
            edit: [
                "&& object.is_watched() {",
                "&& object.is_watched() { self.remembered.borrow_mut().log_object(object);",
            ],
            failure: "the snapshot lost",
        },
        Mutant {
            name: "listing_a_card_by_an_earlier_load",
            edit: [
                "space.cards.word(card).fetch_or(bits, AcqRel)",
                "(space.cards.0.load(Relaxed), space.cards.0.fetch_or(bits, AcqRel)).0",
            ],
            failure: "not listed once",
        },
        Mutant {
            name: "shading_with_plain_stores",
            edit: ["marks.set::<true>", "marks.set::<false>"],
            failure: "shaded twice",
        },
    ],
};

/// The item whose first line has `start`, in source that rustfmt has laid out. With no `start`,
/// all that follows the imports.
fn item(source: &str, start: &str) -> Option<String> {
    if start.is_empty() {
        return Some(source[source.rfind("\nuse ")? + 1..].split_once(";\n")?.1.into());
    }
    let mut lines = source.lines().skip_while(|line| !line.contains(start)).peekable();
    let indent = lines.peek()?.find(|c| c != ' ')?;
    let mut text = String::new();
    for line in lines {
        writeln!(text, "{line}").unwrap();
        if line.find(|c| c != ' ') == Some(indent) && line.ends_with([';', '}']) {
            return Some(text);
        }
    }
    None
}

fn lift(&(file, within, starts): &Excerpt) -> String {
    let path = format!("../../src/{file}");
    println!("cargo::rerun-if-changed={path}");
    let source = fs::read_to_string(path).unwrap();
    let find = |start| item(&source, start).unwrap_or_else(|| panic!("{file} has no `{start}`"));
    let items: String = starts.iter().copied().map(find).collect();
    if within.is_empty() { items } else { format!("{within} {{\n{items}}}\n") }
}

fn main() {
    let mut modules = String::new();
    for Protocol { model, excerpts, mutants } in [SAFEPOINT, TERMINATION, BARRIER] {
        let code: String = excerpts.iter().map(lift).collect();
        writeln!(modules, "protocol!({model}, {{\n{code}}});").unwrap();
        for Mutant { name, edit: [from, to], failure } in mutants {
            assert_eq!(code.matches(from).count(), 1, "the mutant {name} needs one `{from}`");
            let code = code.replace(from, to);
            writeln!(modules, "mutant!({model}, {name}, {failure:?}, {{\n{code}}});").unwrap();
        }
    }
    fs::write(Path::new(&env::var_os("OUT_DIR").unwrap()).join("protocols.rs"), modules).unwrap();
}
