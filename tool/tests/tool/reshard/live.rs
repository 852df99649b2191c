//! A reshard from 8 to 32 buckets in a cluster, under writers, readers, kills and a failover.

use std::collections::{BTreeMap, HashMap};
use std::process::{Child, Stdio};
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::sync::{Mutex, RwLock};
use std::thread;

use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};
use redis::Value;

use super::bucket_of;
use crate::deployment::{Deployment, many_rows, tool};
use crate::support::{Reply, cmd, wait_until};

const MEMBERS: usize = 12_000;
const WRITERS: usize = 2;

/// A cluster client that tries again while the cluster or the set says so.
struct Client {
    ports: Vec<u16>,
    links: HashMap<u16, redis::Connection>,
    owners: HashMap<Vec<u8>, u16>,
}

impl Client {
    fn new(ports: &[u16]) -> Self {
        Self { ports: ports.into(), links: HashMap::new(), owners: HashMap::new() }
    }

    fn call(&mut self, line: &str) -> Reply {
        let (words, mut answer) = (cmd(line).0, None);
        wait_until(line, || {
            let port = *self.owners.entry(words[1].clone()).or_insert(self.ports[0]);
            match self.send(port, &words) {
                Some(moved) if moved.matches("MOVED ...") => {
                    let port = moved.to_string().rsplit(':').next().unwrap().parse().unwrap();
                    self.owners.insert(words[1].clone(), port);
                }
                Some(reply)
                    if reply.matches("TRYAGAIN ...") || reply.matches("CLUSTERDOWN ...") => {}
                Some(reply) => answer = Some(reply),
                None => {
                    self.ports.retain(|&other| other != port);
                    self.owners.clear();
                }
            }
            answer.is_some()
        });
        answer.unwrap()
    }

    fn send(&mut self, port: u16, words: &[Vec<u8>]) -> Option<Reply> {
        let connect = || redis::Client::open(("127.0.0.1", port)).ok()?.get_connection().ok();
        let mut link = self.links.remove(&port).or_else(connect)?;
        link.send_packed_command(&redis::pack_command(words)).ok()?;
        let reply: Value = link.recv_response().ok()?;
        self.links.insert(port, link);
        Some(reply.into())
    }
}

#[derive(Default)]
struct Load {
    is_over: AtomicBool,
    writes: AtomicUsize,
    reads: AtomicUsize,
    /// Writers share this while they write, so that the test can stop them.
    gate: RwLock<()>,
    /// The score of each member.
    model: Mutex<BTreeMap<String, i64>>,
}

impl Load {
    /// Each writer has members of its own, so it knows what their scores must be.
    fn write(&self, writer: usize, mut client: Client) {
        let (mut rng, mut count) = (StdRng::seed_from_u64(writer as u64), 8);
        let mut sent: Vec<(String, i64, usize)> = Vec::new();
        while !self.is_over.load(Relaxed) {
            let _gate = self.gate.read().unwrap();
            let is_repeat = !sent.is_empty() && rng.random_bool(0.2);
            if !is_repeat {
                let member =
                    format!("m{}", rng.random_range(0..MEMBERS / WRITERS) * WRITERS + writer);
                let delta = rng.random_range(1..100);
                *self.model.lock().unwrap().get_mut(&member).unwrap() += delta;
                sent.push((member, delta, sent.len()));
            }
            let index = if is_repeat { rng.random_range(0..sent.len()) } else { sent.len() - 1 };
            let (member, delta, id) = &sent[index];
            let reply = loop {
                let key = bucket_of(member, count);
                let reply = client.call(&format!("LB.INCRBY game:{key} {delta} {member} ID {id}"));
                if !reply.matches("WRONGBUCKET ...") {
                    break reply;
                }
                count = reply.to_string().rsplit(' ').next().unwrap().parse().unwrap();
            };
            assert!(!reply.is_error(), "{reply}");
            let score = client.call(&format!("LB.SCORE game:{} {member}", rng.random_range(0..8)));
            assert_eq!(
                score,
                Reply::bulk(self.model.lock().unwrap()[member].to_string()),
                "{member}"
            );
            self.writes.fetch_add(1, Relaxed);
        }
    }

    /// No write changes the number of members, or who is last.
    fn read(&self, mut client: Client) {
        for key in (0..8).cycle().take_while(|_| !self.is_over.load(Relaxed)) {
            for read in [format!("LB.CARD game:{key}"), format!("LB.RANK game:{key} last")] {
                assert_eq!(client.call(&read), Reply::from(MEMBERS + 1), "{read}");
            }
            self.reads.fetch_add(1, Relaxed);
        }
    }

    fn await_progress(&self) {
        for counter in [&self.writes, &self.reads] {
            let target = counter.load(Relaxed) + 30;
            wait_until("the clients go on", || counter.load(Relaxed) >= target);
        }
    }
}

/// Stops the clients even if the test fails, so that their threads can be joined.
struct Ending<'a>(&'a Load);

impl Drop for Ending<'_> {
    fn drop(&mut self) {
        self.0.is_over.store(true, Relaxed);
    }
}

/// Waits until the reply to `read` matches, or the tool has ended. It polls without a rest, since a
/// pause is short.
fn await_reply(tool: &mut Child, client: &mut Client, read: &str, pattern: &str) {
    while !client.call(read).matches(pattern) && tool.try_wait().unwrap().is_none() {}
}

fn kill(mut tool: Child) {
    tool.kill().unwrap();
    tool.wait().unwrap();
}

#[test]
fn a_set_grows_under_writers_readers_kills_and_a_failover() {
    let mut deployment = Deployment::for_failover();
    deployment.insist("LB.CREATE game:0 BUCKETS 8 YEARLY 2");
    deployment.import("game:0", many_rows(MEMBERS));
    deployment.ok(format!("LB.SET game:{} 0 last PERIOD all", bucket_of("last", 8)));
    let scores = (0..MEMBERS).map(|number| (format!("m{number}"), number as i64 % 7 + 1));
    let model = Mutex::new(scores.chain([("last".into(), 0)]).collect());
    let load = &Load { model, ..Load::default() };
    let ports = &Vec::from_iter(deployment.0.nodes.iter().map(|node| node.port()));
    let url = format!("redis://127.0.0.1:{}", ports[0]);
    let reshard =
        |url| tool(url, "reshard game:0 --buckets 32").stderr(Stdio::piped()).spawn().unwrap();
    // This user fails just before the pause, so a run cannot finish before it is killed.
    for node in &mut deployment.0.nodes {
        node.ok("ACL SETUSER halting on >secret ~* +@all -pexpiretime");
    }
    let halting = format!("redis://halting:secret@127.0.0.1:{}", ports[0]);
    let mut client = Client::new(ports);

    thread::scope(|scope| {
        let _ending = Ending(load);
        (0..WRITERS)
            .for_each(|writer| _ = scope.spawn(move || load.write(writer, Client::new(ports))));
        scope.spawn(|| load.read(Client::new(ports)));
        load.await_progress();

        for (key, step) in [(9, "filling"), (3, "unsplit")] {
            let mut tool = reshard(&halting);
            await_reply(
                &mut tool,
                &mut client,
                &format!("LB.SPLIT game:{key} state"),
                &format!("...{step}..."),
            );
            kill(tool);
            load.await_progress();
        }

        // The master dies with whatever the tool has just written, but with no write of a client.
        let mut tool = {
            let _gate = load.gate.write().unwrap();
            let [master, replica] = deployment.0.pair(1, 4);
            replica.catch_up(master);
            let (state, tool) = (client.call("LB.SPLIT game:9 state"), reshard(&url));
            wait_until("the tool writes", || client.call("LB.SPLIT game:9 state") != state);
            master.kill();
            replica.ok("CLUSTER FAILOVER TAKEOVER");
            tool
        };
        await_reply(&mut tool, &mut client, "LB.SPLIT game:0 state", "...paused...");
        assert!(
            tool.try_wait().unwrap().is_none_or(|status| status.success()),
            "{:?}",
            tool.wait_with_output()
        );
        kill(tool);
        load.await_progress();

        let last = reshard(&url).wait_with_output().unwrap();
        assert!(last.status.success(), "{last:?}");
        load.await_progress();
    });

    let mut scores = BTreeMap::new();
    for number in 0..32 {
        assert!(
            client.call(&format!("LB.SPLIT game:{number} state")).matches("...32, nil, nil, ...")
        );
        for row in client.call(&format!("LB.RANGE game:{number} 1 -1 LOCAL")).items() {
            assert_eq!(bucket_of(&row[1].text(), 32), number);
            scores.insert(row[1].text(), row[2].text().parse::<i64>().unwrap());
        }
    }
    assert!(scores == *load.model.lock().unwrap(), "the set differs from the model");
}
