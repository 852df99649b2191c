//! The game recipes. Each test runs on one server, and then on a cluster.

mod guilds;
mod leagues;
mod rewards;
mod screen;
mod tournament;

use crate::program::{Program, python};
use crate::support::{Cluster, Server};

/// A lone server is a cluster of one node to the tests, which never gets a redirection.
fn on_server_and_cluster(mut test: impl FnMut(&mut Cluster)) {
    test(&mut Cluster { nodes: vec![Server::start()] });
    test(&mut Cluster::start(3, 0));
}

/// Starts Python on an indented script, which can use the functions of `faults.py`.
fn start(servers: &Cluster, script: &str) -> Program {
    let program = format!("{}\nif True:{script}", include_str!("faults.py"));
    Program::start(python("-c", &servers.nodes[0]).arg(program))
}

/// The lines that the script prints.
#[track_caller]
fn run(servers: &Cluster, script: &str) -> Vec<String> {
    start(servers, script).succeeds().lines().map(str::to_owned).collect()
}
