//! Runs each C case in a process of its own: at each optimisation level, on each collector, in
//! each mode. A test's name is `file::case/level/collector/mode`. See `harness/harness.h`.

use libtest_mimic::{Arguments, Failed, Trial};
use std::os::unix::process::ExitStatusExt;
use std::path::{Path, PathBuf};
use std::process::Command;

const LIBRARY_FOLDER: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../build/lib");
const SIGABRT: i32 = 6;
const SIGALRM: i32 = 14;

const COLLECTORS: [(&str, &str); 4] = [
    ("parallel", ""),
    ("parallel4", "-XX:+UseParallelGC -XX:ParallelGCThreads=4"),
    ("serial", "-XX:+UseSerialGC"),
    ("epsilon", "-XX:+UseEpsilonGC"),
];
const VERIFY: &str = "-XX:+VerifyBeforeGC -XX:+VerifyAfterGC";

/// One line of a program's list of cases.
struct Case {
    file: String,
    name: String,
    once: bool,
    collects: bool,
    stress_interval: u32,
    aborts_with: Option<String>,
}

impl Case {
    fn parse(line: &str) -> Self {
        let fields: Vec<_> = line.split('\t').collect();
        let [file, name, once, collects, stress_interval, aborts_with] = fields[..] else {
            panic!("malformed case: {line}")
        };
        Self {
            file: Path::new(file).file_stem().unwrap().display().to_string(),
            name: name.into(),
            once: once == "1",
            collects: collects == "1",
            stress_interval: stress_interval.parse().unwrap(),
            aborts_with: (!aborts_with.is_empty()).then(|| aborts_with.into()),
        }
    }

    /// The name and the options of each configuration that the case runs in.
    fn configurations(&self) -> Vec<(String, String)> {
        if self.once {
            return vec![("once".into(), String::new())];
        }
        let mut all = Vec::new();
        for (collector, selection) in COLLECTORS {
            let collects = collector != "epsilon";
            if self.collects && !collects {
                continue;
            }
            let mut modes = vec![("plain", String::new()), ("verify", VERIFY.into())];
            if collects && self.stress_interval != 0 {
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

fn link(level: &str) -> PathBuf {
    let folder = Path::new(env!("OUT_DIR")).join(level);
    let (program, unfinished) = (folder.join("cases"), folder.join(std::process::id().to_string()));
    let status = Command::new(env!("LINKER"))
        .arg("-Wl,--whole-archive")
        .arg(folder.join("libcases.a"))
        .args(["-Wl,--no-whole-archive", "-L", LIBRARY_FOLDER, "-ltenure", "-ldl", "-pthread"])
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
    command.env_remove("TENURE_OPTIONS").env_remove("LD_LIBRARY_PATH");
    command
}

fn run(mut command: Command, aborts_with: Option<String>) -> Result<(), Failed> {
    let output = command.output()?;
    let [stdout, stderr] = [&output.stdout, &output.stderr].map(|s| String::from_utf8_lossy(s));
    let (passed, expected) = match aborts_with {
        Some(text) => (
            output.status.signal() == Some(SIGABRT)
                && stderr.starts_with("tenure: ")
                && stderr.contains(&text),
            format!("an abort with \"tenure: ...{text}...\""),
        ),
        None => (output.status.success() && stderr.is_empty(), "a quiet success".into()),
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
    for level in ["O2", "O3"] {
        let program = link(level);
        let list = command(&program).output().unwrap();
        assert!(list.status.success() && !list.stdout.is_empty(), "no cases: {list:?}");
        for case in String::from_utf8(list.stdout).unwrap().lines().map(Case::parse) {
            for (configuration, options) in case.configurations() {
                let name = format!("{}::{}/{level}/{configuration}", case.file, case.name);
                let (mut command, aborts_with) = (command(&program), case.aborts_with.clone());
                command.args([&case.name, &options]);
                trials.push(Trial::test(name, move || run(command, aborts_with)));
            }
        }
    }
    libtest_mimic::run(&Arguments::from_args(), trials).exit()
}
