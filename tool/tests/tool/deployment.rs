//! A server or a cluster, and the tool pointed at it.

use std::io::{Seek, Write};
use std::process::{self, Output};

use crate::support::{Cluster, Command, Reply, Server, wait_until};

/// One server counts as a cluster of one node, which never redirects.
pub struct Deployment(pub Cluster);

impl Deployment {
    pub fn server() -> Self {
        Self(Cluster { nodes: vec![Server::start()] })
    }

    pub fn cluster() -> Self {
        Self(Cluster::start(3, 0))
    }

    pub fn both() -> impl Iterator<Item = Self> {
        [Self::server, Self::cluster].into_iter().map(|start| start())
    }

    /// For tests that a midnight would upset. The tool asks for the servers' wall clock, so the test
    /// clock would not do.
    pub fn both_at_noon() -> impl Iterator<Item = Self> {
        fn node(config: &[&str]) -> Server {
            Server::with_wall_clock("2026-08-22T12:00Z", config)
        }
        let server = || Cluster { nodes: vec![node(&[])] };
        let cluster =
            || Cluster::of((0..3).map(|_| node(&[Cluster::NODE, Cluster::PATIENT])).collect(), 3);
        [server, cluster].into_iter().map(|start: fn() -> Cluster| Self(start()))
    }

    /// Three masters with a replica each, which do not wait long for one that is gone.
    pub fn for_failover() -> Self {
        Self(Cluster::with(3, 1, &["rankboard.cluster-timeout 1000"]))
    }

    #[track_caller]
    pub fn ok(&mut self, command: impl Into<Command>) -> Reply {
        let command = command.into();
        let reply = self.0.call(&command);
        assert!(!reply.is_error(), "{command} -> {reply}");
        reply
    }

    #[track_caller]
    pub fn check(&mut self, command: impl Into<Command>, expected: &str) {
        let reply = self.0.call(command);
        assert!(reply.matches(expected), "     got: {reply}\nexpected: {expected}");
    }

    /// As [`Deployment::ok`], but repeats the command while the cluster refuses it.
    #[track_caller]
    pub fn insist(&mut self, command: &str) -> Reply {
        let mut reply = Reply::Nil;
        wait_until(command, || {
            reply = self.0.call(command);
            !reply.matches("TRYAGAIN ...") && !reply.matches("CLUSTERDOWN ...")
        });
        assert!(!reply.is_error(), "{command} -> {reply}");
        reply
    }

    /// The key of the member's bucket.
    pub fn bucket(&mut self, key: &str, member: &str) -> String {
        self.ok(format!("LB.BUCKET {key} {member}")).text()
    }

    /// Imports a file that must be accepted. `arguments` start with the key.
    #[track_caller]
    pub fn import(&self, arguments: &str, file: impl AsRef<[u8]>) -> String {
        self.run_with_input(&format!("import {arguments} -"), file).ok()
    }

    /// The tool with these arguments, which are split at spaces.
    pub fn tool(&self, arguments: &str) -> process::Command {
        tool(&format!("redis://127.0.0.1:{}", self.0.nodes[0].port()), arguments)
    }

    pub fn run(&self, arguments: &str) -> Run {
        self.run_with_input(arguments, "")
    }

    pub fn run_with_input(&self, arguments: &str, input: impl AsRef<[u8]>) -> Run {
        let mut file = tempfile::tempfile().unwrap();
        file.write_all(input.as_ref()).unwrap();
        file.rewind().unwrap();
        Run::of(self.tool(arguments).stdin(file))
    }
}

pub fn tool(url: &str, arguments: &str) -> process::Command {
    let mut tool = process::Command::new(env!("CARGO_BIN_EXE_rankboard"));
    tool.env_clear().env("REDIS_URL", url).args(arguments.split_whitespace());
    tool
}

#[derive(Debug)]
pub struct Run {
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Run {
    pub fn of(tool: &mut process::Command) -> Self {
        let Output { status, stdout, stderr } = tool.output().unwrap();
        let text = |bytes| String::from_utf8(bytes).expect("the tool writes only UTF-8");
        Self { code: status.code(), stdout: text(stdout), stderr: text(stderr) }
    }

    /// The standard output of a run that must have succeeded.
    #[track_caller]
    pub fn ok(self) -> String {
        assert_eq!(self.code, Some(0), "{self:#?}");
        self.stdout
    }

    /// The run must have failed with this message, in which `...` stands for any text.
    #[track_caller]
    pub fn fails(self, message: &str) {
        let is_match = Reply::Status(self.stderr.clone()).matches(&format!("...{message}..."));
        assert!(
            self.code.is_some_and(|code| code != 0) && is_match,
            "expected {message}: {self:#?}"
        );
    }
}

/// A file in which `m0`, `m1` and so on have the scores 1 to 7 in turn.
pub fn many_rows(count: usize) -> String {
    let rows = (0..count).map(|number| format!("m{number},{}\n", number % 7 + 1));
    String::from("member,score\n") + &String::from_iter(rows)
}
