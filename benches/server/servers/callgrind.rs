//! A server that runs under callgrind, and the instructions that it executes.

use std::env;
use std::fs::{self, File};
use std::path::Path;
use std::process::{Child, Command};

use super::instance::start_server;
use super::wire::Wire;
use crate::support::{Client, Server, wait_until};
use crate::workload::Side;

/// Callgrind resets its counts when the server enters `TIME`, and writes them out when it enters
/// `ECHO`. Names are written in full, so that each line of the file can be read by itself.
const FLAGS: [&str; 5] = [
    "--tool=callgrind",
    "--zero-before=timeCommand",
    "--dump-before=echoCommand",
    "--compress-strings=no",
    "--vgdb=no",
];

#[derive(Clone, Copy)]
pub struct Instructions {
    pub all: f64,
    /// Those in the module's own code, without what it calls in the server or the C library.
    pub own: f64,
}

pub struct Callgrind {
    process: Child,
    pub client: Client,
    pub wire: Wire,
    profiles: u32,
    /// A stopped server, which lends its folder, port and configuration.
    stopped: Server,
}

impl Callgrind {
    pub fn start(side: Side) -> Self {
        // The server's periodic jobs would count too, so they run as seldom as it allows.
        let mut stopped = start_server(side, &["hz 1", "slowlog-log-slower-than -1"]);
        stopped.kill();
        let log_path = stopped.dir().join("callgrind.log");
        let log = File::create(&log_path).expect("create the log");
        let mut process = Command::new("valgrind")
            .args(FLAGS)
            .arg(format!("--callgrind-out-file={}/profile", stopped.dir().display()))
            .arg(env::var_os("RANKBOARD_SERVER").unwrap_or("redis-server".into()))
            .arg(stopped.dir().join("redis.conf"))
            .stderr(log.try_clone().expect("share the log"))
            .stdout(log)
            .spawn()
            .expect("run valgrind, which scripts/bench installs");
        wait_until("the server is ready under callgrind", || {
            let log = fs::read_to_string(&log_path).expect("read the log");
            assert!(process.try_wait().expect("poll valgrind").is_none(), "it exited:\n{log}");
            log.contains("Ready to accept connections")
        });
        let (client, wire) = (stopped.client(), Wire::connect(stopped.port()));
        Self { process, client, wire, profiles: 0, stopped }
    }

    /// Runs the job, and returns its profile.
    pub fn profile(&mut self, job: impl FnOnce(&mut Wire)) -> String {
        self.client.ok("TIME");
        job(&mut self.wire);
        self.client.ok("ECHO done");
        self.profiles += 1;
        let path = self.stopped.dir().join(format!("profile.{}", self.profiles));
        let profile =
            fs::read_to_string(path).expect("a profile, which needs the server's symbols");
        // A call that began before the reset, such as that of `main`, has a count of 0, and
        // callgrind_annotate would mistake its whole cost for the caller's own.
        profile.replace("\ncalls=0 ", "\ncalls=1 ")
    }
}

impl Drop for Callgrind {
    fn drop(&mut self) {
        self.process.kill().expect("stop valgrind");
        self.process.wait().expect("wait for valgrind");
    }
}

/// Adds up the cost lines of a profile, as valgrind's "Callgrind Format Specification" has them.
pub fn count(text: &str) -> Instructions {
    let module = match env::var_os("RANKBOARD_MODULE") {
        Some(path) => fs::canonicalize(path).expect("find the module"),
        None => "librankboard.so".into(),
    };
    let mut counts = Instructions { all: 0.0, own: 0.0 };
    let mut in_module = false;
    let mut lines = text.lines();
    while let Some(line) = lines.next() {
        if let Some(object) = line.strip_prefix("ob=") {
            in_module = Path::new(object).ends_with(&module);
        } else if line.starts_with("calls=") {
            // The next line is the cost of the callee, which also has lines of its own.
            lines.next();
        } else if line.starts_with(|first: char| first.is_ascii_digit() || "+-*".contains(first)) {
            let cost = line.split(' ').nth(1).map_or(0.0, |cost| cost.parse().expect("a count"));
            counts.all += cost;
            counts.own += if in_module { cost } else { 0.0 };
        }
    }
    counts
}
