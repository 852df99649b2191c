//! A Redis Cluster on loopback.

use super::{Command, Reply, Server, cmd, wait_until};

const SLOTS: usize = 16_384;

pub struct Cluster {
    /// The masters as started, then their replicas: of `n` masters, node `i` follows master `i % n`.
    pub nodes: Vec<Server>,
}

impl Cluster {
    /// Masters with equal shares of the slots, and `replicas` for each.
    pub fn start(masters: usize, replicas: usize) -> Self {
        Self::with(masters, replicas, &[])
    }

    /// Starts each node with more lines of configuration, such as `cluster-node-timeout 1000`.
    pub fn with(masters: usize, replicas: usize, config: &[&str]) -> Self {
        let config = [&["cluster-enabled yes"], config].concat();
        let nodes = (0..masters * (1 + replicas)).map(|_| Server::with(&config));
        Self::of(nodes.collect(), masters)
    }

    /// Joins empty servers that have `cluster-enabled yes`; the first `masters` get the slots.
    pub fn of(nodes: Vec<Server>, masters: usize) -> Self {
        let mut cluster = Self { nodes };
        for (index, node) in cluster.nodes.iter_mut().enumerate() {
            node.ok(format!("CLUSTER SET-CONFIG-EPOCH {}", index + 1));
            if index < masters {
                let (first, end) = (SLOTS * index / masters, SLOTS * (index + 1) / masters);
                node.ok(format!("CLUSTER ADDSLOTSRANGE {first} {}", end - 1));
            }
        }
        // Meeting every pair is much quicker than waiting for gossip.
        for index in 0..cluster.nodes.len() {
            let (earlier, rest) = cluster.nodes.split_at_mut(index);
            for other in earlier {
                let (port, bus_port) = (other.peer_port(), other.bus_port());
                rest[0].ok(format!("CLUSTER MEET 127.0.0.1 {port} {bus_port}"));
            }
        }
        cluster.wait_for_view(0);
        for index in masters..cluster.nodes.len() {
            let id = cluster.id(index % masters);
            let [master, replica] = cluster.pair(index % masters, index);
            replica.ok(cmd("CLUSTER REPLICATE").arg(id));
            replica.catch_up(master);
        }
        cluster.wait_for_view(cluster.nodes.len() - masters);
        cluster
    }

    /// Waits until a cluster without replicas is whole again, as after a restart of a node.
    pub fn wait_until_formed(&mut self) {
        self.wait_for_view(0);
    }

    /// Waits until every node is up and knows all the others, `replicas` of them as replicas.
    fn wait_for_view(&mut self, replicas: usize) {
        let size = self.nodes.len();
        for node in &mut self.nodes {
            wait_until("the cluster has formed", || {
                let view = node.ok("CLUSTER NODES").text();
                view.matches(" connected").count() == size
                    && view.matches("slave").count() == replicas
                    && !view.contains("handshake")
                    && node.info("CLUSTER INFO", "cluster_state").as_deref() == Some("ok")
            });
        }
    }

    /// A node's name in the cluster.
    pub fn id(&mut self, node: usize) -> String {
        self.nodes[node].ok("CLUSTER MYID").text()
    }

    pub fn pair(&mut self, one: usize, other: usize) -> [&mut Server; 2] {
        self.nodes.get_disjoint_mut([one, other]).unwrap()
    }

    /// The node that serves `key`, as node 0 sees it.
    pub fn owner(&mut self, key: &str) -> usize {
        let reply = self.nodes[0].call(cmd("EXISTS").arg(key));
        self.redirection(&reply, "MOVED").unwrap_or(0)
    }

    /// Calls node 0 and follows redirections, as a cluster client does.
    pub fn call(&mut self, command: impl Into<Command>) -> Reply {
        self.call_via(0, command)
    }

    pub fn call_via(&mut self, node: usize, command: impl Into<Command>) -> Reply {
        let command = command.into();
        let mut reply = self.nodes[node].call(&command);
        wait_until("the redirections end", || {
            if let Some(node) = self.redirection(&reply, "MOVED") {
                reply = self.nodes[node].call(&command);
            }
            if let Some(node) = self.redirection(&reply, "ASK") {
                self.nodes[node].ok("ASKING");
                reply = self.nodes[node].call(&command);
            }
            !reply.is_error() || !(reply.matches("MOVED ...") || reply.matches("ASK ..."))
        });
        reply
    }

    fn redirection(&self, reply: &Reply, kind: &str) -> Option<usize> {
        let Reply::Error(text) = reply else {
            return None;
        };
        let port: u16 = text.strip_prefix(kind)?.rsplit(':').next()?.parse().ok()?;
        self.nodes.iter().position(|node| node.port() == port)
    }

    pub fn set_clock(&mut self, micros: i64) {
        for node in &mut self.nodes {
            node.set_clock(micros);
        }
    }
}
