//! A consumer that resumes from `LB.OFFSET`, and a client that retries with `ID`, through crashes.

use crate::support::{Client, Command, Reply, Server, cmd, wait_until};

const EVENTS: usize = 3000;
const MEMBERS: usize = 7;

/// The events `from..to` of a queue in which event n gives n points.
fn batches(from: usize, to: usize, size: usize) -> Vec<Command> {
    let event = |feed: Command, &n: &usize| feed.arg(n).arg("*").arg(n).arg(n % MEMBERS);
    let offsets: Vec<_> = (from..to).collect();
    offsets.chunks(size).map(|batch| batch.iter().fold(cmd("LB.FEED game queue"), event)).collect()
}

fn next_offset(client: &mut Client) -> usize {
    match client.ok("LB.OFFSET game queue") {
        Reply::Nil => 0,
        last => last.text().parse::<usize>().unwrap() + 1,
    }
}

#[track_caller]
fn assert_counted_once(client: &mut Client, events: usize) {
    for member in 0..MEMBERS {
        let sum: usize = (member..events).step_by(MEMBERS).sum();
        client.check(cmd("LB.SCORE game").arg(member), &format!("'{sum}'"));
    }
}

#[test]
fn a_consumer_survives_kills_in_mid_stream() {
    let mut server = Server::with(&["appendonly yes", "appendfsync always"]);
    for size in [7, 11, 13, 17] {
        let from = next_offset(&mut server);
        server.send(batches(from, from + 40 * size, size));
        let acknowledged: i64 = (0..15).map(|_| server.receive()[0].int()).sum();
        server.relaunch();
        let taken = next_offset(&mut server);
        assert!(taken >= from + acknowledged as usize);
        assert_counted_once(&mut server, taken);
    }
    // A consumer that has lost its place may start again from the beginning.
    server.all_ok(batches(0, EVENTS, 100));
    assert_counted_once(&mut server, EVENTS);
}

#[test]
fn retries_with_ids_survive_a_kill() {
    let mut server = Server::with(&["appendonly yes", "appendfsync always"]);
    let increments =
        || (0..500).map(|n| cmd("LB.INCRBY game").arg(n).arg(n % MEMBERS).arg("ID").arg(n));
    server.send(increments().take(400));
    (0..100).for_each(|_| assert!(!server.receive().is_error()));
    server.relaunch();
    server.all_ok(increments());
    assert!((100..=400).contains(&server.stat("rankboard_repeats")));
    assert_counted_once(&mut server, 500);
}

#[test]
fn a_consumer_makes_up_for_what_a_failover_loses() {
    let mut master = Server::start();
    let mut replica = master.replica();
    master.all_ok(batches(0, 1000, 30));
    replica.catch_up(&mut master);
    replica.ok("REPLICAOF NO ONE");
    master.all_ok(batches(1000, 2000, 30));

    assert_eq!(next_offset(&mut replica), 1000);
    replica.all_ok(batches(1000, EVENTS, 70));
    assert_counted_once(&mut replica, EVENTS);
    master.follow(&mut replica);
    master.assert_mirrors(&mut replica);
}

#[test]
fn a_planned_failover_under_a_consumer_loses_nothing() {
    let mut master = Server::start();
    let mut replica = master.replica();
    wait_until("the replica is online", || {
        master.ok("INFO replication").matches("...state=online...")
    });
    let mut commands = batches(0, 41 * 30, 30);
    commands.insert(40, cmd("FAILOVER"));
    let replies = master.client().pipeline(commands);
    assert!(replies[40].matches("OK") && replies[41].matches("READONLY ..."));

    master.assert_mirrors(&mut replica);
    assert_eq!(next_offset(&mut replica), 40 * 30);
    replica.all_ok(batches(40 * 30, EVENTS, 70));
    master.assert_mirrors(&mut replica);
    assert_counted_once(&mut master, EVENTS);
}
