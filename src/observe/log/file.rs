//! A log file and its rotation.
//!
//! 1. A regular file has one writer, which holds a lock on it. Another heap or process that is
//!    given the same path takes `path-2`, and so on. So does a forked child.
//! 2. Rotation renames the file to `path.N`: the first of those that is missing, or the oldest.
//! 3. A link, a pipe or a device is only ever appended to.

use crate::observe::text::{alternatives, expand_path};
use crate::options::Rotation;
use crate::os;
use std::fs::{self, File};
use std::io::Result;
use std::mem::ManuallyDrop;
use std::os::fd::AsRawFd;
use std::path::PathBuf;
use std::time::Duration;

pub(super) struct LogFile {
    /// Absolute, since the host may change its directory.
    directory: PathBuf,
    pattern: String,
    rotation: Rotation,
    birthday: Duration,
    /// Who opened it, and where. No path if it is not a regular file.
    process: u32,
    path: Option<PathBuf>,
    file: ManuallyDrop<File>,
    written: usize,
    /// The number that the next rotation takes, once there has been one.
    next: Option<usize>,
    /// Whether a failed write may have left half a line.
    is_torn: bool,
}

fn append_to(path: &PathBuf) -> Result<File> {
    File::options().create(true).append(true).open(path)
}

impl Drop for LogFile {
    /// A forked child may have closed the descriptor, and given its number to a file of its own.
    fn drop(&mut self) {
        if self.process == std::process::id() {
            // SAFETY: it is not used again.
            unsafe { ManuallyDrop::drop(&mut self.file) }
        }
    }
}

impl LogFile {
    pub fn open(pattern: &str, rotation: Rotation, birthday: Duration) -> Result<Self> {
        let directory =
            if pattern.starts_with('/') { "/".into() } else { std::env::current_dir()? };
        Self::open_in(directory, pattern, rotation, birthday)
    }

    fn open_in(
        directory: PathBuf,
        pattern: &str,
        rotation: Rotation,
        birthday: Duration,
    ) -> Result<Self> {
        let try_path = |name: String| -> Result<_> {
            let path = directory.join(name);
            let file = append_to(&path)?;
            let is_regular = path.symlink_metadata()?.is_file();
            Ok((!is_regular || os::claim(&file)).then_some((is_regular.then_some(path), file)))
        };
        let (path, file) = alternatives(&expand_path(pattern, birthday))
            .find_map(|name| try_path(name).transpose())
            .expect("the names never end")?;
        let has_earlier_log = path.is_some() && file.metadata()?.len() != 0;
        let mut this = Self {
            directory,
            pattern: pattern.into(),
            rotation,
            birthday,
            process: std::process::id(),
            path,
            file: ManuallyDrop::new(file),
            written: 0,
            next: None,
            is_torn: false,
        };
        match rotation.count {
            0 if has_earlier_log => this.file.set_len(0)?,
            _ if has_earlier_log => this.rotate()?,
            _ => {}
        }
        Ok(this)
    }

    pub fn write(&mut self, lines: &[u8]) -> Result<()> {
        if self.process != std::process::id() {
            // The inherited file is still open here, and so locked, even if the parent has gone.
            *self =
                Self::open_in(self.directory.clone(), &self.pattern, self.rotation, self.birthday)?;
        }
        if std::mem::replace(&mut self.is_torn, true) {
            os::write_without_signals(self.file.as_raw_fd(), b"\n")?;
        }
        os::write_without_signals(self.file.as_raw_fd(), lines)?;
        self.is_torn = false;
        self.written += lines.len();
        let Rotation { count, size } = self.rotation;
        if count != 0 && size != 0 && self.written >= size { self.rotate() } else { Ok(()) }
    }

    /// If it fails, the file that is open stays in use.
    fn rotate(&mut self) -> Result<()> {
        let Some(path) = &self.path else { return Ok(()) };
        // Zero-padded, so that the names sort.
        let digits = (self.rotation.count - 1).to_string().len();
        let archive = |number: usize| {
            let mut name = path.clone().into_os_string();
            name.push(format!(".{number:0digits$}"));
            name
        };
        let age = |&number: &usize| fs::metadata(archive(number)).and_then(|it| it.modified()).ok();
        let number = self.next.or_else(|| (0..self.rotation.count).min_by_key(age)).unwrap_or(0);
        match fs::rename(path, archive(number)) {
            // Someone has moved or removed it, or the last rotation could not create it.
            Err(error) if error.kind() == std::io::ErrorKind::NotFound => {}
            renamed => self.next = renamed.map(|()| Some((number + 1) % self.rotation.count))?,
        }
        (*self.file, self.written) = (append_to(path)?, 0);
        os::claim(&self.file);
        Ok(())
    }
}
