//! Turning off Nagle's algorithm on the cluster bus.
//!
//! Redis turns it off on the links that it accepts, but sends modules' messages on those that it
//! opens. There a message waits for the last one to be acknowledged, and since answers come by
//! another link, the acknowledgement is often delayed by 40 ms. The API does not give a link's
//! socket, so the sockets are recognised by the port that they lead to.

use std::mem::ManuallyDrop;
use std::net::TcpStream;
use std::os::fd::FromRawFd;

/// Sets `TCP_NODELAY` on this process's connections to `ports`. It looks at every open file, so it
/// works on a thread of its own. If anything fails, reads are only slower.
pub fn send_at_once_to(ports: Vec<u16>) {
    _ = std::thread::Builder::new().name("rankboard-bus".into()).spawn(move || {
        let files = std::fs::read_dir("/dev/fd").into_iter().flatten().flatten();
        for descriptor in files.filter_map(|file| file.file_name().to_str()?.parse().ok()) {
            // SAFETY: the descriptor is never closed, read or written. If the server closes or
            // reuses it meanwhile, a call fails, or another socket gets a harmless option.
            let socket = ManuallyDrop::new(unsafe { TcpStream::from_raw_fd(descriptor) });
            if socket.peer_addr().is_ok_and(|peer| ports.contains(&peer.port())) {
                _ = socket.set_nodelay(true);
            }
        }
    });
}
