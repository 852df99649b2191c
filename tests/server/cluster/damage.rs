//! A node survives damaged messages. A relay in front of its bus port makes them from real ones.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};

use rand::prelude::*;

use super::ladder::Ladder;
use crate::support::Cluster;

const DAMAGED_MESSAGES: usize = 40_000;
const COPIES: usize = 12;

#[derive(Default)]
struct Relay {
    is_damaging: AtomicBool,
    damaged: AtomicUsize,
}

/// Node 1 gets damaged copies ahead of each of the module's messages. The true one follows, so that
/// no read has to wait for its time-out.
fn start(relay: Arc<Relay>) -> Cluster {
    let mut rng = StdRng::seed_from_u64(4);
    Cluster::with_relay(move |payload| {
        let copies = if relay.is_damaging.load(Relaxed) { COPIES } else { 0 };
        relay.damaged.fetch_add(copies, Relaxed);
        (0..copies).map(|_| damage(payload, &mut rng)).chain([payload.to_vec()]).collect()
    })
}

/// Most damage keeps the length, since such a message gets furthest. Both ends are favoured: that is
/// where the counts and the question are, with keys or rows between them.
fn damage(payload: &[u8], rng: &mut StdRng) -> Vec<u8> {
    let mut bytes = payload.to_vec();
    let (len, reach) = (bytes.len(), rng.random_range(0..bytes.len().min(64)));
    let at = *[reach, len - 1 - reach, rng.random_range(0..len)].choose(rng).unwrap();
    let run = &mut bytes[at..len.min(at + rng.random_range(1..10))];
    match rng.random_range(0..12) {
        0..3 => run[0] ^= 1 << rng.random_range(0..8),
        3..6 => run[0] = *[0, 1, 2, 3, 0x7f, 0x80, 0xff].choose(rng).unwrap(),
        6 => run.fill(0xff),
        7 => run.fill(0),
        8 => rng.fill(run),
        9 => bytes.truncate(at),
        10 => bytes.insert(at, rng.random()),
        _ => rng.fill(&mut bytes[at.min(1)..]),
    }
    bytes
}

#[test]
fn a_node_survives_damaged_asks_and_answers() {
    let relay = Arc::<Relay>::default();
    let mut cluster = start(relay.clone());
    let ladder = Ladder::SPREAD.fill(&mut cluster);
    let homes = [0, 1].map(|node| ladder.key_on(&mut cluster, node));

    // Node 1 gets damaged asks when node 0 reads, and damaged answers when it reads itself. A damaged
    // number is still a number, so the replies may be anything meanwhile, but each must come.
    relay.is_damaging.store(true, Relaxed);
    let mut unreadable = [0, 0];
    while relay.damaged.load(Relaxed) < DAMAGED_MESSAGES {
        for (node, home) in homes.iter().enumerate() {
            let replies =
                cluster.nodes[node].pipeline(Ladder::reads(home).into_iter().map(|r| r.0));
            unreadable[node] += replies.iter().filter(|r| r.matches("TRYAGAIN ...read")).count();
        }
    }
    assert!(unreadable.iter().all(|&count| count > 0), "the damage arrived: {unreadable:?}");

    relay.is_damaging.store(false, Relaxed);
    for (node, home) in cluster.nodes.iter_mut().zip(&homes) {
        assert_eq!(Ladder::refusals(home, |read| node.call(read)), 0);
        assert_eq!(node.stat("rankboard_cluster_reads_waiting"), 0);
        assert!(!node.log().contains("panicked"));
    }
}
