//! Bucket sets, on one server and in a cluster.
//!
//! Most tests use four buckets. In a cluster of three masters, they lie like this:
//!
//! | Key | Node | Members |
//! |---|---|---|
//! | `g:0` | 0 | bob |
//! | `g:1` | 0 | ivy |
//! | `g:2` | 1 | eve, fay, gus |
//! | `g:3` | 2 | amy, zoe |

mod changes;
mod interrupted;
mod lost;
mod reads;
mod replay;
mod servers;
mod stray_writes;

use crate::cluster::is_refusal;
use crate::support::{Cluster, Command, Reply, Server, cmd, micros, wait_until};

const NOON: &str = "2026-08-22T12:00Z";

/// A set with a member in each bucket.
const FILL: &str = "
    LB.CREATE g:0 BUCKETS 4 DAILY 7 SEASONS 3 -> 1
    LB.SEASON g:1 one
    LB.INCRBY g:0 40 bob
    LB.INCRBY g:1 30 ivy
    LB.INCRBY g:2 20 eve
    LB.INCRBY g:3 10 amy
";

fn at_noon(mut servers: Cluster) -> Cluster {
    servers.set_clock(micros(NOON));
    servers
}

fn three_masters(replicas: usize, config: &[&str]) -> Cluster {
    at_noon(Cluster::with(3, replicas, config))
}

/// A server that is not in cluster mode, and then a cluster.
fn both() -> impl Iterator<Item = Cluster> {
    let one = || at_noon(Cluster { nodes: vec![Server::start()] });
    [one, || three_masters(0, &[])].into_iter().map(|start: fn() -> Cluster| start())
}

/// Repeats a command until it is not refused, as a client would.
fn insist(servers: &mut Cluster, command: impl Into<Command>) -> Reply {
    let (command, mut reply) = (command.into(), Reply::Nil);
    wait_until(&format!("{command} is not refused"), || {
        reply = servers.call(&command);
        !is_refusal(&reply)
    });
    reply
}

/// The command that puts what `key` now holds under `destination`.
fn snapshot(servers: &mut Cluster, key: &str, destination: &str) -> Command {
    let dump = servers.call(cmd("DUMP").arg(key));
    cmd("RESTORE").arg(destination).arg(0).arg(dump.bytes()).arg("REPLACE")
}

fn digests(servers: &mut Cluster) -> Vec<String> {
    servers.nodes.iter_mut().map(|node| node.digest()).collect()
}
