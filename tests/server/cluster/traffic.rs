//! How much a read puts on the cluster bus.

use super::ladder::{BUCKETS, Ladder, global};
use super::{clients, messages_sent, start};
use crate::support::{Cluster, cmd, wait_until};

/// The rounds that a read on node 0 takes: how many messages each of the other two nodes gets.
#[track_caller]
fn rounds(cluster: &mut Cluster, read: &str) -> u64 {
    let sent = |cluster: &mut Cluster| [0, 1, 2].map(|node| messages_sent(cluster, node));
    let probes = |cluster: &mut Cluster| cluster.nodes[0].stat("rankboard_cluster_probes");
    let (mut before, mut after) = ([0; 3], [0; 3]);
    // On a busy machine an answer can be late, and the probes that follow are not rounds.
    wait_until("the read needs no probe", || {
        wait_until("all earlier probes are answered", || {
            before = sent(cluster);
            before[0] == before[1] + before[2]
        });
        let probed = probes(cluster);
        cluster.nodes[0].ok(read);
        after = sent(cluster);
        probes(cluster) == probed
    });
    let [asks, answers, other_answers] = [0, 1, 2].map(|node| after[node] - before[node]);
    assert_eq!(asks, answers + other_answers, "{read}");
    answers.max(other_answers)
}

#[test]
fn a_round_is_one_message_to_each_node() {
    let mut cluster = start(0, &[]);
    let ladder = Ladder::SPREAD.fill(&mut cluster);
    let [own, far] = [0, 1].map(|node| ladder.buckets_on(&mut cluster, node)[0]);
    let home = ladder.key(own);
    let [own, far] = [own, far].map(|bucket| format!("m{}", 50 * BUCKETS + bucket));
    for (name, args, expected) in [
        ("RANK", own.clone(), 1),
        ("GET", own.clone(), 1),
        ("AROUND", format!("{own} 5 5"), 1),
        ("RANK", far.clone(), 2),
        ("AROUND", format!("{far} 5 5"), 2),
        ("AMONG", "MEMBERS 8 m1 m2 m3 m4 m5 m6 m7 m8".into(), 2),
        ("RANK", "nobody".into(), 1),
        ("TOP", "100".into(), 1),
        ("PAGE", "0 100".into(), 1),
        ("CARD", String::new(), 1),
        ("COUNT", "5 500".into(), 1),
        ("RANKOF", "500".into(), 1),
    ] {
        let read = global(name, &home, &args);
        assert_eq!(rounds(&mut cluster, &read), expected, "{read}");
    }
    assert_eq!(rounds(&mut cluster, &format!("LB.RANK {home} {own} BUCKETS 1024")), 1);
}

#[test]
fn a_deep_page_takes_a_logarithmic_number_of_rounds() {
    const BATCHES: usize = 48;
    const BATCH: usize = 10_000;
    let mut cluster = start(0, &[]);
    let home = Ladder::SPREAD.key_on(&mut cluster, 0);
    // Split by score range into unequal buckets, where no bucket tells where another's entries lie.
    for batch in 0..BATCHES {
        let ranks = batch * BATCH + 1..=(batch + 1) * BATCH;
        let entries: String = ranks.map(|rank| format!("-{rank} m{rank} ")).collect();
        let key = Ladder::SPREAD.key(batch * batch / 100);
        assert_eq!(cluster.call(format!("LB.MSET {key} {entries}")).int(), BATCH as i64);
    }
    let most = 2 * u64::from((BATCHES * BATCH).ilog2());
    for rank in (1000..BATCHES * BATCH).step_by(7919) {
        let read = global("RANGE", &home, &format!("{rank} {rank}"));
        let rounds = rounds(&mut cluster, &read);
        assert!(rounds <= most, "{read} took {rounds} rounds");
        cluster.nodes[0].check(read, &format!("[[{rank}, 'm{rank}', '-{rank}']]"));
    }

    let cursor = cluster.nodes[0].ok(global("PAGE", &home, "0 9000 REV"))[0].text();
    assert_eq!(rounds(&mut cluster, &global("PAGE", &home, &format!("{cursor} 9"))), 1);
}

fn long_member(node: usize, number: usize) -> String {
    format!("{node}{number:04}").repeat(800)
}

/// Puts 1,200 members of 4,000 bytes on each node, and returns a key of node 0.
fn fill_with_long_members(cluster: &mut Cluster) -> String {
    for node in 0..3 {
        let key = Ladder::SPREAD.key_on(cluster, node);
        let set =
            |number| format!("LB.SET {key} -{} {}", 3 * number + node, long_member(node, number));
        cluster.nodes[node].all_ok((0..1200).map(set));
    }
    Ladder::SPREAD.key_on(cluster, 0)
}

#[test]
fn a_message_that_would_be_too_large_is_an_error() {
    let mut cluster = start(0, &[]);
    let home = fill_with_long_members(&mut cluster);
    let among = |count| {
        let members: Vec<_> = (0..count).map(|number| long_member(1, number)).collect();
        cmd(&global("AMONG", &home, &format!("MEMBERS {count}"))).arg(members)
    };
    let top = |count| cmd(&global("TOP", &home, &format!("{count}")));
    for read in [&among as &dyn Fn(usize) -> _, &top] {
        let reply = cluster.nodes[0].call(read(1100));
        assert!(reply.is_error() && reply.matches("ERR ...cluster message of more than..."));
        assert_eq!(cluster.nodes[0].ok(read(1000)).items().len(), 1000);
    }
}

#[track_caller]
fn assert_no_link_overflowed(cluster: &mut Cluster) {
    for node in &mut cluster.nodes {
        let overflows = node.info("CLUSTER INFO", "total_cluster_links_buffer_limit_exceeded");
        assert_eq!(overflows.as_deref(), Some("0"));
    }
}

/// A heartbeat waits behind whatever is on its link, so that must stay small.
#[test]
fn a_flood_of_reads_leaves_room_for_heartbeats() {
    const LINK_BYTES: i64 = 6 << 20;
    // Each read needs an answer of its own, and together they are ten times what a link may hold.
    let ranks = 331..=380;
    let limit = format!("cluster-link-sendbuf-limit {LINK_BYTES}");
    let mut cluster = start(0, &[&limit, "rankboard.cluster-memory 1gb"]);
    let home = fill_with_long_members(&mut cluster);
    let mut clients = clients(&mut cluster, ranks.clone().count());

    // Node 1 gets at once all that node 0 is willing to ask, and its answers are not taken.
    let [asker, other] = cluster.pair(0, 1);
    other.pause();
    for (client, rank) in clients.iter_mut().zip(ranks.clone()) {
        client.send([global("RANGE", &home, &format!("{rank} {rank}"))]);
    }
    wait_until("all wait", || {
        asker.stat("rankboard_cluster_reads_waiting") == clients.len() as i64
    });
    // A server writes to the bus in the turn after the one that made the message.
    asker.ok("PING");
    asker.pause();
    other.resume();
    wait_until("node 1 has answered every message", || {
        let [received, sent] = ["received", "sent"]
            .map(|way| other.info("CLUSTER INFO", &format!("cluster_stats_messages_module_{way}")));
        sent.is_some() && sent == received
    });
    let queued = other.stat("mem_cluster_links");
    assert!(queued < LINK_BYTES, "{queued} bytes are ahead of a heartbeat");

    asker.resume();
    for (client, rank) in clients.iter_mut().zip(ranks) {
        assert_eq!(client.receive()[0][2].text(), (1 - rank).to_string());
    }
    assert_no_link_overflowed(&mut cluster);
}

#[test]
fn a_read_that_would_overflow_a_link_is_an_error_that_says_so() {
    let mut cluster = start(0, &["cluster-link-sendbuf-limit 1mb"]);
    let home = fill_with_long_members(&mut cluster);
    cluster.nodes[0].check(global("TOP", &home, "300"), "ERR ...cluster-link-sendbuf-limit");
    assert_eq!(cluster.nodes[0].ok(global("TOP", &home, "100")).items().len(), 100);
    assert_no_link_overflowed(&mut cluster);
}
