//! More reads than a node can serve: some are answered, the rest are refused, and memory is bounded.

use std::thread::sleep;
use std::time::{Duration, Instant};

use super::ladder::{Ladder, global};
use super::sockets::{is_corked, sockets_of};
use super::{clients, messages_sent, start};
use crate::support::{Client, Cluster, wait_until};

/// Four times what the default memory admits, and within a default limit on open files.
const FLOOD: usize = 800;
const REFUSED: &str = "TRYAGAIN too many reads ...";

fn filled() -> (Cluster, String) {
    let mut cluster = start(0, &[]);
    let home = Ladder::SPREAD.fill(&mut cluster).key_on(&mut cluster, 0);
    Ladder::await_answers(&mut cluster, &home);
    (cluster, home)
}

fn send_all(clients: &mut [Client], read: &str) {
    clients.iter_mut().for_each(|client| _ = client.send([read]));
}

/// How many clients got `expected`. The others must have been refused.
fn answered(clients: &mut [Client], expected: &str) -> usize {
    let replies = clients.iter_mut().map(Client::receive).filter(|reply| !reply.matches(REFUSED));
    replies.inspect(|reply| assert!(reply.matches(expected), "{reply}")).count()
}

#[test]
fn the_excess_is_refused_at_once_and_the_rest_is_answered() {
    let (mut cluster, home) = filled();
    let mut clients = clients(&mut cluster, FLOOD);
    let read = format!("LB.RANGE {home} 2000 2000 BUCKETS 1024");
    for _ in 0..2 {
        let before = cluster.nodes[0].stat("rankboard_cluster_refusals");
        cluster.nodes[1].pause();
        send_all(&mut clients, &read);
        let waiting = settle(&mut cluster, before, FLOOD);
        assert!((100..300).contains(&waiting), "{waiting}");
        cluster.nodes[1].resume();
        assert_eq!(answered(&mut clients, "[[2000, 'm2000', '1001']]"), waiting);
    }
    assert_eq!(cluster.nodes[0].stat("rankboard_cluster_timeouts"), 0);
}

/// Waits until so many `reads` wait or have been refused, and none has borrowed memory. Returns how
/// many wait.
fn settle(cluster: &mut Cluster, refused_before: i64, reads: usize) -> usize {
    let node = &mut cluster.nodes[0];
    wait_until("every read waits or is refused", || {
        // Refusals come first, so that a read that is refused between the two does not count twice.
        let refused = node.stat("rankboard_cluster_refusals") - refused_before;
        refused + node.stat("rankboard_cluster_reads_waiting") == reads as i64
    });
    // A loan ends at the first tick after 100 ms. A tick that is due runs before the next reply goes.
    sleep(Duration::from_millis(250));
    node.ok("PING");
    node.stat("rankboard_cluster_reads_waiting") as usize
}

#[test]
fn reads_that_keep_waiting_take_no_more_memory_than_the_setting() {
    let (mut cluster, home) = filled();
    let mut clients = clients(&mut cluster, FLOOD);
    // The buffers that any client has grow and shrink by themselves, and are not the reads'.
    let memory = |cluster: &mut Cluster| {
        let replies = cluster.nodes[0].all_ok(["MULTI", "INFO memory", "CLIENT LIST", "EXEC"]);
        let text = replies[3][0].text() + &replies[3][1].text();
        let sum = |field| -> i64 {
            let values = text.split_whitespace().filter_map(|word| word.strip_prefix(field));
            values.map(|bytes| bytes.parse::<i64>().unwrap()).sum()
        };
        sum("used_memory:") - sum("tot-mem=")
    };
    clients.iter_mut().for_each(|client| _ = client.ok("PING"));
    let before = memory(&mut cluster);
    cluster.nodes[1].pause();
    send_all(&mut clients, &format!("LB.RANK {home} m2001 BUCKETS 1024"));
    let grown = memory(&mut cluster) - before;
    assert!(grown < 28 << 20, "{grown}");
    let waiting = settle(&mut cluster, 0, FLOOD);
    assert!(cluster.nodes[0].stat("rankboard_cluster_memory") <= 8 << 20);
    wait_until("the server frees what was borrowed", || memory(&mut cluster) - before < 10 << 20);
    cluster.nodes[1].resume();
    assert_eq!(answered(&mut clients, "2001"), waiting);
}

/// Has the first node find a read from each of so many clients in one turn of its loop. Returns how
/// many of the reads it lets in.
fn admitted_of_burst(cluster: &mut Cluster, home: &str, reads: usize) -> i64 {
    let mut clients = clients(cluster, reads);
    clients.iter_mut().for_each(|client| _ = client.ok("PING"));
    let before = cluster.nodes[0].stat("rankboard_cluster_reads");
    cluster.nodes[0].pause();
    send_all(&mut clients, &format!("LB.RANK {home} m2001 BUCKETS 1024"));
    cluster.nodes[0].resume();
    assert!(answered(&mut clients, "2001") > 0);
    cluster.nodes[0].stat("rankboard_cluster_reads") - before
}

#[test]
fn a_burst_may_borrow_memory() {
    let (mut cluster, home) = filled();
    // On a busy machine, the first loans can fall due before the last reads have come.
    wait_until("a whole burst is let in", || {
        let is_whole = admitted_of_burst(&mut cluster, &home, 500) == 500;
        // Nothing is lent for a second after a refusal.
        sleep(Duration::from_millis(if is_whole { 0 } else { 1100 }));
        is_whole
    });
    assert_eq!(cluster.nodes[0].stat("rankboard_cluster_reads_waiting"), 0);
}

#[test]
fn nothing_is_lent_near_maxmemory() {
    let (mut cluster, home) = filled();
    cluster.nodes[0].ok(format!("SETRANGE {{{home}}}:ballast {} x", 160 << 20));
    let used = cluster.nodes[0].stat("used_memory");
    cluster.nodes[0].ok(format!("CONFIG SET maxmemory {}", used * 5 / 4));
    let admitted = admitted_of_burst(&mut cluster, &home, 500);
    assert!((100..300).contains(&admitted), "{admitted}");
}

#[test]
fn a_crowd_that_retries_at_once_is_paced_until_it_stops() {
    const RETRIES: u32 = 5;
    let (mut cluster, home) = filled();
    let read = format!("LB.RANK {home} m2001 BUCKETS 1024");
    let (mut first, mut crowd) = (clients(&mut cluster, 300), clients(&mut cluster, 100));
    cluster.nodes[1].pause();
    send_all(&mut first, &read);
    let waiting = settle(&mut cluster, 0, first.len());

    let started = Instant::now();
    for _ in 0..=RETRIES {
        send_all(&mut crowd, &read);
        assert_eq!(answered(&mut crowd, "2001"), 0);
    }
    // A busy machine can only make this longer.
    assert!(started.elapsed() >= RETRIES * Duration::from_millis(100), "{:?}", started.elapsed());

    cluster.nodes[1].resume();
    assert_eq!(answered(&mut first, "2001"), waiting);
    let pid = cluster.nodes[0].pid();
    wait_until("no reply is held", || !sockets_of(pid).any(|socket| is_corked(&socket)));
    send_all(&mut crowd, &read);
    assert_eq!(answered(&mut crowd, "2001"), crowd.len());
}

#[test]
fn a_cheap_read_overtakes_a_flood_of_costly_ones() {
    let (mut cluster, home) = filled();
    let (mut costly, mut cheap) = (clients(&mut cluster, 300), clients(&mut cluster, 10));
    cluster.nodes[1].pause();
    // Each is different, so that they cannot share their requests.
    for (index, client) in costly.iter_mut().enumerate() {
        let members: String = (1..=300).map(|rank| format!(" m{}", index + rank)).collect();
        client.send([format!("LB.AMONG {home} BUCKETS 1024 MEMBERS 300{members}")]);
    }
    let waiting = settle(&mut cluster, 0, costly.len());
    assert!(waiting < costly.len(), "the flood has all the memory that it may");

    for client in &mut cheap {
        client.send([format!("LB.RANK {home} m2001 BUCKETS 1024"), "INFO rankboard".into()]);
    }
    assert_eq!(settle(&mut cluster, 0, costly.len() + cheap.len()), waiting + cheap.len());
    cluster.nodes[1].resume();
    let left = |client: &mut Client| {
        assert_eq!(client.receive().int(), 2001);
        let info = client.receive().text();
        let left =
            info.lines().find_map(|line| line.strip_prefix("rankboard_cluster_reads_waiting:"));
        left.unwrap().parse::<usize>().unwrap()
    };
    let most_left = cheap.iter_mut().map(left).max().unwrap();
    assert!(most_left > cheap.len(), "costly reads were still waiting");
    assert_eq!(answered(&mut costly, "[[..."), waiting);
}

#[test]
fn a_read_that_shares_requests_sees_the_writes_before_it() {
    let (mut cluster, home) = filled();
    let far = Ladder::SPREAD.key_on(&mut cluster, 2);
    let (mut early, mut late) = (clients(&mut cluster, 20), clients(&mut cluster, 20));
    let (read, sent) = (global("TOP", &home, "1"), messages_sent(&mut cluster, 2));
    cluster.nodes[1].pause();
    send_all(&mut early, &read);
    wait_until("the node has answered", || messages_sent(&mut cluster, 2) > sent);
    cluster.nodes[2].ok(format!("LB.SET {far} 9999 leader"));
    send_all(&mut late, &read);
    settle(&mut cluster, 0, 40);
    cluster.nodes[1].resume();
    assert_eq!(answered(&mut late, "[[1, 'leader', '9999']]"), 20);
    assert_eq!(answered(&mut early, "[[1, ...]]"), 20);
}
