//! Global reads in a real cluster. Node 0 asks, and the other nodes are the ones that fail.

mod counted_keys;
mod damage;
mod guards;
mod ladder;
pub mod migration;
mod outages;
mod overload;
mod panics;
mod races;
mod replies;
mod sockets;
mod traffic;
mod waiting;
mod writer;

use crate::support::{Client, Cluster, MODULE_MESSAGE, Reply};

/// Three masters, with `replicas` each.
fn start(replicas: usize, config: &[&str]) -> Cluster {
    Cluster::with(3, replicas, config)
}

/// A key that starts with `prefix` and that `node` serves.
fn key_on(cluster: &mut Cluster, node: usize, prefix: &str) -> String {
    (0..).map(|number| format!("{prefix}{number}")).find(|key| cluster.owner(key) == node).unwrap()
}

fn clients(cluster: &mut Cluster, count: usize) -> Vec<Client> {
    // Several tests with a crowd can run at once.
    rlimit::increase_nofile_limit(u64::MAX).unwrap();
    (0..count).map(|_| cluster.nodes[0].client()).collect()
}

fn set_timeout(cluster: &mut Cluster, millis: u32) {
    cluster.nodes[0].ok(format!("CONFIG SET rankboard.cluster-timeout {millis}"));
}

fn be_patient(cluster: &mut Cluster) {
    cluster.nodes[0].ok(format!("CONFIG SET {}", Cluster::PATIENT));
}

/// How many of the module's messages a node has put on the bus.
pub fn messages_sent(cluster: &mut Cluster, node: usize) -> u64 {
    let count = cluster.nodes[node].info("CLUSTER INFO", "cluster_stats_messages_module_sent");
    count.map_or(0, |count| count.parse().unwrap())
}

/// Whether a reply tells the client to come back, as opposed to giving an answer or a lasting error.
pub fn is_refusal(reply: &Reply) -> bool {
    reply.is_error() && (reply.matches("TRYAGAIN ...") || reply.matches("CLUSTERDOWN ..."))
}
