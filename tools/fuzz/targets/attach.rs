//! A request to this process's own listener, which must answer it or hang up, and go on serving.
#![no_main]

use std::io::{Read, Write};
use std::net::Shutdown;
use std::os::unix::net::UnixStream;
use std::sync::Once;
use tenure_fuzz::{Host, Pointer};

unsafe extern "C" {
    fn tn_detach(mutator: Pointer);
}

fn ask(request: &[u8]) -> Vec<u8> {
    let mut socket = UnixStream::connect(format!("/tmp/.java_pid{}", std::process::id())).unwrap();
    // The listener may hang up before it has read everything.
    let _ = socket.write_all(request).and_then(|()| socket.shutdown(Shutdown::Write));
    let mut reply = Vec::new();
    let _ = socket.read_to_end(&mut reply);
    reply
}

libfuzzer_sys::fuzz_target!(|request: &[u8]| {
    static START: Once = Once::new();
    START.call_once(|| {
        let host = std::mem::ManuallyDrop::new(Host::new(0, "-XX:+StartAttachListener"));
        // SAFETY: this thread is attached, and would otherwise hold up the listener's pauses.
        unsafe { tn_detach(host.mutator) };
    });
    // A request can name a file to write. With no slash, that is in a folder of its own.
    if request.contains(&b'/') {
        return;
    }
    let (folder, home) = (tempfile::tempdir().unwrap(), std::env::current_dir().unwrap());
    std::env::set_current_dir(&folder).unwrap();
    let reply = ask(request);
    std::env::set_current_dir(home).unwrap();
    let is_whole = request.iter().filter(|&&byte| byte == 0).count() >= 5;
    assert!(reply.starts_with(b"0\n") || reply.starts_with(b"-1\n") || !is_whole);
    assert!(ask(b"1\0jcmd\0VM.version\0\0\0").starts_with(b"0\nTenure"));
});
