//! The client's side of HotSpot's attach protocol.

use super::{FOLDER, unavailable};
use crate::text::printable;
use anyhow::{Context, Result, bail, ensure};
use std::io::{self, ErrorKind, Read, Write};
use std::os::unix::net::UnixStream;

const VERSION: &str = "1";
const ARGUMENTS: usize = 3;

/// Sends a command with up to three arguments, and prints the reply.
pub fn ask(pid: u32, command: &str, arguments: &[&str]) -> Result<()> {
    let mut socket = connect(pid)?;
    let padded = arguments.iter().copied().chain(std::iter::repeat("")).take(ARGUMENTS);
    let parts = [VERSION, command].into_iter().chain(padded);
    let request: String = parts.flat_map(|part| [part, "\0"]).collect();
    let mut reply = Vec::new();
    (socket.write_all(request.as_bytes()).and_then(|()| socket.read_to_end(&mut reply)))
        .with_context(|| format!("process {pid} did not answer; it serves only its own user"))?;

    let reply = String::from_utf8_lossy(&reply);
    let mut lines = reply.lines().map(printable_with_tabs);
    match lines.next().as_deref() {
        Some("0") => {
            let mut out = io::stdout().lock();
            Ok(lines.try_for_each(|line| writeln!(out, "{line}"))?)
        }
        Some(_) => bail!("process {pid} says: {}", lines.collect::<Vec<_>>().join("\n")),
        None => bail!("process {pid} did not answer; it serves only its own user"),
    }
}

fn printable_with_tabs(line: &str) -> String {
    line.split('\t').map(printable).collect::<Vec<_>>().join("\t")
}

fn connect(pid: u32) -> Result<UnixStream> {
    let path = format!("{FOLDER}/.java_pid{pid}");
    let socket = match UnixStream::connect(&path) {
        Err(error)
            if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::ConnectionRefused) =>
        {
            return Err(unavailable(pid, "listener", "-XX:+StartAttachListener"));
        }
        connected => connected.with_context(|| format!("cannot connect to {path}"))?,
    };
    // Anyone can put a socket at that path.
    let listener = rustix::net::sockopt::socket_peercred(&socket)?.pid.as_raw_nonzero();
    ensure!(
        u32::try_from(listener.get()) == Ok(pid),
        "{path} belongs to process {listener}, not {pid}"
    );
    Ok(socket)
}
