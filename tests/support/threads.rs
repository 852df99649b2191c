//! Stopping one thread of a server, to see what the others do without it.

use std::fs;
use std::ptr::null_mut;

use super::{Server, wait_until};

/// The thread goes on when this is dropped.
pub struct HeldThread(libc::pid_t);

impl Server {
    /// Waits for a thread of this name to be idle, so that it has no lock, and stops it.
    #[expect(unsafe_code, reason = "a signal would stop every thread, so it takes ptrace")]
    pub fn hold_thread(&self, name: &str) -> HeldThread {
        let asleep = format!(" ({name}) S ");
        let mut id: Option<libc::pid_t> = None;
        wait_until("the thread is idle", || {
            let threads = fs::read_dir(format!("/proc/{}/task", self.pid())).unwrap().flatten();
            id = threads
                .filter_map(|thread| fs::read_to_string(thread.path().join("stat")).ok())
                .find_map(|stat| stat.split_once(&asleep)?.0.parse().ok());
            id.is_some()
        });
        let id = id.unwrap();
        // SAFETY: these requests take no pointers, and a null one declines the status.
        unsafe {
            for request in [libc::PTRACE_SEIZE, libc::PTRACE_INTERRUPT] {
                assert_eq!(libc::ptrace(request, id, 0_usize, 0_usize), 0);
            }
            assert_eq!(libc::waitpid(id, null_mut(), libc::__WALL), id);
        }
        HeldThread(id)
    }
}

impl Drop for HeldThread {
    #[expect(unsafe_code, reason = "the standard library has no ptrace")]
    fn drop(&mut self) {
        // SAFETY: the request takes no pointers.
        unsafe { libc::ptrace(libc::PTRACE_DETACH, self.0, 0_usize, 0_usize) };
    }
}
