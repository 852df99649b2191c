//! What reads reply, on one board, on several boards of a server, and in a cluster.

mod cached;
mod caps;
mod copies;
mod estimates;
mod json;
mod options;
mod overviews;
mod rows;

use crate::support::{Cluster, Command, Reply, Server};

type Call<'a> = &'a mut dyn FnMut(String) -> Reply;

/// Where the buckets of a set lie.
enum Place {
    Server(Server),
    Cluster(Cluster),
}

impl Place {
    fn server() -> Self {
        Self::Server(Server::start())
    }

    fn cluster() -> Self {
        Self::Cluster(Cluster::start(3, 0))
    }

    fn nodes(&mut self) -> &mut [Server] {
        match self {
            Self::Server(server) => std::slice::from_mut(server),
            Self::Cluster(cluster) => &mut cluster.nodes,
        }
    }

    fn call(&mut self, command: impl Into<Command>) -> Reply {
        match self {
            Self::Server(server) => server.call(command),
            Self::Cluster(cluster) => cluster.call(command),
        }
    }

    #[track_caller]
    fn check(&mut self, command: &str, expected: &str) {
        let reply = self.call(command);
        assert!(reply.matches(expected), "{command}\n     got: {reply}\nexpected: {expected}");
    }

    fn owner(&mut self, key: &str) -> usize {
        match self {
            Self::Server(_) => 0,
            Self::Cluster(cluster) => cluster.owner(key),
        }
    }

    fn set_clock(&mut self, micros: i64) {
        self.nodes().iter_mut().for_each(|node| node.set_clock(micros));
    }
}

fn bucket_of(member: &str, buckets: usize) -> usize {
    crc32fast::hash(member.as_bytes()) as usize % buckets
}
