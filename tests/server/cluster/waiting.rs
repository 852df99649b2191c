//! A client that waits for other nodes gets exactly one reply, and leaves nothing behind.

use std::thread::sleep;
use std::time::Duration;

use super::ladder::{CROWD, Ladder, RUNGS, global};
use super::{MODULE_MESSAGE, is_refusal, set_timeout, start};
use crate::support::{Client, Cluster, cmd, wait_until};

const CLIENTS: usize = 100;

fn await_waiting(cluster: &mut Cluster, reads: usize) {
    wait_until(&format!("{reads} reads wait"), || {
        let fields = ["rankboard_cluster_reads_waiting", "blocked_clients"];
        fields.iter().all(|field| cluster.nodes[0].stat(field) == reads as i64)
    });
}

#[test]
fn clients_that_leave_time_out_or_are_unblocked_leak_nothing() {
    let mut cluster = start(0, &[]);
    let home = Ladder::SPREAD.fill(&mut cluster).key_on(&mut cluster, 0);
    Ladder::await_answers(&mut cluster, &home);
    let memory = cluster.nodes[0].stat("used_memory");

    // Each read holds 200 KB of members, so leaking those of one way to end would be 20 MB.
    let members: Vec<_> = (0..50).map(|number| format!("{number:04}").repeat(1000)).collect();
    let read = cmd(&global("AMONG", &home, "MEMBERS 50")).arg(members);
    let ask = |cluster: &mut Cluster| -> Vec<(i64, Client)> {
        let ask_once = |_| {
            let mut client = cluster.nodes[0].client();
            let id = client.ok("CLIENT ID").int();
            client.send([read.clone(), cmd("PING")]);
            (id, client)
        };
        (0..CLIENTS).map(ask_once).collect()
    };
    let assert_replies = |clients: Vec<(i64, Client)>, expected| {
        for (_, mut client) in clients {
            let replies = [client.receive(), client.receive()];
            assert!(replies[0].matches(expected) && replies[1].matches("PONG"), "{replies:?}");
        }
    };
    cluster.nodes[1].pause();

    let clients = ask(&mut cluster);
    await_waiting(&mut cluster, CLIENTS);
    drop(clients);
    await_waiting(&mut cluster, 0);

    for (manner, expected) in [("TIMEOUT", "TRYAGAIN ..."), ("ERROR", "UNBLOCKED ...")] {
        let clients = ask(&mut cluster);
        await_waiting(&mut cluster, CLIENTS);
        for (id, _) in &clients {
            cluster.nodes[0].check(format!("CLIENT UNBLOCK {id} {manner}"), "1");
        }
        assert_replies(clients, expected);
        await_waiting(&mut cluster, 0);
    }

    let timeouts = cluster.nodes[0].stat("rankboard_cluster_timeouts");
    set_timeout(&mut cluster, 100);
    assert_replies(ask(&mut cluster), "TRYAGAIN ...cluster-timeout...");
    await_waiting(&mut cluster, 0);
    assert_eq!(cluster.nodes[0].stat("rankboard_cluster_timeouts"), timeouts + CLIENTS as i64);

    cluster.nodes[1].resume();
    Ladder::await_answers(&mut cluster, &home);
    wait_until("the memory is back", || cluster.nodes[0].stat("used_memory") < memory + (4 << 20));
}

#[test]
fn a_read_that_ends_as_its_time_runs_out_gets_one_reply() {
    let mut cluster = start(0, &[]);
    let home = Ladder::SPREAD.fill(&mut cluster).key_on(&mut cluster, 0);
    let mut clients: Vec<_> = (0..CLIENTS).map(|_| cluster.nodes[0].client()).collect();
    let read = global("RANK", &home, "m2001");
    // The time-out follows the time that a wave takes, so that answers and time-outs keep meeting.
    let (mut timeout, mut refused) = (1, 0);
    for _ in 0..200 {
        set_timeout(&mut cluster, timeout);
        for client in &mut clients {
            client.send([&*read, "PING"]);
        }
        let replies: Vec<_> = clients.iter_mut().map(Client::receive).collect();
        for (client, reply) in clients.iter_mut().zip(&replies) {
            assert!(is_refusal(reply) || reply.matches("2001"), "{reply}");
            assert!(client.receive().matches("PONG"));
        }
        let late = replies.iter().filter(|reply| reply.is_error()).count();
        timeout = if late > 0 { timeout + 1 } else { 1.max(timeout - 1) };
        refused += late as i64;
    }
    assert_eq!(cluster.nodes[0].stat("rankboard_cluster_timeouts"), refused);
    await_waiting(&mut cluster, 0);
}

#[test]
fn a_lost_message_does_not_fail_a_later_read() {
    let mut cluster = start(0, &[]);
    let home = Ladder::SPREAD.fill(&mut cluster).key_on(&mut cluster, 0);
    let read = global("CARD", &home, "");
    let mut first = cluster.nodes[0].client();

    // The node drops the first ask unread, and its client goes away.
    set_timeout(&mut cluster, 2000);
    cluster.nodes[1].ok(format!("DEBUG DROP-CLUSTER-PACKET-FILTER {MODULE_MESSAGE}"));
    first.send([&*read]);
    wait_until("the ask is dropped", || {
        cluster.nodes[1].info("CLUSTER INFO", "cluster_stats_messages_module_received").is_some()
    });
    cluster.nodes[1].ok("DEBUG DROP-CLUSTER-PACKET-FILTER -1");
    drop(first);

    // The link waits out its time-out, and this read then has half of its own left.
    sleep(Duration::from_secs(1));
    cluster.nodes[0].check(&*read, &(RUNGS + CROWD).to_string());
}
