//! Runs each C case in a process of its own: in each program that has it, on each collector,
//! in each mode that suits them. A test's name is `file::case/program/collector/mode`.
//! See `harness/harness.h`. `TENURE_TEST_PROGRAM` names a build of the cases to run in place of
//! those of `build.rs`, and `TENURE_TEST_RUNNER` an emulator for it. `TENURE_TEST_THREADED` lists
//! files, and limits the others to the concurrent collectors.

use libtest_mimic::{Arguments, Completion, Failed, Trial};
use std::os::unix::process::ExitStatusExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::time::Instant;

const LIBRARY_FOLDER: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../build/lib");
const SIGABRT: i32 = 6;
const SIGALRM: i32 = 14;
/// See `runtime/unmeasured.c`.
const CANNOT_RUN: i32 = 77;

/// A way to set up the heap.
struct Collector {
    name: &'static str,
    options: &'static str,
    /// The needs of a case that it meets.
    meets: &'static [&'static str],
    runs: Runs,
}

enum Runs {
    Everything,
    /// For a variant of another row: no slow cases.
    Variant,
    /// For a variant that is slow: at `-O2`, and only the files whose names start in these ways.
    Files(&'static [&'static str]),
}

const MOVING: &[&str] = &["collects", "generations", "moves", "no-cycles"];
const BUSY: Runs = Runs::Files(&[
    "graph",
    "threads",
    "barriers",
    "references",
    "finalizers",
    "unloading",
    "fibers",
    "pinning",
    "ephemerons",
    "interning",
    "weak_hook",
]);
const COLLECTORS: [Collector; 13] = [
    Collector { name: "parallel", options: "", meets: MOVING, runs: Runs::Everything },
    Collector {
        name: "parallel4",
        options: "-XX:+UseParallelGC -XX:ParallelGCThreads=4",
        meets: MOVING,
        runs: Runs::Variant,
    },
    Collector {
        name: "serial",
        options: "-XX:+UseSerialGC",
        meets: MOVING,
        runs: Runs::Everything,
    },
    Collector {
        name: "unmoving4",
        options: "-XX:-MoveObjects -XX:ParallelGCThreads=4",
        meets: &["collects", "generations", "no-cycles"],
        runs: Runs::Variant,
    },
    Collector {
        name: "cms",
        options: "-XX:+UseConcMarkSweepGC",
        meets: &["collects", "generations", "moves", "cycles", "cms"],
        runs: Runs::Everything,
    },
    Collector {
        name: "cms-unmoving",
        options: "-XX:+UseConcMarkSweepGC -XX:-MoveObjects",
        meets: &["collects", "generations", "cycles", "cms"],
        runs: Runs::Files(&["cycle_"]),
    },
    Collector {
        name: "cms-busy",
        options: "-XX:+UseConcMarkSweepGC -XX:CMSInitiatingOccupancyFraction=0 -XX:ConcGCThreads=2",
        meets: &["collects", "generations", "moves"],
        runs: BUSY,
    },
    Collector {
        name: "cms-busy-unmoving",
        options: "-XX:+UseConcMarkSweepGC -XX:CMSInitiatingOccupancyFraction=0 -XX:-MoveObjects",
        meets: &["collects", "generations"],
        runs: Runs::Files(&["graph"]),
    },
    Collector {
        name: "g1",
        options: "-XX:+UseG1GC",
        meets: &["collects", "generations", "moves", "cycles", "g1"],
        runs: Runs::Everything,
    },
    Collector {
        name: "g1-unmoving",
        options: "-XX:+UseG1GC -XX:-MoveObjects",
        meets: &["collects", "generations", "cycles", "g1"],
        runs: Runs::Files(&["cycle_", "graph"]),
    },
    Collector {
        name: "g1-busy",
        options: "-XX:+UseG1GC -XX:InitiatingHeapOccupancyPercent=0 -XX:ConcGCThreads=2 \
                  -XX:G1HeapWastePercent=0 -XX:G1MixedGCLiveThresholdPercent=100 \
                  -XX:G1HeapRegionSize=64k -XX:G1MixedGCCountTarget=3",
        meets: &["collects", "generations", "moves", "g1"],
        runs: BUSY,
    },
    Collector {
        name: "marksweep",
        options: "-XX:+UseMarkSweepGC",
        meets: &["collects", "blocks", "no-cycles"],
        runs: Runs::Everything,
    },
    Collector {
        name: "epsilon",
        options: "-XX:+UseEpsilonGC",
        meets: &["blocks", "no-cycles"],
        runs: Runs::Everything,
    },
];
/// Each program that `build.rs` compiles, and what else it is linked with.
const PROGRAMS: [(&str, &[&str]); 5] = [
    ("O2", &[]),
    ("O3", &[]),
    ("sanitized", &["-fsanitize=address"]),
    ("cxx", &["-lstdc++"]),
    ("soak", &[]),
];
const VERIFY: &str = "-XX:+VerifyBeforeGC -XX:+VerifyAfterGC";
/// qemu 7 keeps a record for each reserved page, which at the default limit takes half a second.
const EMULATED: &str = "-Xmx2g";
const RUNS_PER_REPORT: usize = 100;

/// One line of a program's list of cases.
struct Case {
    file: String,
    name: String,
    needs: Vec<String>,
    stress_interval: u32,
    may_warn: bool,
    aborts_with: Option<String>,
}

impl Case {
    fn parse(line: &str) -> Self {
        let fields: Vec<_> = line.split('\t').collect();
        let [file, name, needs, stress_interval, may_warn, aborts_with] = fields[..] else {
            panic!("malformed case: {line}")
        };
        Self {
            file: Path::new(file).file_stem().unwrap().display().to_string(),
            name: name.into(),
            needs: needs.split_whitespace().map(String::from).collect(),
            stress_interval: stress_interval.parse().unwrap(),
            may_warn: may_warn == "1",
            aborts_with: (!aborts_with.is_empty()).then(|| aborts_with.into()),
        }
    }

    fn is_slow(&self) -> bool {
        self.needs.iter().any(|need| need == "slow")
    }

    fn runs_on(&self, collector: &Collector, build: &str) -> bool {
        let is_wanted = std::env::var("TENURE_TEST_THREADED").map_or(true, |files| {
            files.split_whitespace().any(|file| file == self.file)
                || !collector.meets.contains(&"no-cycles")
        });
        is_wanted
            && self
                .needs
                .iter()
                .all(|need| need == "slow" || collector.meets.contains(&need.as_str()))
            && match collector.runs {
                Runs::Everything => true,
                _ if self.is_slow() => false,
                Runs::Variant => true,
                Runs::Files(files) => {
                    build == "O2" && files.iter().any(|start| self.file.starts_with(start))
                }
            }
    }

    /// The name and the options of each configuration that the case runs in.
    fn configurations(&self, build: &str) -> Vec<(String, String)> {
        if self.is_slow() && build != "O2" {
            return Vec::new();
        }
        if self.needs.iter().any(|need| need == "once") {
            return vec![("once".into(), String::new())];
        }
        let mut all = Vec::new();
        for collector in COLLECTORS.iter().filter(|collector| self.runs_on(collector, build)) {
            let Collector { name, options, meets, .. } = collector;
            let mut modes = vec![("plain", String::new()), ("verify", VERIFY.into())];
            if meets.contains(&"collects") && self.stress_interval != 0 {
                let stress = format!("{VERIFY} -XX:GCStressInterval={}", self.stress_interval);
                modes.push(("stress", stress));
            }
            // The optimiser changes only the host's code: the default collector covers that, and
            // MarkSweep its blocks.
            if build == "O3" && !options.is_empty() {
                modes.truncate(usize::from(*name == "marksweep"));
            }
            // Serial is the default collector less its helpers, which small cases never wake.
            if self.is_slow() || *name == "serial" {
                modes.truncate(1);
            }
            for (mode, checks) in modes {
                all.push((format!("{name}/{mode}"), format!("{options} {checks}")));
            }
        }
        all
    }
}

fn link(build: &str, libraries: &[&str]) -> PathBuf {
    let folder = Path::new(env!("OUT_DIR")).join(build);
    let (program, unfinished) = (folder.join("cases"), folder.join(std::process::id().to_string()));
    let status = Command::new(env!("LINKER"))
        .arg("-Wl,--whole-archive")
        .arg(folder.join("libcases.a"))
        .args(["-Wl,--no-whole-archive", "-L", LIBRARY_FOLDER, "-ltenure", "-ldl", "-pthread"])
        .args(libraries)
        .args(["-Xlinker", "-rpath", "-Xlinker", LIBRARY_FOLDER, "-o"])
        .arg(&unfinished)
        .status()
        .unwrap();
    assert!(status.success(), "cannot link with build/lib/libtenure.so: run `make test-ffi`");
    // Another run of the suite may be using the program.
    std::fs::rename(unfinished, &program).unwrap();
    program
}

fn command(program: &Path) -> Command {
    let mut command = Command::new(program);
    if let Some(runner) = std::env::var_os("TENURE_TEST_RUNNER") {
        command = Command::new(runner);
        command.arg(program);
    }
    command.env_remove("TENURE_OPTIONS").env_remove("LD_LIBRARY_PATH").env_remove("ASAN_OPTIONS");
    command
}

fn run(
    mut command: Command,
    may_warn: bool,
    aborts_with: Option<String>,
) -> Result<Completion, Failed> {
    let output = command.output()?;
    if output.status.code() == Some(CANNOT_RUN) {
        return Ok(Completion::ignored_with("it measures the process"));
    }
    let [stdout, stderr] = [&output.stdout, &output.stderr].map(|s| String::from_utf8_lossy(s));
    // AddressSanitizer says this of every host with fibers.
    let is_notice = |line: &&str| line.contains("ASan doesn't fully support makecontext");
    let stderr: String = stderr.split_inclusive('\n').filter(|line| !is_notice(line)).collect();
    let quiet = stderr.lines().all(|line| may_warn && line.starts_with("tenure: warning:"));
    let (passed, expected) = match aborts_with {
        Some(text) => (
            output.status.signal() == Some(SIGABRT)
                && stderr.starts_with("tenure: ")
                && text.split(" & ").all(|part| stderr.contains(part)),
            format!("an abort with \"tenure: ...{text}...\""),
        ),
        None => (output.status.success() && quiet, "a quiet success".into()),
    };
    if passed {
        return Ok(Completion::Completed);
    }
    let outcome = match output.status.signal() {
        Some(SIGALRM) => "the time limit".into(),
        _ => output.status.to_string(),
    };
    Err(format!("expected {expected}, got {outcome}\n{stdout}{stderr}to repeat: {command:?}")
        .into())
}

/// For a slow build: tells of a failure at once, and now and then of how far the runs have come.
fn report(name: &str, result: &Result<Completion, Failed>, start: Instant) {
    static DONE: AtomicUsize = AtomicUsize::new(0);
    let done = DONE.fetch_add(1, Relaxed) + 1;
    if let Err(failure) = result {
        eprintln!("FAILED {name}: {}", failure.message().unwrap_or_default());
    } else if done.is_multiple_of(RUNS_PER_REPORT) {
        eprintln!("{done} runs in {} s, up to {name}", start.elapsed().as_secs());
    }
}

fn main() {
    let (mut trials, start) = (Vec::new(), Instant::now());
    let variant = std::env::var_os("TENURE_TEST_PROGRAM");
    let (is_variant, is_emulated) =
        (variant.is_some(), std::env::var_os("TENURE_TEST_RUNNER").is_some());
    let programs = match variant {
        Some(program) => vec![("O2", program.into())],
        None => PROGRAMS.map(|(build, libraries)| (build, link(build, libraries))).into(),
    };
    for (build, program) in programs {
        let list = command(&program).output().unwrap();
        assert!(list.status.success() && !list.stdout.is_empty(), "no cases: {list:?}");
        for case in String::from_utf8(list.stdout).unwrap().lines().map(Case::parse) {
            for (configuration, options) in case.configurations(build) {
                let name = format!("{}::{}/{build}/{configuration}", case.file, case.name);
                let (mut command, aborts_with) = (command(&program), case.aborts_with.clone());
                let may_warn = case.may_warn && options.contains(VERIFY);
                let is_limited = is_emulated && configuration != "once"; // Some test the defaults.
                let options = if is_limited { format!("{EMULATED} {options}") } else { options };
                command.args([&case.name, &options]);
                trials.push(Trial::ignorable_test(name.clone(), move || {
                    let result = run(command, may_warn, aborts_with);
                    if is_variant {
                        report(&name, &result, start);
                    }
                    result
                }));
            }
        }
    }
    libtest_mimic::run(&Arguments { quiet: true, ..Arguments::from_args() }, trials).exit()
}
