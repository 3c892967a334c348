//! HotSpot's attach protocol: one request for each connection, served one at a time.

use super::{Process, commands};
use crate::error::{Result, ensure, without_unwinding};
use crate::os;
use std::fs::{self, Permissions};
use std::io::{self, Read, Write};
use std::net::Shutdown;
use std::os::unix::fs::PermissionsExt;
use std::os::unix::net::{UnixListener, UnixStream};
use std::sync::{Arc, Mutex};
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

/// The version, the command and its three arguments.
const PARTS: usize = 5;
const MOST_BYTES: usize = 8 << 10;
/// How long a client has to send its request, and to take the reply.
const TIME_TO_ASK: Duration = Duration::from_secs(2);
const TIME_TO_READ: Duration = Duration::from_secs(10);
/// After `accept` has failed, as it does while the host has no descriptor to spare.
const BACK_OFF: Duration = Duration::from_millis(50);

#[derive(Default)]
struct State {
    is_over: bool,
    client: Option<Arc<UnixStream>>,
}

pub struct Listener {
    path: String,
    socket: Arc<UnixListener>,
    state: Arc<Mutex<State>>,
    thread: Option<JoinHandle<()>>,
}

/// The socket appears whole and private. Renaming replaces a dead one, or a link, and follows neither.
fn publish_socket(path: &str) -> io::Result<UnixListener> {
    let unfinished = format!("{path}.tmp");
    let _ = fs::remove_file(&unfinished);
    let socket = UnixListener::bind(&unfinished)?;
    fs::set_permissions(&unfinished, Permissions::from_mode(0o600))
        .and_then(|()| fs::rename(&unfinished, path))
        .inspect_err(|_| _ = fs::remove_file(&unfinished))?;
    Ok(socket)
}

impl Listener {
    pub fn start(process: &'static Process) -> Result<Self> {
        let path = format!("/tmp/.java_pid{}", process.id);
        let is_link = fs::symlink_metadata(&path).is_ok_and(|status| status.is_symlink());
        ensure!(
            is_link || !os::is_listening(&path),
            "{path} is in use, by a JVM or by another container's process"
        );
        let socket =
            publish_socket(&path).map_err(|error| format!("cannot create {path}: {error}"))?;
        let mut this = Self { path, socket: socket.into(), state: Arc::default(), thread: None };
        let (socket, state) = (this.socket.clone(), this.state.clone());
        let thread = os::spawn_without_signals("tenure-attach", move || {
            without_unwinding(|| listen(process, &socket, &state))
        });
        this.thread = Some(thread.map_err(|error| format!("cannot start a thread: {error}"))?);
        Ok(this)
    }

    /// Takes no more requests, and will not wait for one that is under way.
    pub fn abandon_request(&mut self) {
        let mut state = self.state.lock().unwrap();
        state.is_over = true;
        self.thread.take_if(|_| state.client.is_some());
    }
}

impl Drop for Listener {
    fn drop(&mut self) {
        let _ = fs::remove_file(&self.path);
        let mut state = self.state.lock().unwrap();
        state.is_over = true;
        state.client.iter().for_each(|client| _ = client.shutdown(Shutdown::Both));
        drop(state);
        os::stop_listening(&self.socket);
        self.thread.take().map(JoinHandle::join);
    }
}

fn listen(process: &Process, socket: &UnixListener, state: &Mutex<State>) {
    loop {
        let client = socket.accept().ok().map(|(client, _)| Arc::new(client));
        let mut shared = state.lock().unwrap();
        if shared.is_over {
            return;
        }
        shared.client = client.clone();
        drop(shared);
        let Some(client) = client else {
            std::thread::sleep(BACK_OFF);
            continue;
        };
        if os::peer_user(&client) == Some(os::user_id()) {
            let _ = serve(process, &client);
        }
        // Closing is not enough while a forked child has the descriptor.
        let _ = client.shutdown(Shutdown::Both);
        state.lock().unwrap().client = None;
    }
}

fn time_left(deadline: Instant) -> io::Result<Option<Duration>> {
    deadline.checked_duration_since(Instant::now()).map(Some).ok_or(io::ErrorKind::TimedOut.into())
}

fn serve(process: &Process, mut client: &UnixStream) -> io::Result<()> {
    let reply = match read_request(client)?.and_then(|parts| commands::run(process, &parts)) {
        Ok(text) => format!("0\n{text}"),
        Err(why) => format!("-1\n{why}\n"),
    };
    let deadline = Instant::now() + TIME_TO_READ;
    let mut rest = reply.as_bytes();
    while !rest.is_empty() {
        client.set_write_timeout(time_left(deadline)?)?;
        // A long write would have the timeout anew for each buffer that it fills.
        rest = &rest[client.write(&rest[..rest.len().min(MOST_BYTES)])?..];
    }
    Ok(())
}

/// Gives the command and its arguments, or what is wrong with the request.
fn read_request(mut client: &UnixStream) -> io::Result<Result<[String; PARTS - 1]>> {
    let (deadline, mut bytes, mut length) = (Instant::now() + TIME_TO_ASK, [0; MOST_BYTES], 0);
    while bytes[..length].iter().filter(|&&byte| byte == 0).count() < PARTS {
        if length == MOST_BYTES {
            return Ok(Err(format!("the request is over the limit of {MOST_BYTES} bytes")));
        }
        client.set_read_timeout(time_left(deadline)?)?;
        match client.read(&mut bytes[length..])? {
            0 => return Err(io::ErrorKind::UnexpectedEof.into()),
            more => length += more,
        }
    }
    let Ok(text) = str::from_utf8(&bytes[..length]) else {
        return Ok(Err("the request is not UTF-8".into()));
    };
    let mut parts = text.split('\0');
    Ok(match parts.next() {
        Some("1") => Ok(std::array::from_fn(|_| parts.next().unwrap_or_default().into())),
        _ => Err("the protocol's version must be 1".into()),
    })
}
