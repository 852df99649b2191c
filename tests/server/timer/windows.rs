//! Windows that are too large to be built by the command that needs them.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use rand::prelude::*;

use super::{cache, noon, start};
use crate::support::{Reply, Server, wait_until};

const MEMBERS: u32 = 40_000;
const TODAY: u32 = 10;

/// A board whose days 8 to 10 have more entries than a command will work on, and what it should hold.
struct Game {
    server: Server,
    rng: StdRng,
    /// The score and the time in milliseconds, by member and day.
    entries: BTreeMap<(String, u32), (i64, i64)>,
    events: i64,
}

impl Game {
    fn start(config: &[&str], settings: &str) -> Self {
        let mut server = start(config);
        server.set_clock(noon(TODAY));
        server.ok(format!("LB.CREATE game DAILY 7 NOTOTAL {settings}"));
        let rng = StdRng::seed_from_u64(13);
        let mut game = Self { server, rng, entries: BTreeMap::new(), events: 0 };
        (0..20).for_each(|_| game.write(4000));
        assert!(game.server.stat("rankboard_entries") > 55_000);
        game
    }

    fn write(&mut self, events: usize) {
        let writes = self.writes(events);
        self.server.all_ok(writes);
    }

    /// Commands that feed events of the last three days, and remove a member.
    fn writes(&mut self, events: usize) -> [String; 2] {
        let mut feed = String::from("LB.FEED game queue");
        for _ in 0..events {
            self.events += 1;
            let member = format!("m{}", self.rng.random_range(0..MEMBERS));
            let (day, delta) = (TODAY - self.rng.random_range(0..3), self.rng.random_range(1..100));
            let time = noon(day) / 1000 - self.rng.random_range(0..1_000_000);
            feed += &format!(" {} {time} {delta} {member}", self.events);
            let entry = self.entries.entry((member, day)).or_default();
            *entry = (entry.0 + delta, entry.1.max(time));
        }
        let member = format!("m{}", self.rng.random_range(0..MEMBERS));
        (8..=TODAY).for_each(|day| _ = self.entries.remove(&(member.clone(), day)));
        [feed, format!("LB.REM game {member}")]
    }

    /// The rows of the three days up to `last_day`, as `WITHTIME` gives them.
    fn rows(&self, last_day: u32, best: bool) -> Vec<Reply> {
        let mut folded = BTreeMap::<&str, (i64, i64)>::new();
        for ((member, day), &(score, time)) in &self.entries {
            if day + 2 >= last_day {
                let held = folded.entry(member).or_default();
                *held = match best {
                    true if (score, -time) > (held.0, -held.1) => (score, time),
                    true => *held,
                    false => (held.0 + score, held.1.max(time)),
                };
            }
        }
        let mut rows: Vec<_> = folded.into_iter().collect();
        rows.sort_by_key(|&(member, (score, time))| (Reverse(score), time, member));
        let row = |(rank, (member, (score, time))): (i64, (&str, (i64, i64)))| {
            let texts = [member.into(), score.to_string(), time.to_string()].map(Reply::bulk);
            [Reply::Int(rank)].into_iter().chain(texts).collect()
        };
        (1..).zip(rows).map(row).collect()
    }
}

const ALL_ROWS: &str = "rankboard.max-reply-rows 100000";

fn read_all(window: &str) -> String {
    format!("LB.RANGE game 1 -1 WITHTIME PERIOD last:{window}")
}

/// Sets the clock and reads in one transaction, so that the timer cannot come between.
#[track_caller]
fn assert_rows_at(server: &mut Server, day: u32, window: &str, rows: &[Reply]) {
    let set_clock = format!("CONFIG SET rankboard.test-clock {}", noon(day));
    let replies = server.all_ok(["MULTI", &set_clock, &read_all(window), "EXEC"]);
    assert!(replies[3][1].items() == rows, "last:{window} differs on day {day}");
}

#[test]
fn windows_that_are_built_and_moved_under_writes_give_the_right_rows() {
    let mut game = Game::start(&[ALL_ROWS], "");
    let add = ["MULTI", "LB.ALTER game ROLLING 3d,3d:best", "LB.CARD game PERIOD last:3d", "EXEC"];
    // The server reads these in several turns of its loop, each of which has a step of the timer.
    let writes = (0..3).flat_map(|_| game.writes(400));
    let commands: Vec<_> =
        add.map(String::from).into_iter().chain(writes).chain(["INFO rankboard".into()]).collect();
    let replies = game.server.all_ok(commands);
    assert!(replies[3].matches("[OK, TRYAGAIN ...]"));
    assert!(replies[replies.len() - 1].matches("...boards_due:1..."), "the build ended too soon");
    for day in [TODAY, TODAY + 1, TODAY + 2] {
        while game.server.stat("rankboard_boards_due") > 0 {
            game.write(5);
        }

        for (window, best) in [("3d", false), ("3d:best", true)] {
            let rows = game.rows(day, best);
            assert_rows_at(&mut game.server, day, window, &rows);
        }
    }
    // The running count of bytes is right if nothing is left of it.
    game.server.ok("FLUSHALL SYNC");
    assert_eq!(game.server.stat("rankboard_bytes"), 0);
}

#[test]
fn a_window_answers_at_once_after_a_restart_and_the_next_midnight() {
    for config in [&[ALL_ROWS][..], &[ALL_ROWS, "appendonly yes"]] {
        let mut game = Game::start(config, "");
        game.server.ok("LB.ALTER game ROLLING 3d");
        let rows = [game.rows(TODAY, false), game.rows(TODAY + 1, false)];
        game.server.restart();
        let next_day = format!("CONFIG SET rankboard.test-clock {}", noon(TODAY + 1));
        let read = read_all("3d");
        let replies = game.server.all_ok(["MULTI", &read, &next_day, &read, "EXEC"]);
        assert!([replies[4][0].items(), replies[4][2].items()] == rows, "{config:?}");
    }
}

#[test]
fn a_replica_keeps_its_windows_ready_for_a_promotion() {
    let mut game = Game::start(&[], "");
    let mut replica = game.server.replica_with(&[ALL_ROWS]);
    game.server.ok("LB.ALTER game ROLLING 3d");
    replica.catch_up(&mut game.server);
    replica.settle();
    let mut cache = cache(&replica, &["LB.CARD game PERIOD last:3d"]);
    assert_rows_at(&mut replica, TODAY + 1, "3d", &game.rows(TODAY + 1, false));
    wait_until("the cache is invalidated", || cache.invalidations() == ["game"]);
    replica.take_over(&mut game.server);
    replica.check("LB.CARD game PERIOD last:3d", &game.rows(TODAY + 1, false).len().to_string());
}

#[test]
fn other_settings_leave_a_window_as_it_is() {
    let mut game = Game::start(&[ALL_ROWS], "ROLLING 3d");
    game.server.settle();
    let rows = game.rows(TODAY, false);
    for settings in ["WEEKLY 2 GRACE 5", "ROLLING 2d", "WATCHTOP 3", "DAILY 3 FORCE", "DENSE"] {
        let alter = format!("LB.ALTER game {settings}");
        let replies = game.server.all_ok(["MULTI", &alter, &read_all("3d"), "EXEC"]);
        assert!(replies[3][1].items() == rows, "{settings}");
    }
    for day in [TODAY, TODAY + 1] {
        game.server.settle();
        let rows = game.rows(day, false);
        assert_rows_at(&mut game.server, day, "3d", &rows);
        let scores = rows.chunk_by(|a, b| a[2] == b[2]).count();
        let last = format!("LB.RANK game {} DENSE PERIOD last:3d", rows[rows.len() - 1][1]);
        game.server.check(last, &scores.to_string());
    }
}
