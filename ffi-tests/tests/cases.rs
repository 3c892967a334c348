//! Runs each C case in a process of its own: in each program that has it, on each collector,
//! in each mode. A test's name is `file::case/program/collector/mode`. See `harness/harness.h`.

use libtest_mimic::{Arguments, Failed, Trial};
use std::os::unix::process::ExitStatusExt;
use std::path::{Path, PathBuf};
use std::process::Command;

const LIBRARY_FOLDER: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../build/lib");
const SIGABRT: i32 = 6;
const SIGALRM: i32 = 14;

/// Each collector's name, its options, and the needs of a case that it meets.
const COLLECTORS: [(&str, &str, &[&str]); 8] = [
    ("parallel", "", MOVING),
    ("parallel4", "-XX:+UseParallelGC -XX:ParallelGCThreads=4", MOVING),
    ("serial", "-XX:+UseSerialGC", MOVING),
    ("unmoving4", "-XX:-MoveObjects -XX:ParallelGCThreads=4", &["collects", "generations"]),
    ("cms", "-XX:+UseConcMarkSweepGC", MOVING),
    (
        "cms-busy",
        "-XX:+UseConcMarkSweepGC -XX:CMSInitiatingOccupancyFraction=0 -XX:ConcGCThreads=2",
        MOVING,
    ),
    ("marksweep", "-XX:+UseMarkSweepGC", &["collects", "blocks"]),
    ("epsilon", "-XX:+UseEpsilonGC", &["blocks"]),
];
const MOVING: &[&str] = &["collects", "generations", "moves"];
/// Each program that `build.rs` compiles, and what else it is linked with.
const PROGRAMS: [(&str, &[&str]); 4] =
    [("O2", &[]), ("O3", &[]), ("sanitized", &["-fsanitize=address"]), ("cxx", &["-lstdc++"])];
const VERIFY: &str = "-XX:+VerifyBeforeGC -XX:+VerifyAfterGC";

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

    /// The name and the options of each configuration that the case runs in.
    fn configurations(&self) -> Vec<(String, String)> {
        if self.needs.iter().any(|need| need == "once") {
            return vec![("once".into(), String::new())];
        }
        let mut all = Vec::new();
        for (collector, selection, meets) in COLLECTORS {
            if !self.needs.iter().all(|need| meets.contains(&need.as_str())) {
                continue;
            }
            let mut modes = vec![("plain", String::new()), ("verify", VERIFY.into())];
            if meets.contains(&"collects") && self.stress_interval != 0 {
                let stress = format!("{VERIFY} -XX:GCStressInterval={}", self.stress_interval);
                modes.push(("stress", stress));
            }
            for (mode, checks) in modes {
                all.push((format!("{collector}/{mode}"), format!("{selection} {checks}")));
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
    command.env_remove("TENURE_OPTIONS").env_remove("LD_LIBRARY_PATH").env_remove("ASAN_OPTIONS");
    command
}

fn run(mut command: Command, may_warn: bool, aborts_with: Option<String>) -> Result<(), Failed> {
    let output = command.output()?;
    let [stdout, stderr] = [&output.stdout, &output.stderr].map(|s| String::from_utf8_lossy(s));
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
        return Ok(());
    }
    let outcome = match output.status.signal() {
        Some(SIGALRM) => "the time limit".into(),
        _ => output.status.to_string(),
    };
    Err(format!("expected {expected}, got {outcome}\n{stdout}{stderr}to repeat: {command:?}")
        .into())
}

fn main() {
    let mut trials = Vec::new();
    for (build, libraries) in PROGRAMS {
        let program = link(build, libraries);
        let list = command(&program).output().unwrap();
        assert!(list.status.success() && !list.stdout.is_empty(), "no cases: {list:?}");
        for case in String::from_utf8(list.stdout).unwrap().lines().map(Case::parse) {
            for (configuration, options) in case.configurations() {
                let name = format!("{}::{}/{build}/{configuration}", case.file, case.name);
                let (mut command, aborts_with) = (command(&program), case.aborts_with.clone());
                let may_warn = case.may_warn && options.contains(VERIFY);
                command.args([&case.name, &options]);
                trials.push(Trial::test(name, move || run(command, may_warn, aborts_with)));
            }
        }
    }
    libtest_mimic::run(&Arguments::from_args(), trials).exit()
}
