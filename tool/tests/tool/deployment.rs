//! A server or a cluster, and the tool pointed at it.

use std::io::{Seek, Write};
use std::process::{self, Output};

use crate::support::{Cluster, Command, Reply, Server};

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
}
