//! Moving a sorted set to a board while it is written.

use std::collections::HashMap;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;

use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};

use super::program::{Program, python};
use crate::support::{Client, Command, Reply, Server, cmd};

const MEMBERS: usize = 9000;

fn write(arguments: &str) -> Command {
    let script = include_str!("../../examples/python/migrate_write.lua");
    cmd("EVAL").arg(script).words("3 scores {scores}:board {scores}:switched").words(arguments)
}

fn migrate(job: &str, server: &Server) -> Program {
    Program::start(&mut python(&format!("migrate.py {job} scores"), server))
}

/// Fills the sorted set, and gives its scores.
fn fill(server: &mut Server) -> HashMap<String, i64> {
    let scores: HashMap<_, _> = (0..MEMBERS).map(|n| (format!("m{n}"), n as i64 % 50)).collect();
    server.all_ok(scores.iter().map(|(member, score)| format!("ZADD scores {score} {member}")));
    scores
}

/// Writes at random until told to stop, and holds each reply to its own count.
fn play(mut client: Client, scores: &mut HashMap<String, i64>, stop: &AtomicBool) {
    let mut random = StdRng::seed_from_u64(3);
    while !stop.load(Ordering::Relaxed) {
        let member = format!("m{}", random.random_range(0..MEMBERS + 900));
        let number = random.random_range(-20..30);
        let (verb, score) = match random.random_range(0..10) {
            0 => ("rem", None),
            1 => ("set", Some(number)),
            _ => ("incr", Some(scores.get(&member).unwrap_or(&0) + number)),
        };
        let reply = client.ok(write(&format!("{verb} {member} {number}")));
        assert_eq!(reply, score.map(|score| Reply::bulk(score.to_string())).into());
        match score {
            Some(score) => scores.insert(member, score),
            None => scores.remove(&member),
        };
    }
}

#[test]
fn no_live_write_is_lost_or_doubled() {
    let mut server = Server::start();
    let (mut scores, stop, client) = (fill(&mut server), AtomicBool::new(false), server.client());
    thread::scope(|scope| {
        scope.spawn(|| play(client, &mut scores, &stop));
        let operator = scope.spawn(|| {
            assert!(migrate("copy", &server).succeeds().contains("100%"));
            migrate("switch", &server).succeeds();
            migrate("copy", &server).fails_with("has been switched");
        });
        let outcome = operator.join();
        stop.store(true, Ordering::Relaxed);
        outcome.unwrap();
    });
    let rows = server.ok("LB.TOP {scores}:board 10000");
    let entry = |row: &Reply| (row[1].text(), row[2].text().parse().unwrap());
    assert!(rows.items().iter().map(entry).collect::<HashMap<_, _>>() == scores);

    server.check(write("incr late 5"), "'5'");
    server.check("ZSCORE scores late", "nil");
}

#[test]
fn the_order_that_players_saw_is_kept() {
    let mut server = Server::start();
    fill(&mut server);
    // Redis 7.0 prints this double as 1234567890.0999999.
    server.check(write("incr rich 1234567890.1"), "'1234567890.1'");
    migrate("switch", &server).fails_with("run copy first");
    migrate("copy", &server).succeeds();
    let rows = server.ok("LB.TOP {scores}:board 10000");
    let members: Reply = rows.items().iter().map(|row| row[1].clone()).collect();
    assert!(members == server.ok("ZREVRANGE scores 0 -1"));

    server.ok("ZREM scores m1");
    migrate("switch", &server).fails_with("does every writer use the script?");
}

#[test]
fn the_table_of_commands_pairs_like_with_like() {
    let (mut old, mut new) = (Server::start(), Server::start());
    let names = |reply: Reply| -> Vec<String> {
        let text = reply.to_string();
        text.split('\'')
            .filter(|word| ["ann", "bob", "cy"].contains(word))
            .map(Into::into)
            .collect()
    };
    let mut pairs = 0;
    for line in include_str!("../../docs/migrating.md").lines() {
        let ["| ", before, " | ", after, ..] = line.split('`').collect::<Vec<_>>()[..] else {
            continue;
        };
        if !before.contains(" game") {
            continue;
        }
        let (was, is) = (old.ok(before), new.ok(after));
        match before.split(' ').next().unwrap() {
            "ZSCORE" | "ZCARD" | "ZCOUNT" | "ZREM" => assert_eq!(was, is, "{line}"),
            "ZREVRANK" => assert_eq!(was.int() + 1, is.int()),
            "ZRANK" => assert_eq!(was.int(), is.field("count").int() - is.field("rank").int()),
            "ZRANGE" | "ZREVRANGE" => assert_eq!(names(was), names(is), "{line}"),
            _ => {}
        }
        let rows = new.ok("LB.TOP game 10");
        let entries: Reply =
            rows.items().iter().flat_map(|row| row.items()[1..].to_vec()).collect();
        assert_eq!(old.ok("ZREVRANGE game 0 -1 WITHSCORES"), entries, "{line}");
        pairs += 1;
    }
    assert_eq!(pairs, 19);
}
