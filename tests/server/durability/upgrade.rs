//! A rolling upgrade from the last release, whose real module runs beside this one.

use super::AOF;
use super::first_release::{self, LARGE};
use crate::support::{Cluster, Reply, Server, cmd, micros, millis, wait_until};

const READS: [&str; 14] = [
    "LB.RANK game m7 PERIOD season SHARED",
    "LB.SCORE game m3 PERIOD daily-1",
    "LB.GET game m500 ACROSS 1 league",
    "LB.TOP ladder 100 SHARED WITHTIME",
    "LB.RANGE ladder 2000 2100 REV ACROSS 2 plain copied",
    "LB.AROUND wide m70 30 30 FILL",
    "LB.AMONG game PERIOD 2026-W11 MEMBERS 3 m1 m3 m9",
    "LB.CARD race",
    "LB.COUNT ladder (10 +inf",
    "LB.RANKOF race 50#0",
    "LB.STANDINGS game m1",
    "LB.PERIODS game",
    "LB.PERIODS weeks",
    "LB.OFFSET game stream",
];

#[test]
#[ignore = "needs RANKBOARD_RELEASED_MODULE; scripts/test --all-servers runs it"]
fn new_replicas_follow_an_old_master_and_take_over() {
    let mut master = Server::released(&[]);
    let mut by_stream = master.replica_with(&AOF);
    by_stream.wait_for_saves();
    let mut ledger = first_release::data_set();
    ledger.play(&mut master);
    let chunks = master.export(LARGE);
    master.import("imported", &chunks[..1]);
    let mut by_full_sync = master.replica();

    master.import("imported", &chunks[1..]);
    *ledger.board("imported") = ledger.board(LARGE).clone();
    first_release::write_more(&mut ledger, &mut master, 0);
    first_release::check(&ledger, &mut master);
    let next_page = cmd("LB.PAGE ladder").arg(master.ok("LB.PAGE ladder 0 70")[0].bytes()).arg(70);
    for replica in [&mut by_stream, &mut by_full_sync] {
        replica.catch_up(&mut master);
        first_release::check(&ledger, replica);
        assert_eq!(replica.all_ok(READS), master.all_ok(READS));
        assert_eq!(replica.ok(&next_page)[1], master.ok(&next_page)[1]);
    }
    assert_eq!(by_stream.digest(), by_full_sync.digest());
    assert_eq!(master.stat("sync_full"), 2);

    // The other replica resumes where it was, so its AOF holds writes of both versions.
    by_full_sync.take_over(&mut master);
    by_stream.follow(&mut by_full_sync);
    first_release::write_more(&mut ledger, &mut by_full_sync, 1);
    first_release::check(&ledger, &mut by_full_sync);
    by_stream.assert_mirrors(&mut by_full_sync);
    assert_eq!(by_full_sync.stat("sync_full"), 0);
    by_stream.relaunch();
    first_release::check(&ledger, &mut by_stream);
}

const BUCKETS: usize = 12;

fn global_reads(key: &str) -> [String; 11] {
    [
        "RANK {} m700",
        "RANK {} nobody",
        "SCORE {} m701",
        "GET {} m702 SHARED",
        "TOP {} 30 WITHTIME",
        "RANGE {} 900 930 REV",
        "AROUND {} m703 5 5",
        "AMONG {} MEMBERS 3 m1 m500 m1001",
        "CARD {}",
        "COUNT {} 10 (50",
        "RANKOF {} 40",
    ]
    .map(|read| {
        let (head, list) = read.split_at(read.find("MEMBERS").unwrap_or(read.len()));
        format!("LB.{} BUCKETS {BUCKETS} {list}", head.replace("{}", key))
    })
}

/// Puts every read to every node, and returns how many were refused. The others must be right.
fn refusals(cluster: &mut Cluster, homes: &[String], expected: &[Reply]) -> usize {
    let mut refused = 0;
    for (node, home) in cluster.nodes.iter_mut().zip(homes) {
        for (read, expected) in global_reads(home).into_iter().zip(expected) {
            match node.call(&*read) {
                reply if reply.matches("TRYAGAIN ...") => refused += 1,
                reply => assert_eq!(&reply, expected, "{read}"),
            }
        }
    }
    refused
}

#[test]
#[ignore = "needs RANKBOARD_RELEASED_MODULE; scripts/test --all-servers runs it"]
fn a_cluster_that_is_upgraded_node_by_node_answers_rightly_or_not_at_all() {
    let config = [Cluster::NODE, "rankboard.cluster-timeout 100"];
    let mut cluster = Cluster::of((0..3).map(|_| Server::released(&config)).collect(), 3);
    let mut single = Server::released(&[]);
    let keys: Vec<_> = (0..BUCKETS).map(|bucket| format!("game:{bucket}")).collect();
    for (bucket, key) in keys.iter().enumerate() {
        let time = |n| millis(micros("2026-03-09T12:00Z") + n as i64 % 5);
        let entry = |n| format!("{} m{n} {} ", n * 31 % 97, time(n));
        let entries: String = (bucket..1500).step_by(BUCKETS).map(entry).collect();
        let write = cmd(&format!("LB.MSET {key} WITHTIME {entries}"));
        assert_eq!(cluster.call(&write), single.ok(&write));
    }
    let expected = single.all_ok(global_reads(&keys[0]));
    let homes =
        [0, 1, 2].map(|node| keys.iter().find(|key| cluster.owner(key) == node).unwrap().clone());

    wait_until("the old cluster answers", || refusals(&mut cluster, &homes, &expected) == 0);
    for node in 0..3 {
        cluster.nodes[node].upgrade();
        cluster.wait_until_formed();
        refusals(&mut cluster, &homes, &expected);
    }
    wait_until("the new cluster answers", || refusals(&mut cluster, &homes, &expected) == 0);
}
