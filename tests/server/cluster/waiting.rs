//! A client that waits for other nodes gets exactly one reply, and leaves nothing behind.

use super::ladder::{CROWD, Ladder, RUNGS, global};
use super::{MODULE_MESSAGE, be_patient, is_refusal, set_timeout, start};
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
    let mut cluster = start(0, &["rankboard.cluster-memory 256mb"]);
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
            client.send([&read]);
            (id, client)
        };
        let mut clients: Vec<_> = (0..CLIENTS).map(ask_once).collect();
        await_waiting(cluster, CLIENTS);
        // This is sent by itself, since Valkey can stall on a command that it has read in two parts.
        clients.iter_mut().for_each(|(_, client)| _ = client.send(["PING"]));
        clients
    };
    let assert_replies = |clients: Vec<(i64, Client)>, expected| {
        for (_, mut client) in clients {
            let replies = [client.receive(), client.receive()];
            assert!(replies[0].matches(expected) && replies[1].matches("PONG"), "{replies:?}");
        }
    };
    cluster.nodes[1].pause();

    let clients = ask(&mut cluster);
    drop(clients);
    await_waiting(&mut cluster, 0);

    for (manner, expected) in [("TIMEOUT", "TRYAGAIN ..."), ("ERROR", "UNBLOCKED ...")] {
        let clients = ask(&mut cluster);
        for (id, _) in &clients {
            cluster.nodes[0].check(format!("CLIENT UNBLOCK {id} {manner}"), "1");
        }
        assert_replies(clients, expected);
        await_waiting(&mut cluster, 0);
    }

    let timeouts = cluster.nodes[0].stat("rankboard_cluster_timeouts");
    let clients = ask(&mut cluster);
    set_timeout(&mut cluster, 100);
    assert_replies(clients, "TRYAGAIN ...cluster-timeout...");
    await_waiting(&mut cluster, 0);
    assert_eq!(cluster.nodes[0].stat("rankboard_cluster_timeouts"), timeouts + CLIENTS as i64);
    be_patient(&mut cluster);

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
    let counted = ["timeouts", "refusals"]
        .map(|field| cluster.nodes[0].stat(&format!("rankboard_cluster_{field}")));
    assert_eq!(counted[0] + counted[1], refused);
    await_waiting(&mut cluster, 0);
}

#[test]
fn a_lost_request_or_answer_is_sent_again() {
    let mut cluster = start(0, &[]);
    let home = Ladder::SPREAD.fill(&mut cluster).key_on(&mut cluster, 0);
    let mut client = cluster.nodes[0].client();
    let resends = |cluster: &mut Cluster| cluster.nodes[0].stat("rankboard_cluster_resends");
    for loser in [1, 0] {
        // On a busy machine, what is dropped may be only a probe that is left from the last read.
        let before = resends(&mut cluster);
        wait_until("a message has been sent again", || {
            let node = &mut cluster.nodes[loser];
            let field = "cluster_stats_messages_module_received";
            node.ok(format!("DEBUG DROP-CLUSTER-PACKET-FILTER {MODULE_MESSAGE}"));
            let received = node.info("CLUSTER INFO", field);
            client.send([global("CARD", &home, "")]);
            wait_until("a message is dropped", || node.info("CLUSTER INFO", field) != received);
            node.ok("DEBUG DROP-CLUSTER-PACKET-FILTER -1");
            assert_eq!(client.receive().to_string(), (RUNGS + CROWD).to_string());
            resends(&mut cluster) > before
        });
    }
}

#[test]
fn reads_of_a_dead_node_share_one_time_out() {
    let mut cluster = start(0, &[]);
    let home = Ladder::SPREAD.fill(&mut cluster).key_on(&mut cluster, 0);
    Ladder::await_answers(&mut cluster, &home);
    let read = global("CARD", &home, "");
    cluster.nodes[1].pause();
    set_timeout(&mut cluster, 200);
    for _ in 0..2 {
        cluster.nodes[0].check(&*read, "TRYAGAIN ...");
    }
    // If any later read waited for its time-out, the client would give up first.
    be_patient(&mut cluster);
    for _ in 0..10 {
        cluster.nodes[0].check(&*read, "TRYAGAIN ...");
    }
    cluster.nodes[0].ok(format!("LB.INCRBY {home} 0 m2000000"));
    cluster.nodes[0].ok(format!("LB.REM {home} m2000000"));
    cluster.nodes[1].resume();
    Ladder::await_answers(&mut cluster, &home);
}

#[test]
fn a_subscriber_gets_an_answer_or_an_error() {
    let mut cluster = start(0, &[]);
    let home = Ladder::SPREAD.fill(&mut cluster).key_on(&mut cluster, 0);
    let mut subscriber = cluster.nodes[0].resp3();
    subscriber.call("SUBSCRIBE news");
    let reply = subscriber.call(global("CARD", &home, ""));
    let count = (RUNGS + CROWD).to_string();
    assert!(reply.matches(&count) || reply.matches("ERR ...subscriber..."), "{reply}");
    cluster.nodes[0].check(global("CARD", &home, ""), &count);
    await_waiting(&mut cluster, 0);
}
