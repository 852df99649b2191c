//! One run of a server's process.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::{self, Child};
use std::thread;

use super::wall_clock::WallClock;
use super::{setup, wait_until};

pub(super) struct Process {
    child: Child,
    log: PathBuf,
    has_wall_clock: bool,
}

impl Process {
    /// Returns once the server has loaded its data. Its log says so, which also proves that the port
    /// is its own before anything connects there.
    pub fn launch(dir: &Path, wall_clock: Option<&WallClock>) -> Self {
        let binary = setup::server();
        let log = dir.join("server.log");
        let output = File::create(&log).unwrap();
        let child = process::Command::new(&binary)
            .arg(dir.join("redis.conf"))
            .envs(wall_clock.into_iter().flat_map(WallClock::environment))
            .stderr(output.try_clone().unwrap())
            .stdout(output)
            .spawn()
            .unwrap_or_else(|error| panic!("cannot run {}: {error}", binary.display()));
        let mut process = Self { child, log, has_wall_clock: wall_clock.is_some() };
        wait_until("the server is ready", || {
            assert!(!process.has_exited(), "the server did not start");
            process.log().contains("Ready to accept connections")
        });
        process
    }

    pub fn id(&self) -> u32 {
        self.child.id()
    }

    pub fn log(&self) -> String {
        String::from_utf8_lossy_owned(fs::read(&self.log).unwrap_or_default())
    }

    pub fn has_exited(&mut self) -> bool {
        self.child.try_wait().unwrap().is_some()
    }

    #[expect(unsafe_code, reason = "the standard library sends no signal but SIGKILL")]
    pub fn signal(&mut self, signal: libc::c_int) {
        assert!(!self.has_exited(), "the server has exited");
        // SAFETY: `kill` takes no pointers, and a child's id is not reused before it is waited for.
        assert_eq!(unsafe { libc::kill(self.child.id() as libc::pid_t, signal) }, 0);
    }

    pub fn kill(&mut self) {
        self.child.kill().unwrap();
        self.child.wait().unwrap();
        if std::mem::take(&mut self.has_wall_clock) {
            WallClock::clean_up_after(self.id());
        }
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        self.kill();
        if thread::panicking() {
            eprintln!("---- log of server {} ----\n{}", self.child.id(), self.log());
        }
    }
}
