//! The server of one side, and what can be read off it.

use std::thread::sleep;
use std::time::Duration;

use clap::ValueEnum;

use crate::support::{Client, Command, Reply, Server};
use crate::wire::{Requests, Wire};

/// As a number, its place in every pair of templates or figures.
#[derive(Clone, Copy, Debug, PartialEq, ValueEnum)]
pub enum Side {
    Peer,
    Rankboard,
}

impl Side {
    pub fn start(self, config: &[&str]) -> Server {
        match self {
            Self::Peer => Server::without_module(config),
            Self::Rankboard => Server::with(config),
        }
    }
}

pub struct Host {
    pub side: Side,
    pub server: Server,
    replica: Option<Server>,
    pub wire: Wire,
    memory_when_empty: [i64; 2],
}

impl Host {
    pub fn start(side: Side) -> Self {
        let mut server = side.start(&[]);
        Self {
            side,
            wire: Wire::connect(server.port()),
            memory_when_empty: memory(&mut server),
            replica: None,
            server,
        }
    }

    /// No rewrite starts by itself later, since a fork would land in one side's round.
    pub fn add_replica_and_aof(&mut self) {
        self.server.ok("CONFIG SET auto-aof-rewrite-percentage 0 appendonly yes");
        self.wait_for_child();
        let master = format!("replicaof 127.0.0.1 {}", self.server.port());
        let mut replica = self.side.start(&[&master]);
        replica.catch_up(&mut self.server);
        self.replica = Some(replica);
    }

    pub fn has_child(&mut self) -> bool {
        self.server.stat("aof_rewrite_in_progress") + self.server.stat("rdb_bgsave_in_progress") > 0
    }

    pub fn wait_for_child(&mut self) {
        while self.has_child() {
            sleep(Duration::from_millis(50));
        }
    }

    /// Microseconds of server CPU.
    pub fn run(&mut self, requests: &Requests, pipeline: usize) -> f64 {
        self.cost_of(|host| host.wire.pipeline(requests, pipeline))
    }

    /// Microseconds of server CPU.
    pub fn cost_of(&mut self, job: impl FnOnce(&mut Self)) -> f64 {
        let before = cpu(&mut self.server);
        job(self);
        let cost = cpu(&mut self.server) - before;
        if let Some(replica) = &mut self.replica {
            replica.catch_up(&mut self.server);
        }
        cost
    }

    /// Runs the commands, and prints the start of the first few and of their replies.
    pub fn show(&mut self, requests: &Requests) {
        for (n, (bytes, _)) in requests.windows(1).enumerate() {
            let words = Reply::from(redis::parse_redis_value(bytes).expect("a request"));
            let command = Command(words.items().iter().map(|w| w.bytes().into()).collect());
            let reply = self.server.ok(&command);
            if n < 3 {
                let (command, reply) = (command.to_string(), reply.to_string());
                eprintln!("    {command:.100} -> {reply:.160}");
            }
        }
    }

    /// Bytes used and bytes resident, above those of the empty server.
    pub fn memory(&mut self) -> [f64; 2] {
        let now = memory(&mut self.server);
        [0, 1].map(|n| (now[n] - self.memory_when_empty[n]) as f64)
    }
}

/// Microseconds, user and system, of all threads.
pub fn cpu(server: &mut Client) -> f64 {
    cpu_fields(server, ["used_cpu_sys", "used_cpu_user"])
}

/// Microseconds, user and system, of the thread that clients wait for.
pub fn main_thread_cpu(server: &mut Client) -> f64 {
    cpu_fields(server, ["used_cpu_sys_main_thread", "used_cpu_user_main_thread"])
}

fn cpu_fields(server: &mut Client, names: [&str; 2]) -> f64 {
    let info = server.ok("INFO cpu").text();
    let fields = || info.lines().filter_map(|line| line.split_once(':'));
    let seconds = names.map(|name| {
        let value = fields().find(|field| field.0 == name);
        let value = value.and_then(|field| field.1.parse::<f64>().ok());
        value.unwrap_or_else(|| panic!("INFO has no number named {name}"))
    });
    (seconds[0] + seconds[1]) * 1e6
}

fn memory(server: &mut Client) -> [i64; 2] {
    // The allocator holds freed pages for some seconds, and the server samples the resident size
    // and its clients' buffers ten times a second.
    server.ok("MEMORY PURGE");
    sleep(Duration::from_millis(250));
    let used = server.stat("used_memory") - server.stat("mem_clients_normal");
    [used, server.stat("used_memory_rss")]
}
