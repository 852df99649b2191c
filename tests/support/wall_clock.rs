//! A wall clock that tests can move, for one server. libfaketime reads it from a file at each call.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::time::Duration;
use std::{env, fs, thread};

use tempfile::TempDir;

use super::micros;

pub(super) struct WallClock {
    dir: TempDir,
    seconds_ahead: i64,
}

impl WallClock {
    pub fn at(instant: &str) -> Self {
        let mut clock = Self { dir: tempfile::tempdir().unwrap(), seconds_ahead: 0 };
        clock.jump(micros(instant) / 1_000_000 - jiff::Timestamp::now().as_second());
        clock
    }

    pub fn jump(&mut self, seconds: i64) {
        self.seconds_ahead += seconds;
        // A rename, so that the server never reads half a number.
        let draft = self.dir.path().join("draft");
        fs::write(&draft, format!("{:+}\n", self.seconds_ahead)).unwrap();
        fs::rename(draft, self.file()).unwrap();
        // The module looks at the wall clock only every 10 ms.
        thread::sleep(Duration::from_millis(11));
    }

    fn file(&self) -> PathBuf {
        self.dir.path().join("offset")
    }

    pub fn environment(&self) -> [(&str, OsString); 4] {
        // libfaketime allocates as it starts, and a shared jemalloc such as Debian's reads the clock
        // as it starts. Preloading the C library's allocator breaks that circle. A jemalloc that is
        // built into the server has no such trouble, and stays in use.
        let preload = format!("{} libc.so.6", library().display());
        [
            ("LD_PRELOAD", preload.into()),
            ("FAKETIME_TIMESTAMP_FILE", self.file().into()),
            ("FAKETIME_NO_CACHE", "1".into()),
            ("FAKETIME_DONT_FAKE_MONOTONIC", "1".into()),
        ]
    }

    /// Removes the shared memory that libfaketime leaves behind when its process is killed.
    pub fn clean_up_after(pid: u32) {
        for name in ["faketime_shm", "sem.faketime_sem"] {
            _ = fs::remove_file(format!("/dev/shm/{name}_{pid}"));
        }
    }
}

/// Where Debian, Fedora or Arch keeps the variant of libfaketime that is safe with threads.
fn library() -> PathBuf {
    let debian = format!("/usr/lib/{}-linux-gnu/faketime", env::consts::ARCH);
    [&debian, "/usr/lib64/faketime", "/usr/lib64", "/usr/lib/faketime"]
        .map(|dir| Path::new(dir).join("libfaketimeMT.so.1"))
        .into_iter()
        .find(|path| path.exists())
        .expect("libfaketime is missing; `scripts/test` installs it")
}
