//! What the standard library lacks for Unix sockets.

use std::io::{Error, ErrorKind};
use std::os::fd::AsRawFd;
use std::os::unix::net::{UnixListener, UnixStream};

/// Whether a process listens at `path`. Unlike `UnixStream::connect`, it does not wait for one that
/// has stopped accepting.
pub fn is_listening(path: &str) -> bool {
    let mut address = libc::sockaddr_un { sun_family: libc::AF_UNIX as _, sun_path: [0; 108] };
    address.sun_path.iter_mut().zip(path.bytes()).for_each(|(to, byte)| *to = byte as _);
    let kind = libc::SOCK_STREAM | libc::SOCK_NONBLOCK | libc::SOCK_CLOEXEC;
    // SAFETY: the descriptor is this function's own, or is -1 and refused. `address` is only read.
    unsafe {
        let socket = libc::socket(libc::AF_UNIX, kind, 0);
        let status = libc::connect(socket, (&raw const address).cast(), size_of_val(&address) as _);
        let answers = status == 0 || Error::last_os_error().kind() == ErrorKind::WouldBlock;
        libc::close(socket);
        answers
    }
}

/// The effective user of the process that connected.
pub fn peer_user(stream: &UnixStream) -> Option<libc::uid_t> {
    let mut peer = libc::ucred { pid: 0, uid: 0, gid: 0 };
    let (place, mut size) = ((&raw mut peer).cast(), size_of_val(&peer) as libc::socklen_t);
    // SAFETY: it writes at most `size` bytes.
    let status = unsafe {
        libc::getsockopt(stream.as_raw_fd(), libc::SOL_SOCKET, libc::SO_PEERCRED, place, &mut size)
    };
    (status == 0).then_some(peer.uid)
}

/// Makes `accept` fail from now on, even in a thread that is waiting in it.
pub fn stop_listening(socket: &UnixListener) {
    // SAFETY: it touches no memory.
    unsafe { libc::shutdown(socket.as_raw_fd(), libc::SHUT_RDWR) };
}
