//! A write is bounded by its bytes, so that none holds the server or overflows a replica's buffer.

use std::ops::Range;

use super::{NOW, assert_refused, server, server_with};
use crate::support::{Command, cmd, micros, millis};

const TOO_LARGE: &str = "too many bytes";
/// So many of the longest members make 16 MiB.
const MOST: usize = 4096;

fn longest_member(number: usize) -> String {
    format!("{number:04096}")
}

/// `start`, and for each number the words of `before` and a member. `?` stands for the number.
fn batch(start: &str, before: &str, numbers: Range<usize>) -> Command {
    numbers.fold(cmd(start), |all, n| {
        all.words(&before.replace('?', &n.to_string())).arg(longest_member(n))
    })
}

#[test]
fn a_huge_copy_is_refused_and_the_largest_one_keeps_the_replica_in_step() {
    // This is an eighth of the default, so that an eighth of the data overflows it.
    let mut master = server_with(&["client-output-buffer-limit replica 32mb 0 0"]);
    let mut replica = master.replica();
    let script = "local padding = string.rep(0, 4090) \
        for n = ARGV[1], ARGV[2] do redis.call('ZADD', KEYS[1], n, padding .. n) end";
    // In steps, since the replica could not take this sorted set in one transaction either.
    for first in (100_000..109_000).step_by(3000) {
        master.ok(cmd("EVAL").arg(script).words("1 zset").arg(first).arg(first + 2999));
        replica.catch_up(&mut master);
    }
    master.check("ZCARD zset", "9000");
    for span in ["", "1 4097"] {
        master.check(format!("LB.FROMZSET k zset {span}"), &format!("ERR ...{TOO_LARGE}..."));
    }
    master.check("EXISTS k", "0");
    master.check("LB.FROMZSET k zset 1 4096", "4096");
    replica.catch_up(&mut master);
    replica.check("LB.CARD k", "4096");
    assert_eq!(master.stat("sync_full"), 1);
}

#[test]
fn a_batch_counts_its_bytes_once_for_each_period_that_it_writes() {
    let mut server = server();
    for (start, before, most) in [
        ("LB.MSET k BEST", "?", MOST / 4),
        ("LB.MSET k PERIOD all", "?", MOST / 4),
        ("LB.MINCRBY k", "1", MOST / 4),
        ("LB.FEED k queue", "? * 1", MOST / 4),
        ("LB.MSET k PERIOD daily", "?", MOST),
        ("LB.MINCRBY k PERIOD total", "1", MOST),
    ] {
        server.all_ok(["FLUSHALL", "LB.CREATE k DAILY 2 WEEKLY 2 MONTHLY 2"]);
        assert_refused(&mut server, batch(start, before, 0..most + 1), TOO_LARGE);
        assert!(!server.call(batch(start, before, 0..most)).is_error(), "{start}");
        server.check("LB.PERIODS k", &format!("[[..., {most}, 'open']...]"));
    }
}

#[test]
fn a_list_of_members_counts_its_bytes_once_for_each_stored_period() {
    let mut server = server();
    server.ok("LB.CREATE k DAILY 2 WEEKLY 2 MONTHLY 2");
    for start in ["LB.HIDE k", "LB.UNHIDE k", "LB.REM k"] {
        server.all_ok(["LB.CLEAR k all", "LB.INCRBY k 1 amy"]);
        assert_refused(&mut server, batch(start, "", 0..MOST / 4 + 1), TOO_LARGE);
        assert!(!server.call(batch(start, "", 0..MOST / 4)).is_error(), "{start}");
    }
    assert_refused(&mut server, batch("LB.REMFROM k daily", "", 0..MOST + 1), TOO_LARGE);
    assert!(!server.call(batch("LB.REMFROM k daily", "", 0..MOST)).is_error());
}

#[test]
fn an_increment_on_many_boards_counts_the_periods_of_all() {
    let mut server = server();
    let keys: Vec<_> = (0..1024).map(|n| format!("k:{n}")).collect();
    server.all_ok(keys.iter().map(|key| format!("LB.CREATE {key} DAILY 2 WEEKLY 2 MONTHLY 2")));
    let increment =
        cmd("LB.INCRBYALL k:0 1023").arg(&keys[1..]).arg(1).arg(longest_member(0).as_bytes());
    assert!(!server.call(&increment).is_error());
    server.ok("LB.ALTER k:7 YEARLY 2");
    assert_refused(&mut server, increment, TOO_LARGE);
}

#[test]
fn one_member_in_very_many_periods_can_be_hidden_and_removed_but_not_moved() {
    let (mut server, member) = (server(), longest_member(0));
    server.ok("LB.CREATE k HOURLY 5000 NOTOTAL");
    server.all_ok((0..=MOST as i64).map(|hours| {
        format!("LB.INCRBY k 1 {member} AT {}", millis(micros(NOW) - hours * 3_600_000_000))
    }));
    assert_refused(&mut server, format!("LB.MOVE k to {member}"), TOO_LARGE);
    assert_refused(&mut server, format!("LB.REM k {member} amy"), TOO_LARGE);
    server.session(&format!(
        "
        LB.HIDE k {member}                      -> 1
        LB.UNHIDE k {member}                    -> 1
        COPY k copy
        LB.REM copy {member}                    -> 1
        LB.MOVE k to {member} PERIOD hourly     -> 1
        LB.MOVE k to {member}                   -> 1
        "
    ));
}

#[test]
fn the_list_of_periods_obeys_the_row_limit() {
    server().session(
        "
        LB.CREATE k DAILY 7
        LB.INCRBY k 1 amy
        # This day has no ranked entry, and so no row.
        LB.HIDE k bo
        LB.INCRBY k 1 bo PERIOD daily-2
        CONFIG SET rankboard.max-reply-rows 2
        LB.PERIODS k   -> [['total', ...], ['2026-08-22', ...]]
        LB.INCRBY k 1 amy PERIOD daily-1
        LB.PERIODS k   -> ERR ...rankboard.max-reply-rows...
        ",
    );
}

#[test]
fn a_batch_is_bounded_by_the_steps_that_a_best_window_may_search() {
    let mut server = server();
    server.ok("LB.CREATE k ROLLING 1000m:best");
    let ago = |minutes: i64| millis(micros(NOW) - minutes * 60_000_000);
    server.all_ok((0..1000).map(|minutes| format!("LB.INCRBY k 1 ann AT {}", ago(minutes))));
    let batch = |entries| (0..entries).fold(cmd("LB.MINCRBY k"), |all, n| all.arg(1).arg(n));
    server.check(batch(3001), "ERR too many entries at once for windows...3000");
    server.check(batch(3000), "3000");
}
