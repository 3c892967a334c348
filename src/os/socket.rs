//! What the standard library lacks for Unix sockets.

use std::os::fd::AsRawFd;
use std::os::unix::net::{UnixListener, UnixStream};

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
