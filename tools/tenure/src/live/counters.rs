//! A host's hsperfdata file: a header, and then entries that each have a name and a value.

use super::{FOLDER, unavailable};
use anyhow::{Context, Result};
use std::collections::{BTreeSet, HashMap};
use std::fs::{self, File};
use std::io::{ErrorKind, Read};
use std::path::{Path, PathBuf};

const FOLDER_PREFIX: &str = "hsperfdata_";
/// The magic number, little-endian, major version 2.
const START: [u8; 6] = [0xCA, 0xFE, 0xC0, 0xC0, 1, 2];
const MOST_BYTES: u64 = 1 << 20;

#[derive(Default)]
pub struct Counters {
    numbers: HashMap<String, u64>,
    texts: HashMap<String, String>,
}

impl Counters {
    pub fn of(pid: u32) -> Result<Self> {
        let missing = || unavailable(pid, "Tenure counters", "-XX:+UsePerfData");
        Self::try_of(pid)?.ok_or_else(missing)
    }

    /// None if the process has ended, or publishes no counters of Tenure's.
    pub fn try_of(pid: u32) -> Result<Option<Self>> {
        let mut bytes = Vec::new();
        let read = held_file(pid)
            .and_then(|path| File::open(path)?.take(MOST_BYTES).read_to_end(&mut bytes));
        match read {
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(None),
            other => other.with_context(|| format!("cannot read the counters of process {pid}"))?,
        };
        Ok(parse(&bytes).filter(|counters| counters.text("java.property.java.vm.name") == "Tenure"))
    }

    pub fn number(&self, name: &str) -> u64 {
        self.numbers.get(name).copied().unwrap_or_default()
    }

    pub fn text(&self, name: &str) -> &str {
        self.texts.get(name).map_or("", String::as_str)
    }
}

/// A host keeps its file open. One that a killed host left, or that someone else made, is not held
/// by the process that it is named for.
fn held_file(pid: u32) -> std::io::Result<PathBuf> {
    let (prefix, suffix) = (format!("{FOLDER}/{FOLDER_PREFIX}"), format!("/{pid}"));
    let is_own = |path: &str| path.starts_with(&prefix) && path.ends_with(&suffix);
    let mut descriptors = fs::read_dir(format!("/proc/{pid}/fd"))?.flatten().map(|it| it.path());
    let found = descriptors.find(|descriptor| {
        fs::read_link(descriptor).is_ok_and(|target| target.to_str().is_some_and(is_own))
            && descriptor.is_file()
    });
    found.ok_or(ErrorKind::NotFound.into())
}

/// The ids that have a file in some user's folder, in order.
pub fn candidates(folder: &Path) -> Result<BTreeSet<u32>> {
    let entries = fs::read_dir(folder).with_context(|| format!("cannot list {folder:?}"))?;
    let of_users = entries
        .flatten()
        .filter(|entry| entry.file_name().to_string_lossy().starts_with(FOLDER_PREFIX));
    let files = of_users.flat_map(|entry| fs::read_dir(entry.path())).flatten().flatten();
    Ok(files.filter_map(|file| file.file_name().to_str()?.parse().ok()).collect())
}

fn parse(file: &[u8]) -> Option<Counters> {
    let number_at = |bytes: &[u8], at: usize| {
        Some(u32::from_le_bytes(*bytes.get(at..)?.first_chunk()?) as usize)
    };
    let text = |bytes: &[u8]| {
        Some(String::from_utf8_lossy(bytes.split(|&byte| byte == 0).next()?).into_owned())
    };
    file.strip_prefix(&START)?;
    let mut rest = file.get(number_at(file, 24)?..)?;
    let mut counters = Counters::default();
    for _ in 0..number_at(file, 28)? {
        let (entry, after) = rest.split_at_checked(number_at(rest, 0)?)?;
        let name = text(entry.get(number_at(entry, 4)?..)?)?;
        let value = entry.get(number_at(entry, 16)?..)?;
        match entry[12] {
            b'J' => _ = counters.numbers.insert(name, u64::from_le_bytes(*value.first_chunk()?)),
            _ => _ = counters.texts.insert(name, text(value)?),
        }
        rest = after;
    }
    Some(counters)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn file_with_one_number() -> Vec<u8> {
        let words = |words: &[u32]| words.iter().flat_map(|word| word.to_le_bytes()).collect();
        let header = [[&START[..], &[0, 1]].concat(), words(&[64, 0, 0, 0, 32, 1])];
        let entry = [words(&[32, 20, 0, b'J'.into(), 24]), b"abc\0".to_vec(), words(&[7, 1])];
        [header.concat(), entry.concat()].concat()
    }

    #[test]
    fn reads_a_whole_file_and_survives_a_damaged_one() {
        let file = file_with_one_number();
        assert_eq!(parse(&file).unwrap().number("abc"), (1 << 32) + 7);
        assert!((0..file.len()).all(|end| parse(&file[..end]).is_none()));
        // The count, and the entry's length and two offsets.
        for at in [28, 32, 36, 48] {
            let mut damaged = file.clone();
            damaged[at..at + 4].fill(0xFF);
            assert!(parse(&damaged).is_none());
        }
        let mut endless = file;
        endless[28..36].copy_from_slice(&[0xFF, 0xFF, 0xFF, 0xFF, 0, 0, 0, 0]);
        assert!(parse(&endless).is_none());
    }

    #[test]
    fn finds_each_users_files() {
        let folder = tempfile::tempdir().unwrap();
        for name in ["hsperfdata_a/120", "hsperfdata_a/notes", "hsperfdata_b/31", "other/5"] {
            let path = folder.path().join(name);
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(path, "").unwrap();
        }
        assert_eq!(candidates(folder.path()).unwrap(), [31, 120].into());
    }
}
