//! `tenure report`: a log as one page.

mod charts;
mod figures;
mod findings;
mod page;

use anyhow::{Context, Result, ensure};
use figures::Figures;
use findings::Verdict;
use std::io::{self, Read, Write};
use std::path::Path;

/// Writes the page, and prints its findings. It replaces no file but an earlier report.
pub fn write(log_path: &Path, page_path: Option<&Path>) -> Result<()> {
    let is_piped = log_path == Path::new("-");
    let name = log_path.file_name().filter(|_| !is_piped).unwrap_or("gc.log".as_ref());
    let mut beside_log = log_path.with_file_name(name).into_os_string();
    beside_log.push(".html");
    let page_path = page_path.unwrap_or(beside_log.as_ref());
    ensure!(
        is_replaceable(page_path)?,
        "{page_path:?} exists and is not a report: choose another --output"
    );

    let log = crate::log::read(log_path)?;
    let figures = Figures::new(&log.run);
    let checks = findings::check(&log.run, &figures);
    let page = page::render(&name.to_string_lossy(), &log, &figures, &checks)?;
    std::fs::write(page_path, page).with_context(|| format!("cannot write {page_path:?}"))?;

    let mut out = io::stdout().lock();
    writeln!(out, "{}", page::summary(&log))?;
    for check in &checks {
        match &check.verdict {
            Verdict::Found { evidence, advice } => {
                writeln!(out, "\n{}: {evidence}\n  {advice}\n", check.fault)?;
            }
            Verdict::Clear => writeln!(out, "No {}.", check.fault.to_lowercase())?,
            Verdict::Unchecked(reason) => {
                writeln!(out, "Not checked: {}, which {reason}.", check.fault.to_lowercase())?;
            }
        }
    }
    Ok(writeln!(out, "Wrote {}", page_path.display())?)
}

fn is_replaceable(path: &Path) -> Result<bool> {
    if !path.is_file() {
        return Ok(true);
    }
    let signature = page::SIGNATURE.as_bytes();
    let mut start = Vec::new();
    let file = std::fs::File::open(path).with_context(|| format!("cannot open {path:?}"))?;
    file.take(signature.len() as u64).read_to_end(&mut start)?;
    Ok(signature.starts_with(&start))
}
