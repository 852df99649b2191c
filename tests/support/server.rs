//! A server process in a temporary directory.

use std::fs::{self, File};
use std::ops::{Deref, DerefMut};
use std::path::{Path, PathBuf};
use std::process::{self, Child};
use std::{env, thread};

use tempfile::TempDir;

use super::port::Port;
use super::{Client, wait_until};

const DEFAULTS: &str = "\
bind 127.0.0.1
save ''
enable-debug-command yes
propagation-error-behavior panic
repl-diskless-sync-delay 0
";

/// Killed when dropped, with its log shown if the test is failing. It dereferences to a connection
/// of its own, so commands can be sent to it directly.
pub struct Server {
    client: Client,
    process: Process,
    dir: TempDir,
    port: Port,
    bus_port: Port,
}

impl Server {
    pub fn start() -> Self {
        Self::with(&[])
    }

    /// Starts with more lines of configuration, such as `appendonly yes`.
    pub fn with(config: &[&str]) -> Self {
        let built = Path::new(env!("CARGO_MANIFEST_DIR")).join("target/release/librankboard.so");
        let module = env::var_os("RANKBOARD_MODULE").map_or(built, PathBuf::from);
        let module = module.canonicalize().unwrap_or_else(|error| {
            panic!("{}: {error}; `cargo build --release` builds it", module.display())
        });
        let load = format!("loadmodule '{}' test-clock", module.display());
        Self::without_module(&[&[load.as_str()], config].concat())
    }

    pub fn without_module(config: &[&str]) -> Self {
        let (port, bus_port) = (Port::reserve(), Port::reserve());
        let dir = tempfile::tempdir().unwrap();
        let text = format!(
            "{DEFAULTS}port {}\ncluster-port {}\ndir '{}'\n{}\n",
            port.number,
            bus_port.number,
            dir.path().display(),
            config.join("\n")
        );
        fs::write(dir.path().join("redis.conf"), text).unwrap();
        let process = Process::launch(dir.path());
        Self { client: Client::connect(port.number), process, dir, port, bus_port }
    }

    pub fn port(&self) -> u16 {
        self.port.number
    }

    pub fn bus_port(&self) -> u16 {
        self.bus_port.number
    }

    pub fn pid(&self) -> u32 {
        self.process.child.id()
    }

    /// Where it keeps `redis.conf`, its RDB and its AOF.
    pub fn dir(&self) -> &Path {
        self.dir.path()
    }

    /// The newest file of its AOF that is of this kind: `base` or `incr`.
    pub fn aof(&self, kind: &str) -> PathBuf {
        let files = fs::read_dir(self.dir().join("appendonlydir")).unwrap();
        let paths = files.map(|file| file.unwrap().path());
        let is_wanted = |path: &PathBuf| path.to_string_lossy().contains(&format!(".{kind}."));
        paths.filter(is_wanted).max().expect("an AOF")
    }

    /// What it has logged since it last started.
    pub fn log(&self) -> String {
        self.process.log()
    }

    /// Another connection, speaking RESP2.
    pub fn client(&self) -> Client {
        Client::connect(self.port())
    }

    /// Another connection, speaking RESP3.
    pub fn resp3(&self) -> Client {
        let mut client = self.client();
        client.ok("HELLO 3");
        client
    }

    /// `kill -9`.
    pub fn kill(&mut self) {
        self.process.kill();
    }

    /// Kills it if it runs, and starts it on the same port from whatever is on disk. The test clock
    /// stays where it was.
    pub fn relaunch(&mut self) {
        self.kill();
        self.process = Process::launch(self.dir());
        let clock = self.client.clock;
        self.client = self.client();
        if let Some(clock) = clock {
            self.set_clock(clock);
        }
    }

    /// Saves, shuts down cleanly and starts again.
    pub fn restart(&mut self) {
        self.send(["SHUTDOWN SAVE"]);
        wait_until("the server exits", || self.process.has_exited());
        self.relaunch();
    }

    /// Stops the process, so that it answers nothing while its sockets stay open.
    pub fn pause(&mut self) {
        self.process.signal(libc::SIGSTOP);
    }

    pub fn resume(&mut self) {
        self.process.signal(libc::SIGCONT);
    }

    /// Has the system kill it if it maps more than `bytes`, or computes for more than `seconds`.
    #[expect(unsafe_code, reason = "the standard library sets no resource limits")]
    pub fn confine(&mut self, bytes: u64, seconds: u64) {
        for (resource, most) in [(libc::RLIMIT_AS, bytes), (libc::RLIMIT_CPU, seconds)] {
            let (pid, limit) = (self.pid() as _, libc::rlimit { rlim_cur: most, rlim_max: most });
            // SAFETY: the new limit outlives the call, and a null pointer declines the old one.
            assert_eq!(unsafe { libc::prlimit(pid, resource, &limit, std::ptr::null_mut()) }, 0);
        }
    }

    /// Waits until no snapshot or rewrite is running or due.
    pub fn wait_for_saves(&mut self) {
        let jobs = ["aof_rewrite_scheduled", "aof_rewrite_in_progress", "rdb_bgsave_in_progress"];
        wait_until("saving ends", || jobs.iter().all(|job| self.stat(job) == 0));
    }

    /// Rewrites the AOF, which must be on, and waits for that to end.
    pub fn rewrite_aof(&mut self) {
        self.ok("BGREWRITEAOF");
        self.wait_for_saves();
        let status = self.info("INFO persistence", "aof_last_bgrewrite_status");
        assert_eq!(status.as_deref(), Some("ok"));
    }

    /// A new replica that has caught up, with its test clock where this server's is now.
    pub fn replica(&mut self) -> Self {
        self.replica_with(&[])
    }

    pub fn replica_with(&mut self, config: &[&str]) -> Self {
        let mut replica = Self::with(config);
        if let Some(clock) = self.client.clock {
            replica.set_clock(clock);
        }
        replica.ok(format!("REPLICAOF 127.0.0.1 {}", self.port()));
        replica.catch_up(self);
        replica
    }

    /// Waits until this replica has applied all that `master` has written so far.
    pub fn catch_up(&mut self, master: &mut Self) {
        let field = |server: &mut Self, name| server.info("INFO replication", name);
        let offset = |server: &mut Self| field(server, "master_repl_offset")?.parse::<u64>().ok();
        let target = offset(master);
        wait_until("the replica catches up", || {
            field(self, "master_link_status").as_deref() == Some("up")
                && field(self, "master_replid") == field(master, "master_replid")
                && offset(self) >= target
        });
    }

    /// Catches up, then holds this replica's data to be the same as `master`'s.
    #[track_caller]
    pub fn assert_mirrors(&mut self, master: &mut Self) {
        self.catch_up(master);
        assert_eq!(self.digest(), master.digest(), "the replica differs from its master");
    }

    /// Catches up, kills `master` and takes its place.
    pub fn take_over(&mut self, master: &mut Self) {
        self.catch_up(master);
        master.kill();
        self.ok("REPLICAOF NO ONE");
    }
}

impl Deref for Server {
    type Target = Client;

    fn deref(&self) -> &Client {
        &self.client
    }
}

impl DerefMut for Server {
    fn deref_mut(&mut self) -> &mut Client {
        &mut self.client
    }
}

struct Process {
    child: Child,
    log: PathBuf,
}

impl Process {
    /// Returns once the server has loaded its data. Its log says so, which also proves that the port
    /// is its own before anything connects there.
    fn launch(dir: &Path) -> Self {
        let binary = env::var_os("RANKBOARD_SERVER").unwrap_or("redis-server".into());
        let log = dir.join("server.log");
        let output = File::create(&log).unwrap();
        let child = process::Command::new(&binary)
            .arg(dir.join("redis.conf"))
            .stderr(output.try_clone().unwrap())
            .stdout(output)
            .spawn()
            .unwrap_or_else(|error| panic!("cannot run {}: {error}", binary.display()));
        let mut process = Self { child, log };
        wait_until("the server is ready", || {
            assert!(!process.has_exited(), "the server did not start");
            process.log().contains("Ready to accept connections")
        });
        process
    }

    fn log(&self) -> String {
        String::from_utf8_lossy(&fs::read(&self.log).unwrap_or_default()).into_owned()
    }

    fn has_exited(&mut self) -> bool {
        self.child.try_wait().unwrap().is_some()
    }

    #[expect(unsafe_code, reason = "the standard library sends no signal but SIGKILL")]
    fn signal(&mut self, signal: libc::c_int) {
        assert!(!self.has_exited(), "the server has exited");
        // SAFETY: `kill` takes no pointers, and a child's id is not reused before it is waited for.
        assert_eq!(unsafe { libc::kill(self.child.id() as libc::pid_t, signal) }, 0);
    }

    fn kill(&mut self) {
        self.child.kill().unwrap();
        self.child.wait().unwrap();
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
