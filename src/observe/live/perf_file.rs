//! HotSpot's hsperfdata file. It is rewritten by a thread of its own and is never mapped, so a slow
//! or full disk reaches no pause.

use super::Process;
use super::counters::{Unit, Value, each_counter};
use crate::error::{Result, ensure};
use crate::observe::text::command_line;
use crate::os;
use std::fs::{self, DirBuilder, File};
use std::io::{ErrorKind, Seek};
use std::os::fd::AsRawFd;
use std::os::unix::fs::{DirBuilderExt, MetadataExt, OpenOptionsExt};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::thread::JoinHandle;
use std::time::Duration;

const INTERVAL: Duration = Duration::from_millis(50);
/// Readers insist on whole pages, of any size that Linux uses.
const FILE_SIZE: u64 = 64 << 10;
const HEADER: usize = 32;
const ENTRY_HEADER: usize = 20;
const VARIABLE: u8 = 3;

pub struct PerfFile {
    path: String,
    file: File,
    command: String,
}

/// The user's directory, which no one else can change. The tools look for it in `/tmp` only.
fn own_directory() -> Result<String> {
    let path = format!("/tmp/hsperfdata_{}", os::user_name());
    let status = match DirBuilder::new().mode(0o755).create(&path) {
        Err(error) if error.kind() != ErrorKind::AlreadyExists => Err(error),
        _ => fs::symlink_metadata(&path),
    };
    let status = status.map_err(|error| format!("cannot create {path}: {error}"))?;
    ensure!(
        status.is_dir() && status.uid() == os::user_id() && status.mode() & 0o022 == 0,
        "{path} must be a directory, and no link, that only this user can write"
    );
    Ok(path)
}

impl PerfFile {
    pub fn create(process: &Process) -> Result<Self> {
        let path = format!("{}/{}", own_directory()?, process.id);
        let refuse = |error| format!("cannot write {path}: {error}");
        let mut options = File::options();
        options.write(true).create(true).mode(0o600).custom_flags(libc::O_NOFOLLOW);
        let file = options.open(&path).map_err(refuse)?;
        ensure!(os::claim(&file), "{path} is in use, by a JVM or by another container's process");
        let mut this = Self { path: path.clone(), file, command: command_line() };
        let zeroes = vec![0; FILE_SIZE as usize];
        os::write_without_signals(this.file.as_raw_fd(), &zeroes).map_err(refuse)?;
        this.update(process).map_err(refuse)?;
        Ok(this)
    }

    pub fn update(&mut self, process: &Process) -> std::io::Result<()> {
        let (mut image, mut count) = (vec![0; HEADER], 0);
        each_counter(process, &self.command, |name, value| {
            add_entry(&mut image, name, value);
            count += 1;
        });
        if count == 0 {
            return Ok(());
        }
        // The magic number; little-endian, version 2.0, accessible. Then the bytes used, those that
        // did not fit, when the layout last changed, the first entry's offset, and the entries.
        let numbers = [image.len() as u32, 0, 0, 0, HEADER as u32, count].map(u32::to_le_bytes);
        image[..8].copy_from_slice(&[0xCA, 0xFE, 0xC0, 0xC0, 1, 2, 0, 1]);
        image[8..HEADER].copy_from_slice(numbers.as_flattened());
        self.file.rewind()?;
        os::write_without_signals(self.file.as_raw_fd(), &image)
    }
}

fn add_entry(image: &mut Vec<u8>, name: &str, value: Value) {
    let (kind, unit, elements, data) = match value {
        Value::Number(unit, number) => (b'J', unit, 0, number.to_le_bytes().to_vec()),
        Value::Text(text, room) => {
            let mut bytes = text.as_bytes()[..text.len().min(room - 1)].to_vec();
            bytes.resize(room, 0);
            (b'B', Unit::Text, room, bytes)
        }
    };
    let (start, data_offset) = (image.len(), (ENTRY_HEADER + name.len() + 1).next_multiple_of(8));
    let number = |value: usize| (value as u32).to_le_bytes();
    let is_supported = u8::from(name.starts_with("java."));
    let header = [
        number(data_offset + data.len()),
        number(ENTRY_HEADER),
        number(elements),
        [kind, is_supported, unit as u8, VARIABLE],
        number(data_offset),
    ];
    image.extend(header.as_flattened().iter().chain(name.as_bytes()));
    image.resize(start + data_offset, 0);
    image.extend(data);
}

impl Drop for PerfFile {
    fn drop(&mut self) {
        let _ = fs::remove_file(&self.path);
    }
}

pub struct Sampler {
    is_over: Arc<AtomicBool>,
    thread: Option<JoinHandle<()>>,
}

impl Sampler {
    pub fn start(process: &'static Process) -> Result<Self> {
        let is_over = Arc::new(AtomicBool::new(false));
        let told = is_over.clone();
        let sample = move || {
            while !told.load(SeqCst) {
                process.try_sample();
                std::thread::park_timeout(INTERVAL);
            }
        };
        let thread = os::spawn_without_signals("tenure-perf", sample)
            .map_err(|error| format!("cannot start a thread: {error}"))?;
        Ok(Self { is_over, thread: Some(thread) })
    }
}

impl Drop for Sampler {
    fn drop(&mut self) {
        self.is_over.store(true, SeqCst);
        if let Some(thread) = self.thread.take() {
            thread.thread().unpark();
            let _ = thread.join();
        }
    }
}
