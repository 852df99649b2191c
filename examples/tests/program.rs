//! Running an example, to its end or in the background.

use std::fs;
use std::process::{Child, Command, Stdio};

use tempfile::NamedTempFile;

use crate::support::{Server, wait_until};

pub const ROOT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../..");

pub fn url(server: &Server) -> String {
    format!("redis://127.0.0.1:{}", server.port())
}

/// A Python recipe with its arguments, such as `archive.py game`, aimed at `server`.
pub fn python(line: &str, server: &Server) -> Command {
    let mut command = Command::new(format!("{ROOT}/.tools/python/bin/python"));
    command.current_dir(format!("{ROOT}/examples/python")).args(line.split(' '));
    command.env("REDIS_URL", url(server)).env_remove("QUEUE_URL");
    command
}

/// Gets `kill -9` when dropped.
pub struct Program {
    child: Child,
    output: NamedTempFile,
}

impl Program {
    pub fn start(command: &mut Command) -> Self {
        let output = NamedTempFile::new().unwrap();
        let file = || output.as_file().try_clone().unwrap();
        let child = command.stdin(Stdio::null()).stdout(file()).stderr(file()).spawn();
        let child = child.unwrap_or_else(|error| {
            let program = command.get_program().display();
            panic!("cannot run {program}: {error}; scripts/test --examples installs it")
        });
        Self { child, output }
    }

    /// Standard output and standard error so far.
    pub fn output(&self) -> String {
        String::from_utf8_lossy_owned(fs::read(self.output.path()).unwrap())
    }

    /// Waits for a condition that needs this program to keep running.
    #[track_caller]
    pub fn run_until(&mut self, what: &str, mut holds: impl FnMut(&str) -> bool) {
        wait_until(what, || {
            let has_exited = self.child.try_wait().unwrap().is_some();
            let output = self.output();
            assert!(!has_exited, "it exited before {what}:\n{output}");
            holds(&output)
        });
    }

    #[track_caller]
    pub fn succeeds(self) -> String {
        self.finish(true)
    }

    #[track_caller]
    pub fn fails_with(self, reason: &str) {
        let output = self.finish(false);
        assert!(output.contains(reason), "{output}");
    }

    #[track_caller]
    fn finish(mut self, should_succeed: bool) -> String {
        wait_until("the program exits", || self.child.try_wait().unwrap().is_some());
        let (status, output) = (self.child.wait().unwrap(), self.output());
        assert_eq!(status.success(), should_succeed, "{status}:\n{output}");
        output
    }
}

impl Drop for Program {
    fn drop(&mut self) {
        self.child.kill().unwrap();
        self.child.wait().unwrap();
    }
}
