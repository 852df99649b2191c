//! A Redis Cluster on loopback.

use super::{Command, Reply, Server, cmd, wait_until};

const SLOTS: usize = 16_384;

pub struct Cluster {
    /// The masters as started, then their replicas: of `n` masters, node `i` follows master `i % n`.
    pub nodes: Vec<Server>,
}

impl Cluster {
    /// A node's configuration, under which no stall of the machine makes another node count as failed.
    pub const NODE: &str = "cluster-enabled yes\ncluster-node-timeout 120000";
    /// So that no stall times a read out or has it refused. A test that wants that sets its own.
    pub const PATIENT: &str = "rankboard.cluster-timeout 600000";

    /// Masters with equal shares of the slots, and `replicas` for each.
    pub fn start(masters: usize, replicas: usize) -> Self {
        Self::with(masters, replicas, &[])
    }

    /// Starts each node with more lines of configuration, such as `appendonly yes`.
    pub fn with(masters: usize, replicas: usize, config: &[&str]) -> Self {
        let config = [&[Self::NODE, Self::PATIENT], config].concat();
        let nodes = (0..masters * (1 + replicas)).map(|_| Server::with(&config));
        Self::of(nodes.collect(), masters)
    }

    /// Joins empty servers that have [`Cluster::NODE`] or the like; the first `masters` get the slots.
    pub fn of(nodes: Vec<Server>, masters: usize) -> Self {
        let mut cluster = Self { nodes };
        for (index, node) in cluster.nodes.iter_mut().enumerate() {
            // This speeds up the gossip. Redis 7.0 lacks the setting, and only takes longer.
            node.call("CONFIG SET cluster-ping-interval 100");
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
            cluster.nodes[index].ok(cmd("CLUSTER REPLICATE").arg(id));
        }
        for index in masters..cluster.nodes.len() {
            let [master, replica] = cluster.pair(index % masters, index);
            replica.catch_up(master);
        }
        cluster.wait_until_up(cluster.nodes.len() - masters);
        cluster
            .nodes
            .iter_mut()
            .for_each(|node| _ = node.call("CONFIG SET cluster-ping-interval 0"));
        cluster
    }

    /// Waits until a cluster without replicas is whole again, as after a restart of a node.
    pub fn wait_until_formed(&mut self) {
        self.wait_until_up(0);
    }

    /// A master is up two seconds after its start at the earliest.
    fn wait_until_up(&mut self, replicas: usize) {
        for node in &mut self.nodes {
            wait_until("the cluster is up", || {
                let info = node.ok("CLUSTER INFO").text();
                info.contains("cluster_state:ok") && info.contains(&format!("slots_ok:{SLOTS}"))
            });
        }
        self.wait_for_view(replicas);
    }

    /// Waits until every node has a link to all the others, and knows `replicas` of them as replicas.
    fn wait_for_view(&mut self, replicas: usize) {
        let size = self.nodes.len();
        for node in &mut self.nodes {
            wait_until("the nodes know each other", || {
                let view = node.ok("CLUSTER NODES").text();
                view.matches(" connected").count() == size
                    && view.matches("slave").count() == replicas
                    && !view.contains("handshake")
            });
        }
    }

    /// Has the replica `new` change places with its master `old`, and calls back until it has.
    pub fn fail_over(&mut self, old: usize, new: usize, mut meanwhile: impl FnMut(&mut Self)) {
        let mut asked_after = None;
        wait_until("the two have changed places", || {
            // The server gives up after five seconds, which a stall can outlast.
            let given_up = Some(self.nodes[new].log().matches("Manual failover timed out").count());
            if std::mem::replace(&mut asked_after, given_up) != given_up {
                self.nodes[new].call("CLUSTER FAILOVER");
            }
            meanwhile(self);
            !self.nodes[old].is_master()
        });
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
