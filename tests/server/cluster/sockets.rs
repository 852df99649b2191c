//! The bus sends at once, and that takes no thread.

use std::collections::BTreeSet;
use std::net::TcpStream;
use std::os::fd::{AsRawFd, FromRawFd, OwnedFd};
use std::time::Duration;
use std::{fs, io, thread};

use super::ladder::{Ladder, global};
use super::{clients, start};
use crate::support::wait_until;

/// The numbers in a folder of `/proc/<pid>`.
fn numbers(pid: u32, folder: &str) -> BTreeSet<i32> {
    let files = fs::read_dir(format!("/proc/{pid}/{folder}")).unwrap().flatten();
    files.map(|file| file.file_name().to_str().unwrap().parse().unwrap()).collect()
}

/// Copies of the open files of a child process. Calls fail on those that are not sockets.
#[expect(unsafe_code, reason = "the standard library cannot look at a child's sockets")]
pub fn sockets_of(pid: u32) -> impl Iterator<Item = TcpStream> {
    let owned = |descriptor: libc::c_long| match descriptor {
        -1 => Err(io::Error::last_os_error()),
        // SAFETY: the system call has just made this descriptor for us.
        _ => Ok(unsafe { OwnedFd::from_raw_fd(descriptor as i32) }),
    };
    // SAFETY: the call takes no pointers.
    let process = owned(unsafe { libc::syscall(libc::SYS_pidfd_open, pid, 0) }).unwrap();
    let copy = move |number: i32| {
        // SAFETY: the call takes no pointers.
        match owned(unsafe { libc::syscall(libc::SYS_pidfd_getfd, process.as_raw_fd(), number, 0) })
        {
            Err(closed) if closed.raw_os_error() == Some(libc::EBADF) => None,
            copy => Some(TcpStream::from(copy.unwrap())),
        }
    };
    numbers(pid, "fd").into_iter().filter_map(copy)
}

#[expect(unsafe_code, reason = "the standard library does not have this option")]
pub fn is_corked(socket: &TcpStream) -> bool {
    let (mut value, mut len) = (0, size_of::<libc::c_int>() as libc::socklen_t);
    let (socket, place) = (socket.as_raw_fd(), (&raw mut value).cast());
    // SAFETY: the option is an int, and `len` says so.
    unsafe { libc::getsockopt(socket, libc::IPPROTO_TCP, libc::TCP_CORK, place, &mut len) };
    value != 0
}

/// For each connection of a child process to one of `ports`, whether Nagle's algorithm is off.
fn no_delay(pid: u32, ports: &[u16]) -> Vec<bool> {
    let is_link =
        |socket: &TcpStream| socket.peer_addr().is_ok_and(|to| ports.contains(&to.port()));
    sockets_of(pid).filter(is_link).map(|link| link.nodelay().unwrap()).collect()
}

#[test]
fn nagle_is_off_on_every_link_also_after_a_restart() {
    let mut cluster = start(0, &[]);
    let home = Ladder::SPREAD.key_on(&mut cluster, 0);
    let ports: Vec<_> = cluster.nodes.iter().map(|node| node.bus_port()).collect();
    // With these, the new link is beyond the first step of a sweep.
    let _idle = clients(&mut cluster, 300);
    for restart in [false, true] {
        if restart {
            cluster.nodes[1].relaunch();
        }
        wait_until("every link sends at once", || {
            cluster.nodes[0].call(global("CARD", &home, ""));
            cluster.nodes.iter().all(|node| no_delay(node.pid(), &ports) == [true, true])
        });
    }
}

#[test]
fn reads_start_no_thread() {
    // The allocator would start threads of its own when it pleases.
    let mut cluster = start(0, &["jemalloc-bg-thread no"]);
    let home = Ladder::SPREAD.fill(&mut cluster).key_on(&mut cluster, 0);
    // A thread that went through the open files would live long enough to be seen.
    let _idle = clients(&mut cluster, 300);
    let pid = cluster.nodes[0].pid();
    let (threads, mut client) = (numbers(pid, "task"), cluster.nodes[0].client());
    thread::scope(|scope| {
        // The first read starts a sweep.
        let reader =
            scope.spawn(|| (0..500).for_each(|_| _ = client.ok(global("CARD", &home, ""))));
        while !reader.is_finished() {
            assert_eq!(numbers(pid, "task"), threads);
            thread::sleep(Duration::from_micros(200));
        }
    });
}
