//! What `jmap`, `jinfo`, `jstack` and `jcmd` can ask.

use super::threads::{explain, thread_dump};
use super::{Observed, Process};
use crate::error::{Result, ensure};
use crate::mutator::{Pause, try_without_fork};
use crate::object::Slot;
use crate::observe::hprof::create_private;
use crate::observe::resolve::Resolver;
use crate::observe::text::{alternatives, command_line, printable, unused_path};
use crate::observe::walk::klass_label;
use crate::observe::{DumpFile, Histogram, Inspection};
use crate::os;
use crate::registry::Scope;
use std::collections::BTreeMap;
use std::io::Write;
use std::time::{Duration, Instant};

/// How long the host's threads have to stop.
const PATIENCE: Duration = Duration::from_secs(5);
const VERSION: &str = concat!("Tenure version ", env!("CARGO_PKG_VERSION"));
const HELP: &str = "The following commands are available:
GC.class_histogram [-all]
GC.finalizer_info
GC.heap_dump [-all] [-overwrite] <path>
GC.heap_info
GC.run
Thread.print
VM.command_line
VM.flags [-all]
VM.system_properties
VM.uptime
VM.version
help
";

type Heap<'a> = &'a (dyn Observed + Sync);

pub fn run(process: &Process, request: &[String; 4]) -> Result<String> {
    let is_live = |argument: &str| match argument {
        "" | "-live" => Ok(true),
        "-all" => Ok(false),
        _ => Err(format!("{:.64} is neither -live nor -all", printable(argument))),
    };
    match request.each_ref().map(String::as_str) {
        ["jcmd", line, ..] => diagnostic_command(process, line),
        ["threaddump", ..] => diagnostic_command(process, "Thread.print"),
        ["properties", ..] => diagnostic_command(process, "VM.system_properties"),
        ["inspectheap", live, "", _] => histogram(process, is_live(live)?),
        ["inspectheap", live, path, _] => {
            let text = histogram(process, is_live(live)?)?;
            let written = create_private(path)?.write_all(text.as_bytes());
            written.map_err(|error| format!("cannot write {path:?}: {error}"))?;
            Ok(format!("Heap inspection file created: {}\n", printable(path)))
        }
        ["dumpheap", path, live, ""] => dump(process, path, is_live(live)?, false),
        ["dumpheap", ..] => Err("a dump cannot be compressed: leave out gz".into()),
        ["printflag", name, ..] => read_each(process, |heap| {
            let text = heap.observers().facts.options.flag_text(name);
            text.map(|text| text + "\n")
                .ok_or_else(|| format!("no such flag '{}'", printable(name)))
        }),
        [other, ..] => Err(format!("Operation {:.64} not recognized!", printable(other))),
    }
}

fn diagnostic_command(process: &Process, line: &str) -> Result<String> {
    let words = shlex::split(line).ok_or("the command has an unclosed quote")?;
    let mut words: Vec<_> = words.iter().map(String::as_str).collect();
    let takes = |words: &mut Vec<&str>, flag: &str| {
        words.extract_if(.., |word| word.strip_suffix("=true").unwrap_or(word) == flag).count() != 0
    };
    let (all, overwrite) = (takes(&mut words, "-all"), takes(&mut words, "-overwrite"));
    let options = |heap: Heap| heap.observers().facts.options.command_line();
    match (&words[..], all, overwrite) {
        (["GC.heap_dump", path], ..) => {
            dump(process, path.strip_prefix("filename=").unwrap_or(path), !all, overwrite)
        }
        (["GC.class_histogram"], _, false) => histogram(process, !all),
        (["VM.flags"], _, false) => read_each(process, |heap| {
            Ok(if all {
                heap.observers().facts.options.final_flags()
            } else {
                options(heap) + "\n"
            })
        }),
        (["GC.run"], false, false) => collect(process),
        (["GC.finalizer_info"], false, false) => {
            each(process, |heap| inspect(heap, Inspection::COMMAND, false, queued_finalizers))
        }
        (["GC.heap_info"], false, false) => {
            read_each(process, |heap| Ok(heap.observers().summary(&heap.stats()) + "\n"))
        }
        (["Thread.print"], false, false) => {
            let now = os::calendar_text(os::since_epoch(), c"%Y-%m-%d %H:%M:%S", true);
            let threads = read_each(process, |heap| Ok(thread_dump(heap.world())))?;
            Ok(format!("{now}\nFull thread dump {VERSION}:\n\n{threads}"))
        }
        (["VM.command_line"], false, false) => read_each(process, |heap| {
            Ok(format!(
                "VM Arguments:\njvm_args: {}\njava_command: {}\n",
                options(heap),
                command_line()
            ))
        }),
        (["VM.system_properties"], false, false) => {
            Ok(format!("java.vm.name=Tenure\njava.vm.version={}\n", env!("CARGO_PKG_VERSION")))
        }
        (["VM.uptime"], false, false) => read_each(process, |heap| {
            Ok(format!("{:.3} s\n", heap.observers().facts.born.elapsed().as_secs_f64()))
        }),
        (["VM.version"], false, false) => Ok(format!("{VERSION}\n")),
        ([] | ["help", ..], ..) => Ok(HELP.into()),
        _ => {
            Err(format!("Unknown diagnostic command or argument: {:.200}\n{HELP}", printable(line)))
        }
    }
}

/// The heaps that have asked for the listener, oldest first.
fn for_heaps<T>(process: &Process, mut ask: impl FnMut(Heap) -> Result<T>) -> Result<Vec<T>> {
    let heaps = process.heaps(|entry| entry.has_listener);
    heaps.iter().filter_map(|entry| entry.with(&mut ask)).collect()
}

/// Joins the heaps' answers, under headings if there are several.
fn each(process: &Process, ask: impl FnMut(Heap) -> Result<String>) -> Result<String> {
    let answers = for_heaps(process, ask)?;
    let heading = |number| if answers.len() > 1 { format!("Heap {number}:\n") } else { "".into() };
    Ok((1..).zip(&answers).map(|(number, answer)| heading(number) + answer).collect())
}

/// As `each`, for a question that stops no thread.
fn read_each(process: &Process, mut ask: impl FnMut(Heap) -> Result<String>) -> Result<String> {
    let deadline = Instant::now() + PATIENCE;
    loop {
        if let Some(answer) = try_without_fork(|| each(process, &mut ask)) {
            return answer;
        }
        ensure!(Instant::now() < deadline, "the host is waiting to fork");
        std::thread::sleep(Duration::from_millis(1));
    }
}

fn in_pause<T: Send>(heap: Heap, mut work: impl FnMut(&Pause) -> T + Send) -> Result<T> {
    let (deadline, mut answer) = (Instant::now() + PATIENCE, None);
    heap.world()
        .pause_for_outsider(deadline, &mut |pause| answer = Some(work(pause)))
        .map_err(explain)?;
    Ok(answer.expect("the pause ran"))
}

fn inspect<T: Send>(
    heap: Heap,
    inspection: Inspection,
    live: bool,
    mut look: impl FnMut(&Pause) -> T + Send,
) -> Result<T> {
    in_pause(heap, |pause| inspection.run(heap, pause, live, &mut look))
}

fn collect(process: &Process) -> Result<String> {
    let collected = for_heaps(process, |heap| {
        let count = || heap.stats().full_collections;
        in_pause(heap, |pause| {
            let before = count();
            Inspection::COMMAND.run(heap, pause, true, |_| count() != before)
        })
    })?;
    process.try_sample();
    Ok(match collected.contains(&false) {
        true => {
            "Not collected: the collector is Epsilon, or tn_collect_disable is in force\n".into()
        }
        false => String::new(),
    })
}

fn histogram(process: &Process, live: bool) -> Result<String> {
    let mut histogram = Histogram::default();
    for_heaps(process, |heap| {
        inspect(heap, Inspection::WALK, live, |pause| histogram.add_heap(pause))
    })?;
    Ok(histogram.to_string())
}

fn dump(process: &Process, path: &str, live: bool, overwrite: bool) -> Result<String> {
    let mut paths = alternatives(path);
    let reports = for_heaps(process, |heap| {
        let (path, start) = (paths.next().expect("the names never end"), Instant::now());
        // The dump that is there stays until the new one is whole.
        let written =
            if overwrite { unused_path(&format!("{path}.partial")) } else { path.clone() };
        let mut file = DumpFile::create(&written)?;
        let size = inspect(heap, Inspection::DUMP, live, |pause| file.write(pause))??;
        if overwrite {
            std::fs::rename(&written, &path)
                .map_err(|error| format!("cannot rename {written:?} to {path:?}: {error}"))?;
        }
        let (path, seconds) = (printable(&path), start.elapsed().as_secs_f64());
        Ok(format!(
            "Dumping heap to {path} ...\nHeap dump file created [{size} bytes in {seconds:.3} secs]\n"
        ))
    })?;
    Ok(reports.concat())
}

fn queued_finalizers(pause: &Pause) -> String {
    let (resolver, mut counts) = (Resolver::new(pause.space()), BTreeMap::<_, u64>::new());
    pause.registry().finalizers().scan_queue(Scope::All, &mut |slot: Slot| {
        let klass =
            resolver.precise(slot).map(|object| pause.space().klasses().of(object.header()));
        *counts.entry(klass.map_or("(cleaner)".into(), klass_label)).or_default() += 1;
    });
    if counts.is_empty() {
        return "No instances waiting for finalization found\n".into();
    }
    let mut rows = Vec::from_iter(counts);
    rows.sort_by_key(|row| std::cmp::Reverse(row.1));
    let heading = "Unreachable instances waiting for finalization\n#instances  class name\n";
    let rows = rows.iter().map(|(name, count)| format!("{count:10}  {name}\n"));
    format!("{heading}{:-<23}\n{}", "", rows.collect::<String>())
}
