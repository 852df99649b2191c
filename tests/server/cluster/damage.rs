//! A node survives damaged messages. A relay in front of its bus port makes them from real ones.

use std::io::{self, Read, Write};
use std::net::{Ipv4Addr, TcpListener, TcpStream};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::thread;

use rand::prelude::*;

use super::ladder::Ladder;
use super::{MODULE_MESSAGE, PATIENT};
use crate::support::{Cluster, Server, wait_until};

const DAMAGED_MESSAGES: usize = 40_000;
const COPIES: usize = 12;

// The framing of the server's cluster bus. Valkey has a short header too, marked in the type.
const SHORT_HEADER_FLAG: u16 = 0x8000;
const HEADER_BYTES: [usize; 2] = [2256, 16];
/// The module's id, the length of the payload, and the module's own type of message.
const MODULE_HEADER_BYTES: usize = 8 + 4 + 1;

/// Passes the bus traffic for one node on to it.
#[derive(Default)]
struct Relay {
    is_damaging: AtomicBool,
    damaged: AtomicUsize,
}

impl Relay {
    fn start(listener: TcpListener, bus_port: u16) -> Arc<Self> {
        let relay = Arc::<Self>::default();
        let shared = relay.clone();
        thread::spawn(move || -> io::Result<()> {
            loop {
                let peer = listener.accept()?.0;
                let node = TcpStream::connect((Ipv4Addr::LOCALHOST, bus_port))?;
                node.set_nodelay(true)?;
                peer.set_nodelay(true)?;
                let (mut from_node, mut to_peer) = (node.try_clone()?, peer.try_clone()?);
                let relay = shared.clone();
                thread::spawn(move || io::copy(&mut from_node, &mut to_peer));
                thread::spawn(move || relay.forward(peer, node));
            }
        });
        relay
    }

    /// Sends damaged copies ahead of each of the module's messages. The true one follows, so that no
    /// read has to wait for its time-out.
    fn forward(&self, mut peer: TcpStream, mut node: TcpStream) -> io::Result<()> {
        let mut rng = StdRng::seed_from_u64(4);
        loop {
            let mut frame = vec![0; 16];
            peer.read_exact(&mut frame)?;
            frame.resize(u32::from_be_bytes(frame[4..8].try_into().unwrap()) as usize, 0);
            peer.read_exact(&mut frame[16..])?;
            let kind = u16::from_be_bytes([frame[12], frame[13]]);
            if kind & !SHORT_HEADER_FLAG == MODULE_MESSAGE && self.is_damaging.load(Relaxed) {
                let header = HEADER_BYTES[usize::from(kind & SHORT_HEADER_FLAG != 0)];
                let (head, payload) = frame.split_at(header + MODULE_HEADER_BYTES);
                for _ in 0..COPIES {
                    node.write_all(&reframe(head, &damage(payload, &mut rng)))?;
                }
                self.damaged.fetch_add(COPIES, Relaxed);
            }
            node.write_all(&frame)?;
        }
    }
}

/// A frame that the server takes for sound, around another payload.
fn reframe(head: &[u8], payload: &[u8]) -> Vec<u8> {
    let mut frame = [head, payload].concat();
    for (at, len) in [(4, frame.len()), (head.len() - 5, payload.len())] {
        frame[at..at + 4].copy_from_slice(&(len as u32).to_be_bytes());
    }
    frame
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
    let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).unwrap();
    let announce = format!("cluster-announce-bus-port {}", listener.local_addr().unwrap().port());
    let node = |more| Server::with(&["cluster-enabled yes", PATIENT, more]);
    let nodes = vec![node(""), node(&announce)];
    let relay = Relay::start(listener, nodes[1].bus_port());
    let mut cluster = Cluster::of(nodes, 2);
    let ladder = Ladder::SPREAD.fill(&mut cluster);
    let homes = [0, 1].map(|node| ladder.key_on(&mut cluster, node));

    // Node 1 gets damaged asks when node 0 reads, and damaged answers when it reads itself. A damaged
    // number is still a number, so the replies may be anything meanwhile, but each must come.
    relay.is_damaging.store(true, Relaxed);
    let mut unreadable = [0, 0];
    wait_until("enough messages were damaged", || {
        for (node, home) in homes.iter().enumerate() {
            let replies =
                cluster.nodes[node].pipeline(Ladder::reads(home).into_iter().map(|r| r.0));
            unreadable[node] += replies.iter().filter(|r| r.matches("TRYAGAIN ...read")).count();
        }
        relay.damaged.load(Relaxed) >= DAMAGED_MESSAGES
    });
    assert!(unreadable.iter().all(|&count| count > 0), "the damage arrived: {unreadable:?}");

    relay.is_damaging.store(false, Relaxed);
    for (node, home) in cluster.nodes.iter_mut().zip(&homes) {
        assert_eq!(Ladder::refusals(home, |read| node.call(read)), 0);
        assert_eq!(node.stat("rankboard_cluster_reads_waiting"), 0);
        assert!(!node.log().contains("panicked"));
    }
}
