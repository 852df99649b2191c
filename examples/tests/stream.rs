//! The queue consumer, through its own death and through a server that loses writes.

use std::cmp::Reverse;
use std::collections::HashMap;

use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};

use super::program::{Program, python, url};
use crate::support::{Reply, Server, micros, millis, wait_until};

const CONSUMER: &str = "consume_stream.py events game";

/// Adds events to the stream, ten to a millisecond, and adds them up by itself.
struct Producer {
    random: StdRng,
    sent: i64,
    /// Each member's score, and when it got there.
    totals: HashMap<String, (i64, i64)>,
    last_id: String,
}

impl Producer {
    fn new() -> Self {
        let random = StdRng::seed_from_u64(7);
        Self { random, sent: 0, totals: HashMap::new(), last_id: String::new() }
    }

    fn send(&mut self, queue: &mut Server, count: usize) {
        let start = micros("2024-05-01T00:00Z") / 1000;
        queue.all_ok((0..count).map(|_| {
            let (millis, sequence) = (start + self.sent / 10, self.sent % 10);
            let member = format!("m{}", self.random.random_range(0..3000));
            let delta = self.random.random_range(1..4);
            let total = self.totals.entry(member.clone()).or_default();
            *total = (total.0 + delta, millis * 1000 + sequence);
            self.sent += 1;
            self.last_id = format!("{millis}-{sequence}");
            format!("XADD events {} member {member} delta {delta}", self.last_id)
        }));
    }

    fn is_consumed(&self, boards: &mut Server) -> bool {
        offset(boards) == Reply::bulk(&self.last_id)
    }

    #[track_caller]
    fn assert_counted_once(&self, consumer: &mut Program, boards: &mut Server) {
        consumer.run_until("the stream is consumed", |_| self.is_consumed(boards));
        let mut totals: Vec<_> = self.totals.iter().collect();
        totals.sort_by_key(|&(_, &(score, time))| (Reverse(score), time));
        let rows = boards.ok("LB.TOP game 10000 WITHTIME");
        assert_eq!(rows.items().len(), totals.len());
        for (row, (member, (score, time))) in rows.items().iter().zip(totals) {
            assert!(row.matches(&format!("[..., '{member}', '{score}', '{}']", millis(*time))));
        }
    }
}

fn offset(boards: &mut Server) -> Reply {
    boards.ok("LB.OFFSET game events")
}

#[test]
fn a_consumer_that_is_killed_midway_loses_and_doubles_nothing() {
    let (mut server, mut producer) = (Server::start(), Producer::new());
    let mut kills_midway = 0;
    // On a busy machine a consumer can finish before its kill arrives.
    wait_until("three consumers have died with work left", || {
        producer.send(&mut server, 20_000);
        let before = offset(&mut server);
        let mut consumer = Program::start(&mut python(CONSUMER, &server));
        consumer.run_until("it has begun", |_| offset(&mut server) != before);
        drop(consumer);
        kills_midway += u32::from(!producer.is_consumed(&mut server));
        kills_midway == 3
    });
    // A replacement may well start while the one it replaces still runs.
    let mut pair = [(); 2].map(|()| Program::start(&mut python(CONSUMER, &server)));
    producer.assert_counted_once(&mut pair[0], &mut server);
}

#[test]
fn writes_that_the_server_lost_are_fed_again() {
    let (mut queue, mut boards, mut producer) = (Server::start(), Server::start(), Producer::new());
    let mut command = python(CONSUMER, &boards);
    let mut consumer = Program::start(command.env("QUEUE_URL", url(&queue)));
    producer.send(&mut queue, 2500);
    producer.assert_counted_once(&mut consumer, &mut boards);
    boards.ok("SAVE");
    producer.send(&mut queue, 2500);
    producer.assert_counted_once(&mut consumer, &mut boards);

    // The consumer reconnects by itself. Asking for the offset here also ends the check that a feed
    // without `AFTER` would get.
    boards.relaunch();
    assert!(!producer.is_consumed(&mut boards));
    producer.send(&mut queue, 10);
    producer.assert_counted_once(&mut consumer, &mut boards);

    // A server that has lost everything has no offset at all.
    boards.ok("FLUSHALL");
    producer.send(&mut queue, 10);
    producer.assert_counted_once(&mut consumer, &mut boards);
}

#[test]
fn bad_events_are_reported_and_passed() {
    let mut server = Server::start();
    server.session(
        "XADD events 1700000000000-0 member ann delta 1,5
         XADD events 1700000000000-1 delta 3
         XADD events 1700000000000-2 member bob
         XADD events 1700000000000-3 member cy delta 2",
    );
    let mut consumer = Program::start(&mut python(CONSUMER, &server));
    consumer.run_until("three are rejected", |output| output.matches("rejected 17").count() == 3);
    server.check("LB.TOP game 10", "[[1, 'cy', '2']]");
}
