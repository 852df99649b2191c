//! The first calls from each language, on one server and on a cluster.

use std::process::Command;

use super::program::{Program, ROOT, python, url};
use crate::support::{Cluster, Server};

const EXPECTED: &str = "\
zoe has 50 and is number 1 on game:0
bob has 50 and is number 2 on game:0
ann has 70 and is number 1 on game:1
today 1. zoe 50
today 2. bob 50
bob is number 3 of all
";

/// Runs the program twice on each, since its ids make that harmless.
fn check(program: impl Fn(&Server) -> Command) {
    let (server, mut cluster) = (Server::start(), Cluster::start(3, 0));
    assert_ne!(cluster.owner("game:0"), cluster.owner("game:1"));
    for (server, options) in [(&server, &[][..]), (&cluster.nodes[0], &["--cluster"])] {
        for _ in 0..2 {
            let running = Program::start(program(server).arg(url(server)).args(options));
            assert_eq!(running.succeeds(), EXPECTED);
        }
    }
}

#[test]
fn from_python() {
    check(|server| python("first_calls.py", server));
}

#[test]
fn from_node() {
    check(|_| {
        let mut node = Command::new("node");
        node.arg(format!("{ROOT}/examples/node/first-calls.js"));
        node
    });
}

#[test]
fn from_rust() {
    let cargo = |verb| {
        let mut cargo = Command::new(env!("CARGO"));
        cargo.current_dir(ROOT).args([verb, "--quiet", "--locked", "--example", "first_calls"]);
        cargo
    };
    assert!(cargo("build").status().unwrap().success());
    check(|_| {
        let mut run = cargo("run");
        run.arg("--");
        run
    });
}
