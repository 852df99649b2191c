//! Turning off Nagle's algorithm on the cluster bus.
//!
//! The servers turn it off on the links that they accept, but send modules' messages on those that
//! they open. (Valkey 9.1 turns it off there only if the connect finishes at once, which it does not.)
//! A message then waits for the last one to be acknowledged, and since answers come by another link,
//! the acknowledgement is often delayed by 40 ms. The API does not give a link's socket, so the
//! sockets are recognised by the port that they lead to.

use std::fs::{self, ReadDir};
use std::mem::ManuallyDrop;
use std::net::TcpStream;
use std::os::fd::FromRawFd;
use std::time::{Duration, Instant};

/// Links are opened anew after a fault and nothing says when, so the sweep is repeated.
const SWEEP_EVERY: Duration = Duration::from_secs(2);
/// Each file costs a system call, and a server can have many thousands of clients.
const FILES_PER_STEP: usize = 256;

/// Goes through the process's open files, a few at a time. If anything fails, reads are only slower.
#[derive(Default)]
pub struct Sweeper {
    started: Option<Instant>,
    /// The files that the present sweep has not reached.
    files: Option<ReadDir>,
    bus_ports: Vec<u16>,
}

impl Sweeper {
    /// Starts a sweep, unless there has been one lately.
    pub fn start_if_due(&mut self, bus_ports: impl FnOnce() -> Vec<u16>) {
        if self.files.is_none()
            && self.started.is_none_or(|started| started.elapsed() > SWEEP_EVERY)
        {
            let files = fs::read_dir("/dev/fd").ok();
            *self = Self { started: Some(Instant::now()), files, bus_ports: bus_ports() };
            self.step();
        }
    }

    /// Goes on with the sweep, if one is under way.
    pub fn step(&mut self) {
        for _ in 0..FILES_PER_STEP {
            let Some(Ok(file)) = self.files.as_mut().and_then(Iterator::next) else {
                self.files = None;
                return;
            };
            let Some(descriptor) = file.file_name().to_str().and_then(|name| name.parse().ok())
            else {
                continue;
            };
            // SAFETY: the descriptor is never closed, read or written. If the server has closed or
            // reused it meanwhile, a call fails, or another socket gets a harmless option.
            let socket = ManuallyDrop::new(unsafe { TcpStream::from_raw_fd(descriptor) });
            if socket.peer_addr().is_ok_and(|peer| self.bus_ports.contains(&peer.port())) {
                _ = socket.set_nodelay(true);
            }
        }
    }
}
