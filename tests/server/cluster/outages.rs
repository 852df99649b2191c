//! While a node cannot answer, a read is an error and never a rank that is too good.

use super::ladder::{Ladder, global};
use super::{is_refusal, key_on, set_timeout, start};
use crate::support::{Cluster, Server, cmd, wait_until};

/// A filled ladder whose replicas have caught up, and a key of it on node 0.
fn ladder_in(mut cluster: Cluster) -> (Cluster, String) {
    let home = Ladder::SPREAD.fill(&mut cluster).key_on(&mut cluster, 0);
    for replica in 3..cluster.nodes.len() {
        let [master, replica] = cluster.pair(replica % 3, replica);
        replica.catch_up(master);
    }
    Ladder::await_answers(&mut cluster, &home);
    (cluster, home)
}

/// It leaves the time-out short, since the node may stay away.
#[track_caller]
fn assert_all_refused(cluster: &mut Cluster, home: &str) {
    set_timeout(cluster, 300);
    for (read, _) in Ladder::reads(home) {
        cluster.nodes[0].check(read, "TRYAGAIN ...");
    }
}

#[test]
fn a_killed_master_gives_errors_until_its_replica_takes_over() {
    let (mut cluster, home) = ladder_in(start(1, &[]));
    let ties = key_on(&mut cluster, 1, "ties");
    let [master, replica] = cluster.pair(1, 4);
    master.session(&format!(
        "
        LB.SET {ties} 15 m
        LB.INCRBY {ties} 10 z ID e1
        LB.INCRBY {ties} 5 z ID e2
        LB.SET {ties} 15 a
        "
    ));
    replica.catch_up(master);
    master.kill();
    assert_all_refused(&mut cluster, &home);
    cluster.nodes[4].ok("CLUSTER FAILOVER TAKEOVER");
    Ladder::await_answers(&mut cluster, &home);
    cluster.nodes[4].session(&format!(
        "
        LB.INCRBY {ties} 10 z ID e1  -> [2, '15']
        LB.SET {ties} 15 b           -> [4, '15']
        LB.TOP {ties} 4              -> [[1, 'm', '15'], [2, 'z', '15'], [3, 'a', '15'], [4, 'b', '15']]
        "
    ));

    // It comes back empty, and at first it still takes the slots for its own.
    cluster.nodes[1].relaunch();
    wait_until("the old master follows the new", || {
        Ladder::refusals(&home, |read| cluster.call(read));
        !cluster.nodes[1].is_master()
    });
    Ladder::await_answers(&mut cluster, &home);
}

#[test]
fn a_paused_master_gives_errors_until_its_replica_takes_over() {
    let (mut cluster, home) = ladder_in(start(1, &[]));
    cluster.nodes[1].pause();
    assert_all_refused(&mut cluster, &home);
    cluster.nodes[4].ok("CLUSTER FAILOVER TAKEOVER");
    Ladder::await_answers(&mut cluster, &home);

    // It wakes up to old asks, and with a copy of the boards that must not count again.
    cluster.nodes[1].resume();
    wait_until("the old master follows the new", || {
        Ladder::refusals(&home, |read| cluster.call(read));
        !cluster.nodes[1].is_master()
    });
    Ladder::await_answers(&mut cluster, &home);
}

#[test]
fn a_read_does_not_wait_for_a_master_that_seems_to_be_down() {
    // The cluster stays up without a master, so it is the module that has to refuse.
    let (mut cluster, home) = ladder_in(start(0, &["cluster-require-full-coverage no"]));
    cluster.nodes[1].pause();
    let mut client = cluster.nodes[0].client();
    client.send([global("CARD", &home, "")]);
    wait_until("the read waits", || cluster.nodes[0].stat("rankboard_cluster_reads_waiting") == 1);
    cluster.nodes[0].ok("CONFIG SET cluster-node-timeout 500");
    assert!(is_refusal(&client.receive()));
}

#[test]
fn a_manual_failover_counts_each_board_once() {
    let (mut cluster, home) = ladder_in(start(1, &[]));
    // The last one demotes the asking node, which goes on as a replica.
    cluster.nodes[0].ok("READONLY");
    for (old, new) in [(1, 4), (2, 5), (0, 3)] {
        cluster.fail_over(old, new, |cluster| {
            if old != 0 {
                Ladder::refusals(&home, |read| cluster.call(read));
            }
        });
        let [master, replica] = cluster.pair(new, old);
        replica.catch_up(master);
        Ladder::await_answers(&mut cluster, &home);
    }
}

#[test]
fn a_node_that_is_paused_busy_or_loading_gives_errors_until_it_is_back() {
    let config = ["busy-reply-threshold 10", "loading-process-events-interval-bytes 1024"];
    let (mut cluster, home) = ladder_in(start(0, &config));
    let elsewhere = Ladder::SPREAD.key_on(&mut cluster, 2);
    let mut other = cluster.nodes[1].client();

    cluster.nodes[1].pause();
    assert_all_refused(&mut cluster, &home);
    assert!(cluster.nodes[0].stat("rankboard_cluster_timeouts") > 0);
    wait_until("a read that does not need the node is answered", || {
        cluster.call(format!("LB.CARD {home} ACROSS 1 {elsewhere}")).matches("350")
    });
    cluster.nodes[1].resume();
    Ladder::await_answers(&mut cluster, &home);

    other.send(["EVAL 'while true do end' 0"]);
    wait_until("the script is slow", || cluster.nodes[1].call("PING").matches("BUSY ..."));
    assert_all_refused(&mut cluster, &home);
    cluster.nodes[1].ok("SCRIPT KILL");
    assert!(other.receive().is_error());
    Ladder::await_answers(&mut cluster, &home);

    // Keys of a kilobyte each, so that the node attends to the bus between any two.
    let filler = |number| cmd(&format!("SET {{c}}{number}")).arg(vec![b'x'; 1024].as_slice());
    cluster.nodes[1].all_ok((0..3000).map(filler));
    cluster.nodes[1].ok("CONFIG SET rdbcompression no key-load-delay 20000");
    other.send(["DEBUG RELOAD"]);
    wait_until("the node is loading", || cluster.nodes[1].stat("loading") == 1);
    assert_all_refused(&mut cluster, &home);
    cluster.nodes[1].ok("CONFIG SET key-load-delay 0");
    Ladder::await_answers(&mut cluster, &home);
    assert!(other.receive().matches("OK"));
}

#[test]
fn a_node_without_the_module_is_not_taken_for_empty() {
    let with_module = || Server::with(&[Cluster::NODE, Cluster::PATIENT]);
    let without = Server::without_module(&[Cluster::NODE]);
    let mut cluster = Cluster::of(vec![with_module(), with_module(), without], 3);
    let [home, other] = [0, 1].map(|node| Ladder::SPREAD.key_on(&mut cluster, node));
    cluster.nodes[0].ok(format!("LB.SET {home} 1 m2000"));
    cluster.nodes[1].ok(format!("LB.SET {other} 2 m7"));
    cluster.nodes[0].check(format!("LB.RANK {home} m2000 ACROSS 1 {other}"), "2");

    assert_all_refused(&mut cluster, &home);
    cluster.nodes[2].check("PING", "PONG");
}
