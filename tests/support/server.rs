//! A server in a temporary directory.

use std::fs;
use std::ops::{Deref, DerefMut};
use std::path::{Path, PathBuf};

use tempfile::TempDir;

use super::port::Port;
use super::process::Process;
use super::wall_clock::WallClock;
use super::{Client, setup, wait_until};

const DEFAULTS: &str = "\
bind 127.0.0.1
save ''
enable-debug-command yes
propagation-error-behavior panic
repl-diskless-sync-delay 0
repl-timeout 600
";

/// Killed when dropped, with its log shown if the test is failing. It dereferences to a connection
/// of its own, so commands can be sent to it directly.
pub struct Server {
    client: Client,
    process: Process,
    dir: TempDir,
    port: Port,
    bus_port: Port,
    tls_port: Option<Port>,
    wall_clock: Option<WallClock>,
}

impl Server {
    pub fn start() -> Self {
        Self::with(&[])
    }

    /// Starts with more lines of configuration, such as `appendonly yes`.
    pub fn with(config: &[&str]) -> Self {
        Self::launch(Some(&setup::module()), None, config)
    }

    pub fn without_module(config: &[&str]) -> Self {
        Self::launch(None, None, config)
    }

    /// Starts with the last release of the module, and not with this one.
    pub fn released(config: &[&str]) -> Self {
        Self::launch(Some(&setup::released_module()), None, config)
    }

    /// Starts with the system's wall clock faked: it runs on from `instant`, give or take a second,
    /// and [`Server::move_wall_clock`] makes it jump. The monotonic clocks stay real.
    pub fn with_wall_clock(instant: &str, config: &[&str]) -> Self {
        Self::launch(Some(&setup::module()), Some(WallClock::at(instant)), config)
    }

    fn launch(module: Option<&Path>, wall_clock: Option<WallClock>, config: &[&str]) -> Self {
        let (port, bus_port) = (Port::reserve(), Port::reserve());
        let tls_port = setup::wants_tls().then(Port::reserve);
        let dir = tempfile::tempdir().unwrap();
        let lines = [
            format!("{DEFAULTS}port {}\ncluster-port {}", port.number, bus_port.number),
            format!("dir '{}'", dir.path().display()),
            module.map(load_line).unwrap_or_default(),
            setup::io_threads_config().into(),
            tls_port
                .as_ref()
                .map(|tls| setup::tls_config(tls.number, dir.path()))
                .unwrap_or_default(),
            config.join("\n"),
        ];
        fs::write(dir.path().join("redis.conf"), lines.join("\n") + "\n").unwrap();
        let process = Process::launch(dir.path(), wall_clock.as_ref());
        let client = Client::connect(port.number);
        Self { client, process, dir, port, bus_port, tls_port, wall_clock }
    }

    /// The port for clients, which is never encrypted.
    pub fn port(&self) -> u16 {
        self.port.number
    }

    /// The port to give another server, as in `REPLICAOF` or `MIGRATE`. It differs under TLS.
    pub fn peer_port(&self) -> u16 {
        self.tls_port.as_ref().unwrap_or(&self.port).number
    }

    pub fn bus_port(&self) -> u16 {
        self.bus_port.number
    }

    pub fn pid(&self) -> u32 {
        self.process.id()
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
        let clock = self.client.clock;
        if let Some(clock) = clock {
            // The timer starts before any client could set the clock.
            let path = self.dir().join("redis.conf");
            let config = fs::read_to_string(&path).unwrap();
            fs::write(path, format!("{config}rankboard.test-clock {clock}\n")).unwrap();
        }
        self.process = Process::launch(self.dir(), self.wall_clock.as_ref());
        self.client = self.client();
        self.client.clock = clock;
    }

    /// Saves, shuts down cleanly and starts again.
    pub fn restart(&mut self) {
        self.send(["SHUTDOWN SAVE"]);
        wait_until("the server exits", || self.process.has_exited());
        self.relaunch();
    }

    /// Restarts a server of the [last release](Server::released) with this module.
    pub fn upgrade(&mut self) {
        let path = self.dir().join("redis.conf");
        let [old, new] = [setup::released_module(), setup::module()].map(|path| load_line(&path));
        let config = fs::read_to_string(&path).unwrap();
        assert!(config.contains(&old), "the server does not run the released module");
        fs::write(path, config.replace(&old, &new)).unwrap();
        self.restart();
    }

    /// Makes the [faked wall clock](Server::with_wall_clock) jump ahead, or back if `seconds` is
    /// negative. The server may be running or not.
    pub fn move_wall_clock(&mut self, seconds: i64) {
        self.wall_clock.as_mut().expect("a server started by `with_wall_clock`").jump(seconds);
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

    pub fn is_master(&mut self) -> bool {
        self.ok("ROLE")[0].text() == "master"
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
        replica.follow(self);
        replica
    }

    /// Becomes a replica of `master`, and catches up.
    pub fn follow(&mut self, master: &mut Self) {
        self.ok(format!("REPLICAOF 127.0.0.1 {}", master.peer_port()));
        self.catch_up(master);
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
        let digest = master.digest();
        self.catch_up(master);
        assert_eq!(self.digest(), digest, "the replica differs from its master");
    }

    /// Catches up, kills `master` and takes its place.
    pub fn take_over(&mut self, master: &mut Self) {
        self.catch_up(master);
        master.kill();
        self.ok("REPLICAOF NO ONE");
    }
}

fn load_line(module: &Path) -> String {
    format!("loadmodule '{}' test-clock", module.display())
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
