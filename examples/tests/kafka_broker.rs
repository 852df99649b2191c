//! A Kafka broker on loopback. It runs in `TestBroker.java`, which also does the producing.

use std::fs::{self, File};
use std::io::Write;
use std::process::{Child, Stdio};
use std::thread;

use tempfile::TempDir;

use super::jvm::java;
use crate::support::{Port, wait_until};

/// Killed when dropped, with its log shown if the test is failing.
pub struct Broker {
    child: Child,
    dir: TempDir,
    ports: [Port; 2],
}

impl Broker {
    /// Returns at once. Orders wait until the broker is up.
    pub fn start() -> Self {
        let (dir, ports) = (tempfile::tempdir().unwrap(), [Port::reserve(), Port::reserve()]);
        let [clients, controller] = ports.each_ref().map(address);
        // The test's records have old times, so retention is off.
        let settings = format!(
            "node.id=1
             process.roles=broker,controller
             listeners=PLAINTEXT://{clients},CONTROLLER://{controller}
             advertised.listeners=PLAINTEXT://{clients}
             controller.listener.names=CONTROLLER
             controller.quorum.voters=1@{controller}
             broker.session.timeout.ms=120000
             log.dirs=data
             log.retention.ms=-1
             log.cleaner.dedupe.buffer.size=2097152
             auto.create.topics.enable=false
             group.initial.rebalance.delay.ms=0
             group.min.session.timeout.ms=1000
             offsets.topic.num.partitions=1
             offsets.topic.replication.factor=1
             transaction.state.log.num.partitions=1
             transaction.state.log.replication.factor=1
             transaction.state.log.min.isr=1"
        );
        fs::write(dir.path().join("broker.properties"), settings).unwrap();
        let log = File::create(dir.path().join("log")).unwrap();
        let mut command = java(["test-classes", "test-lib/*"], "TestBroker");
        command.arg("broker.properties").current_dir(&dir).stdin(Stdio::piped());
        let child = command.stdout(log.try_clone().unwrap()).stderr(log).spawn();
        Self { child: child.expect("Java; scripts/test --examples installs it"), dir, ports }
    }

    pub fn address(&self) -> String {
        address(&self.ports[0])
    }

    /// Has the broker carry out a line such as `send topic 0 time key value`, in its own time.
    pub fn order(&self, line: &str) {
        // One short write to a pipe is atomic, so threads can share the broker.
        let mut input = self.child.stdin.as_ref().unwrap();
        input.write_all(format!("{line}\n").as_bytes()).expect("the broker runs");
    }

    /// Gives an order, and waits until it has been carried out.
    pub fn complete(&self, line: &str) {
        self.order(line);
        wait_until(line, || self.log().contains(&format!("done: {line}\n")));
    }

    fn log(&self) -> String {
        String::from_utf8_lossy_owned(fs::read(self.dir.path().join("log")).unwrap())
    }
}

fn address(port: &Port) -> String {
    format!("127.0.0.1:{}", port.number)
}

impl Drop for Broker {
    fn drop(&mut self) {
        self.child.kill().unwrap();
        self.child.wait().unwrap();
        if thread::panicking() {
            eprintln!("---- log of the broker ----\n{}", self.log());
        }
    }
}
