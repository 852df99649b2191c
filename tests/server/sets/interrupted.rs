//! A change that is cut short at any message is completed by repeating it.

use std::sync::Arc;
use std::sync::atomic::{AtomicI64, Ordering::Relaxed};
use std::thread;

use super::{FILL, at_noon, insist, three_masters};
use crate::cluster::{is_refusal, messages_sent};
use crate::support::{Cluster, Reply, micros, wait_until};

/// Of two masters, node 0 has `g:0` and `g:1`, and node 1 has `g:2` and `g:3`.
struct Outage {
    cluster: Cluster,
    /// How many more messages reach node 1. It goes on falling as they are lost.
    allowed: Arc<AtomicI64>,
}

/// Whether a message has no requests or answers after its version, its kind and its id.
fn is_probe(message: &[u8]) -> bool {
    postcard::take_from_bytes::<(u8, u8, u64)>(message).unwrap().1 == [0]
}

impl Outage {
    /// Of the messages after the allowed ones, the first `lost` are lost.
    fn new(lost: i64) -> Self {
        let allowed = Arc::new(AtomicI64::new(i64::MAX));
        let shared = allowed.clone();
        let cluster = Cluster::with_relay(move |message| {
            // How many probes there are depends on the machine, so they do not count.
            let is_lost = match is_probe(message) {
                true => (1 - lost..0).contains(&shared.load(Relaxed)),
                false => (-lost..0).contains(&(shared.fetch_sub(1, Relaxed) - 1)),
            };
            if is_lost { vec![] } else { vec![message.to_vec()] }
        });
        Self { cluster: at_noon(cluster), allowed }
    }

    fn configure(&mut self, command: &str) {
        self.cluster.nodes.iter_mut().for_each(|node| _ = node.ok(command));
    }

    /// Calls `run` with the number of messages to let through, from 0 until none is lost.
    fn at_each_message(&mut self, mut run: impl FnMut(&mut Self, i64) -> bool) {
        for allowed in 0.. {
            self.configure("FLUSHALL");
            self.cluster.set_clock(micros(super::NOON));
            if !run(self, allowed) {
                return assert!(allowed >= 3, "the change took only {allowed} messages");
            }
        }
    }

    /// The reply to `command` if only so many messages arrive, and whether any was lost.
    fn cut(&mut self, command: &str, allowed: i64) -> (Reply, bool) {
        let owner = self.cluster.owner(command.split(' ').nth(1).unwrap());
        let mut client = self.cluster.nodes[owner].client();
        self.allowed.store(allowed, Relaxed);
        // The time runs out only after a loss, so a busy machine cuts nothing short.
        let reply = thread::scope(|scope| {
            let call = scope.spawn(|| client.call(command));
            wait_until("it ends or is cut", || {
                call.is_finished() || self.allowed.load(Relaxed) < 0
            });
            self.configure("CONFIG SET rankboard.cluster-timeout 1");
            call.join().unwrap()
        });
        let was_cut = self.allowed.swap(i64::MAX, Relaxed) < 0;
        assert!(!reply.is_error() || is_refusal(&reply), "{command} -> {reply}");
        self.configure(&format!("CONFIG SET {}", Cluster::PATIENT));
        for (key, other) in [("a", "b"), ("b", "a")] {
            let read = format!("LB.CARD {key} ACROSS 1 {other}");
            wait_until("the nodes hear each other", || !self.cluster.call(&*read).is_error());
        }
        (reply, was_cut)
    }
}

/// Node 1 misses requests when node 0 gets the command, and answers when it gets the command itself.
const THROUGH: [&str; 2] = ["g:1", "g:2"];

#[test]
fn a_repeated_create_completes_the_set_and_keeps_what_was_written() {
    let (mut outage, mut half_made) = (Outage::new(i64::MAX), 0);
    for key in THROUGH {
        outage.at_each_message(|outage, allowed| {
            let create = format!("LB.CREATE {key} BUCKETS 4 DAILY 7");
            let (_, was_cut) = outage.cut(&create, allowed);
            let cluster = &mut outage.cluster;
            let [first, last] =
                ["g:0", "g:3"].map(|key| cluster.call(format!("EXISTS {key}")).int());
            if first == 1 {
                cluster.session("LB.INCRBY g:0 5 bob");
            }
            if first > last {
                half_made += 1;
                cluster.session("LB.CARD g:0 -> ERR bucket 'g:...' of the set is missing...");
            }
            cluster.session(&format!(
                "
                {create}
                LB.CARD g:3 PERIOD daily -> {first}
                DEL g:3
                {create} -> ERR bucket 'g:3' of the set is missing...
                "
            ));
            was_cut
        });
    }
    assert!(half_made > 0);
}

#[test]
fn a_repeated_clear_keeps_what_a_cleared_bucket_has_taken_since() {
    let (mut outage, mut half_cleared) = (Outage::new(i64::MAX), 0);
    for key in THROUGH {
        outage.at_each_message(|outage, allowed| {
            outage.cluster.session(FILL);
            let clear = format!("LB.CLEAR {key} daily");
            let (reply, was_cut) = outage.cut(&clear, allowed);
            let cluster = &mut outage.cluster;
            let left = ["g:0", "g:1", "g:2", "g:3"]
                .map(|key| cluster.call(format!("LB.CARD {key} PERIOD daily LOCAL")).int());
            let expected = match left.iter().sum() {
                0 => "0",
                4 => "4",
                _ => "TRYAGAIN LB.CLEAR has reached only some buckets...",
            };
            half_cleared += usize::from(expected.len() > 1);
            cluster.session(&format!(
                "
                LB.CARD g:3 PERIOD daily -> {expected}
                LB.CARD g:3              -> 4
                LB.INCRBY g:0 1 bob
                LB.INCRBY g:3 1 amy
                "
            ));
            if reply.is_error() {
                cluster.session(&clear);
            }
            let kept = 2 - left[0] - left[3];
            cluster.session(&format!(
                "
                LB.CARD g:3 PERIOD daily -> {kept}
                LB.CLEAR g:0 daily
                LB.CARD g:3 PERIOD daily -> 0
                "
            ));
            was_cut
        });
    }
    assert!(half_cleared > 0);
}

#[test]
fn a_repeated_season_keeps_its_first_start() {
    let (mut outage, mut half_started) = (Outage::new(i64::MAX), 0);
    for key in THROUGH {
        outage.at_each_message(|outage, allowed| {
            outage.cluster.session(FILL);
            outage.cluster.session("CLOCK 2026-08-22T13:00Z");
            let season = format!("LB.SEASON {key} two");
            let (_, was_cut) = outage.cut(&season, allowed);
            let cluster = &mut outage.cluster;
            let [first, last] = ["g:0", "g:3"]
                .map(|key| cluster.call(format!("LB.INFO {key}")).matches("...season:two..."));
            if first != last {
                half_started += 1;
                cluster.session(
                    "LB.TOP g:3 9 PERIOD season -> TRYAGAIN the buckets of the set differ...",
                );
            }
            cluster.session(&format!(
                "
                CLOCK 2026-08-22T14:00Z
                {season} -> OK
                LB.INCRBY g:3 1 amy AT @2026-08-22T13:00Z
                LB.CARD g:0 PERIOD season -> {}
                ",
                u8::from(first)
            ));
            was_cut
        });
    }
    assert!(half_started > 0);
}

#[test]
fn one_lost_message_is_sent_again() {
    let mut outage = Outage::new(1);
    for key in THROUGH {
        outage.at_each_message(|outage, allowed| {
            outage.cluster.session(FILL);
            outage.allowed.store(allowed, Relaxed);
            outage.cluster.session(&format!("LB.CLEAR {key} all -> OK"));
            let was_lost = outage.allowed.swap(i64::MAX, Relaxed) < 0;
            assert!(insist(&mut outage.cluster, "LB.CARD g:0").matches("0"));
            was_lost
        });
    }
}

#[test]
fn a_change_goes_on_when_its_client_disconnects() {
    let mut cluster = three_masters(0, &["rankboard.plain-boards no"]);
    cluster.session(FILL);
    cluster.nodes[2].pause();
    let (mut client, sent) = (cluster.nodes[0].client(), messages_sent(&mut cluster, 0));
    client.send(["LB.CLEAR g:0 all"]);
    wait_until("the change has begun", || messages_sent(&mut cluster, 0) > sent);
    drop(client);
    wait_until("the client is gone", || cluster.nodes[0].stat("blocked_clients") == 0);
    cluster.nodes[2].resume();
    wait_until("the set is empty", || cluster.call("LB.CARD g:1").matches("0"));
}
