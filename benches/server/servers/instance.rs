//! The server of one side, and what can be read off it.

use std::fs;
use std::thread::sleep;
use std::time::Duration;

use super::wire::Wire;
use crate::support::{Client, Command, Reply, Server, cmd};
use crate::workload::data::BUCKETS;
use crate::workload::{Requests, Side};

/// Only rankboard's server loads the module.
pub fn start_server(side: Side, config: &[&str]) -> Server {
    match side {
        Side::Peer => Server::without_module(config),
        Side::Rankboard => Server::with(config),
    }
}

/// In bytes.
#[derive(Clone, Copy)]
pub struct Memory {
    pub used: f64,
    pub resident: f64,
}

pub struct Instance {
    pub side: Side,
    pub server: Server,
    replica: Option<Server>,
    pub wire: Wire,
    memory_when_empty: Memory,
}

impl Instance {
    pub fn start(side: Side) -> Self {
        let mut server = start_server(side, &[]);
        let memory_when_empty = memory(&mut server);
        Self { side, wire: Wire::connect(server.port()), memory_when_empty, replica: None, server }
    }

    /// Does what a load has left for later, so that it does not fall into a timed round.
    pub fn finish_loading(&mut self) {
        match self.side {
            Side::Peer => self.finish_rehashing(),
            Side::Rankboard => self.server.settle(),
        }
    }

    /// A sorted set grows its hash table a step with each lookup.
    fn finish_rehashing(&mut self) {
        // Where there are more keys than that, they are too small to have a hash table.
        if self.server.ok("DBSIZE").int() > BUCKETS as i64 {
            return;
        }
        for key in self.server.ok("KEYS *").items().iter().map(Reply::text) {
            let mut lookups = Requests::default();
            let is_hash = self.server.ok(cmd("TYPE").arg(&key)).matches("hash");
            lookups.push(
                &[&[if is_hash { "HMGET" } else { "ZMSCORE" }, &key][..], &["absent"; 10_000]]
                    .concat(),
            );
            let stats = cmd("DEBUG HTSTATS-KEY").arg(&key);
            while self.server.call(&stats).to_string().contains("rehashing target") {
                self.wire.pipeline(&lookups, 1);
            }
        }
    }

    /// No rewrite starts by itself later, since a fork would land in one side's round.
    pub fn add_replica_and_aof(&mut self) {
        self.server.ok("CONFIG SET auto-aof-rewrite-percentage 0 appendonly yes");
        self.server.wait_for_saves();
        let master = format!("replicaof 127.0.0.1 {}", self.server.port());
        let mut replica = start_server(self.side, &[&master]);
        replica.catch_up(&mut self.server);
        self.replica = Some(replica);
    }

    pub fn is_saving(&mut self) -> bool {
        self.server.stat("rdb_bgsave_in_progress") > 0
    }

    /// Microseconds of server CPU.
    pub fn time(&mut self, requests: &Requests, pipeline: usize) -> f64 {
        self.cost_of(|this| this.wire.pipeline(requests, pipeline))
    }

    /// Microseconds of server CPU.
    pub fn time_save(&mut self) -> f64 {
        self.cost_of(|this| this.server.check("SAVE", "OK"))
    }

    /// Microseconds of server CPU. It loads the last RDB into an emptied server, so that freeing
    /// the old data does not count as loading.
    pub fn time_reload(&mut self) -> f64 {
        if !self.server.dir().join("dump.rdb").exists() {
            self.server.ok("SAVE");
        }
        let keys = self.server.ok("DBSIZE").int();
        self.server.ok("FLUSHALL SYNC");
        self.server.ok("MEMORY PURGE");
        let cost = self.cost_of(|this| this.server.check("DEBUG RELOAD NOSAVE", "OK"));
        assert_eq!(self.server.ok("DBSIZE").int(), keys, "the RDB lacks keys");
        cost
    }

    /// Microseconds of server CPU. A replica catches up afterwards, so that it is idle in the next round.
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
        for (n, (bytes, _)) in requests.chunks(1).enumerate() {
            let words = Reply::from(redis::parse_redis_value(bytes).expect("a request"));
            let command = Command(words.items().iter().map(|w| w.bytes().into()).collect());
            let reply = self.server.ok(&command);
            if n < 3 {
                let (command, reply) = (command.to_string(), reply.to_string());
                eprintln!("    {command:.100} -> {reply:.160}");
            }
        }
    }

    /// What the server takes beyond what it took when empty.
    pub fn memory(&mut self) -> Memory {
        // A new connection has none of the buffers that the old one grew. The pause lets the server
        // close the old one, and finish what it frees in the background.
        self.wire = Wire::connect(self.server.port());
        sleep(Duration::from_millis(250));
        let (now, empty) = (memory(&mut self.server), self.memory_when_empty);
        Memory { used: now.used - empty.used, resident: now.resident - empty.resident }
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
    names.map(|name| info_field(&info, name)).iter().sum::<f64>() * 1e6
}

pub fn info_field(info: &str, name: &str) -> f64 {
    let value =
        info.lines().find_map(|line| line.strip_prefix(name)?.strip_prefix(':')?.parse().ok());
    value.unwrap_or_else(|| panic!("INFO has no number named {name}"))
}

fn memory(server: &mut Server) -> Memory {
    // This frees the latency histogram of each command that has run, which is not data.
    server.ok("CONFIG RESETSTAT");
    // The allocator holds freed pages for some seconds unless it is purged.
    server.ok("MEMORY PURGE");
    let clients = server.ok("CLIENT LIST").text();
    let buffers = clients.split_whitespace().filter_map(|field| field.strip_prefix("tot-mem="));
    let buffers: i64 = buffers.map(|bytes| bytes.parse::<i64>().expect("a size")).sum();
    let used = server.stat("used_memory") - buffers;
    // Anonymous pages leave out the code, which is paged in as it first runs.
    let status = fs::read_to_string(format!("/proc/{}/status", server.pid())).expect("read /proc");
    let resident =
        status.lines().find_map(|line| line.strip_prefix("RssAnon:")?.strip_suffix("kB"));
    let kilobytes: f64 = resident.and_then(|text| text.trim().parse().ok()).expect("RssAnon");
    Memory { used: used as f64, resident: kilobytes * 1024.0 }
}
