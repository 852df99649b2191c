//! Faults that other leaderboards and widely copied recipes have, each with others of its kind.

use crate::support::{Client, Reply, Server, cmd, micros, wait_until};

/// The members of some rows, as one line.
fn members(rows: &Reply) -> String {
    let names: Vec<_> = rows.items().iter().map(|row| row[1].text()).collect();
    names.join(" ")
}

#[track_caller]
fn assert_order(client: &mut Client, key: &str, expected: &str) {
    assert_eq!(members(&client.ok(format!("LB.TOP {key} 100"))), expected, "on {key}");
}

#[test]
fn first_come_holds_with_increments() {
    let mut server = Server::start();
    let events = ["4 m", "10 z", "10 a", "6 m"];
    let increments = |key| events.map(|event| format!("LB.INCRBY {key} {event}"));
    for clock in [0, micros("2026-01-01T00:00Z")] {
        server.set_clock(clock);
        server.session(
            "FLUSHALL \n LB.CREATE ascending ORDER asc \n LB.CREATE daily DAILY 1 NOTOTAL",
        );
        server.all_ok(["piped", "ascending", "daily"].map(increments).concat());
        server.ok("MULTI");
        server.all_ok(increments("queued"));
        server.ok("EXEC");
        server.ok(format!("LB.MINCRBY batched {}", events.join(" ")));
        let script =
            "for i = 1, #ARGV, 2 do redis.call('LB.INCRBY', KEYS[1], ARGV[i], ARGV[i + 1]) end";
        server.ok(cmd("EVAL").arg(script).words("1 scripted").words(&events.join(" ")));
        server.ok("LB.FEED fed queue 1 * 4 m 2 * 10 z 3 * 10 a 4 * 6 m");
        for key in ["piped", "ascending", "daily", "queued", "batched", "scripted", "fed"] {
            assert_order(&mut server, key, "z a m");
        }
    }
}

#[test]
fn repeating_a_score_keeps_its_place() {
    let mut server = Server::start();
    server.session("LB.SET k 100 a \n LB.SET k 100 b");
    let before = server.ok("LB.TOP k 2 WITHTIME");
    assert_eq!(members(&before), "a b");
    for (repeat, reply) in [
        ("LB.SET k 100 a BEST", "[1, '100']"),
        ("LB.SET k 100 a", "[1, '100']"),
        ("LB.INCRBY k 0 a", "[1, '100']"),
        ("LB.SET k 1.000E2 a", "[1, '100']"),
        ("LB.SET k 99 a BEST", "[1, '100']"),
        ("LB.INCRBY k 0.0000000004 a", "[1, '100']"),
        ("LB.MSET k 100 b 100 a", "0"),
        ("LB.MINCRBY k 0 b -0 a", "0"),
    ] {
        server.check(repeat, reply);
        assert_eq!(server.ok("LB.TOP k 2 WITHTIME"), before, "after {repeat}");
    }
    server.session(
        "
        # Leaving a score and coming back to it is no repeat.
        LB.INCRBY k 1 a    -> [1, '101']
        LB.INCRBY k -1 a   -> [2, '100']
        # BEST takes an earlier run with the same score; a plain set from back then is stale.
        LB.SET k 500 a AT @2020-01-01T00:00Z        -> [2, '100']
        LB.SET k 100 a BEST AT @2020-01-01T00:00Z   -> [1, '100']
        ",
    );
}

#[test]
fn time_and_score_take_no_digits_from_each_other() {
    Server::start().session(
        "
        CLOCK 2026-08-22T12:00Z
        LB.SET k 100 today   -> [1, '100']
        LB.SCORE k today     -> '100'
        LB.SET k 10000000 z
        CLOCK 2026-08-22T12:00:00.001Z
        LB.SET k 10000000 a  -> [2, '10000000']
        LB.SET k 9223372036854775807 late AT 1700000000000.002
        LB.SET k 9223372036854775807 soon AT 1700000000000.001
        LB.TOP k 2 WITHTIME
            -> [[1, 'soon', '9223372036854775807', '1700000000000.001'], [2, 'late', '9223372036854775807', '1700000000000.002']]
        ",
    );
}

#[test]
fn large_integers_are_exact() {
    Server::start().session(
        "
        LB.MSET k 9007199254740992 a 9007199254740992 b
        LB.INCRBY k 1 b                          -> [1, '9007199254740993']
        LB.COUNT k (9007199254740992 +inf        -> 1
        LB.INCRBY k 0.000000001 a                -> [2, '9007199254740992.000000001']
        LB.SET k 9223372036854775806 top
        LB.INCRBY k 1 top                        -> [1, '9223372036854775807']
        LB.INCRBY k 1 top                        -> ERR ...range...
        LB.SET k -9223372036854775808 bottom     -> [4, '-9223372036854775808']
        LB.INCRBY k -1 bottom                    -> ERR ...range...
        LB.INCRBY k 9223372036854775807 bottom   -> [4, '-1']
        LB.SET k 9223372036854775808 over        -> ERR ...range...
        LB.SET k 1e19 over                       -> ERR ...range...
        LB.CARD k                                -> 4
        ",
    );
}

#[test]
fn decimals_are_exact() {
    let mut server = Server::start();
    server.session(
        "
        LB.SET k 0.30 a
        LB.INCRBY k 0.10 b
        LB.INCRBY k 0.20 b               -> [2, '0.3']
        LB.SET k 0.30000000000000004 c   -> [3, '0.3']
        LB.TOP k 3 SHARED                -> [[1, 'a', '0.3'], [1, 'b', '0.3'], [1, 'c', '0.3']]
        ",
    );
    server.ok(format!("LB.MINCRBY k {}", "0.01 cents ".repeat(1000)));
    server.resp3().check("LB.SCORE k cents", "'10'");
    for (input, output) in [
        ("+7", "7"),
        ("-2.50", "-2.5"),
        (".5", "0.5"),
        ("1.0E7", "10000000"),
        ("25e-2", "0.25"),
        ("0.0000000005", "0"),
        ("0.0000000015", "0.000000002"),
        ("0.0000000025", "0.000000002"),
        ("0.00000000250000001", "0.000000003"),
        ("-0.9999999995", "-1"),
    ] {
        server.check(format!("LB.SET one {input} m"), &format!("[1, '{output}']"));
    }
    for input in ["nan", "inf", "-inf", "1,5", "''", "' 1'", "0x10", "1e", ".", "--1"] {
        server.check(format!("LB.SET none {input} m"), "ERR ...");
    }
    server.check("EXISTS none", "0");
}

#[test]
fn zero_is_a_score() {
    Server::start().session(
        "
        LB.MSET k 0 a 0 b -5 c     -> 3
        LB.TOP k 9 SHARED          -> [[1, 'a', '0'], [1, 'b', '0'], [3, 'c', '-5']]
        LB.RANK k b SHARED         -> 1
        LB.RANGE k 2 3 SHARED      -> [[1, 'b', '0'], [3, 'c', '-5']]
        LB.SCORE k a               -> '0'
        LB.RANK k ghost            -> nil
        LB.SCORE k ghost           -> nil
        LB.GET k ghost             -> nil
        LB.INCRBY k 5 c WITHPREV   -> [3, '0', 3, '-5']
        LB.INCRBY k 0 d WITHPREV   -> [4, '0', nil, nil]
        LB.SET k -0.0 e            -> [5, '0']
        LB.COUNT k 0 0             -> 5
        LB.SET k -1 f BEST         -> [6, '-1']
        ",
    );
}

#[test]
fn each_column_has_its_own_direction() {
    Server::start().session(
        "
        LB.CREATE k ORDER desc#asc
        LB.MSET k 100#50 a 100#40 b 90#10 c
        LB.TOP k 3              -> [[1, 'b', '100#40'], [2, 'a', '100#50'], [3, 'c', '90#10']]
        LB.INCRBY k 0#-60.5 a   -> [1, '100#-10.5']
        LB.COUNT k 100 100      -> 2
        LB.RANKOF k 100#0       -> 2
        LB.SET k 100 d          -> ERR ...
        LB.SET k 1#2#3 d        -> ERR ...

        LB.CREATE wide ORDER asc#asc#asc#asc#asc#asc#asc#desc
        LB.SET wide 1#1#1#1#1#1#1#1 a
        LB.SET wide 1#1#1#1#1#1#1#2 b   -> [1, '1#1#1#1#1#1#1#2']
        LB.SET wide 1#1#1#1#1#1#2#9 c   -> [3, '1#1#1#1#1#1#2#9']
        LB.CREATE wider ORDER asc#asc#asc#asc#asc#asc#asc#asc#asc   -> ERR ...
        ",
    );
}

#[test]
fn best_is_one_run() {
    Server::start().session(
        "
        CLOCK 2026-08-22T12:00Z
        LB.CREATE k ORDER desc#desc DAILY 2
        LB.SET k 100#1 a BEST               -> [1, '100#1']
        LB.SET k 50#9 a BEST                -> [1, '100#1']
        LB.MSET k BEST 100#2 a 99#99 a      -> 0
        LB.SCORE k a                        -> '100#2'
        CLOCK 2026-08-23T12:00Z
        LB.SET k 50#9 a BEST WITHPERIODS    -> [['total', 1, '100#2'], ['2026-08-23', 1, '50#9']]

        LB.CREATE laps ORDER asc
        LB.MSET laps BEST 61.5 a 59.9 a 60 a
        LB.SCORE laps a                     -> '59.9'
        ",
    );
}

/// Ties three members, lets `carry` bring the board to key `k` of some server, and adds a fourth there
/// after the clock has stepped back.
fn tie_order_survives(config: &[&str], carry: impl FnOnce(Server) -> Server) {
    let mut server = Server::with(config);
    server.session("CLOCK 2026-08-22T12:00Z \n LB.SET k 7 m \n LB.SET k 7 z \n LB.SET k 7 a");
    let before = server.ok("LB.TOP k 3 WITHTIME");
    let mut server = carry(server);
    assert_eq!(server.ok("LB.TOP k 3 WITHTIME"), before);
    server.session("CLOCK 2026-08-22T11:00Z \n LB.SET k 7 b -> [4, '7']");
    assert_order(&mut server, "k", "m z a b");
}

#[test]
fn tie_order_survives_a_snapshot() {
    tie_order_survives(&[], |mut server| {
        server.ok("DEBUG RELOAD");
        server.restart();
        server
    });
}

#[test]
fn tie_order_survives_the_append_only_file() {
    for (preamble, rewrite) in [("yes", false), ("yes", true), ("no", true)] {
        let preamble = format!("aof-use-rdb-preamble {preamble}");
        tie_order_survives(&["appendonly yes", "appendfsync always", &preamble], |mut server| {
            if rewrite {
                server.rewrite_aof();
            }
            server.relaunch();
            server
        });
    }
}

#[test]
fn tie_order_survives_a_failover() {
    tie_order_survives(&[], |mut master| {
        let mut replica = master.replica();
        replica.take_over(&mut master);
        replica
    });
}

#[test]
fn tie_order_survives_dump_and_restore() {
    tie_order_survives(&[], |mut source| {
        let mut target = Server::start();
        target.ok(cmd("RESTORE k 0").arg(source.ok("DUMP k").bytes()));
        target
    });
}

#[test]
fn tie_order_survives_export_and_import() {
    tie_order_survives(&[], |mut source| {
        let mut target = Server::start();
        target.import("k", &source.export("k"));
        target
    });
}

#[test]
fn ties_across_buckets_go_to_whoever_came_first() {
    Server::start().session(
        "
        CLOCK 2026-08-22T12:00Z
        LB.SET k:2 50 z                        -> [1, '50']
        LB.SET k:0 50 a                        -> [1, '50']
        LB.SET k:2 40 m
        LB.RANK k:2 z BUCKETS 4                -> 1
        LB.RANK k:0 a BUCKETS 4                -> 2
        LB.RANK k:3 a BUCKETS 4                -> 2
        LB.RANK k:0 a ACROSS 2 k:2 k:2         -> 2
        LB.TOP k:1 9 BUCKETS 4                 -> [[1, 'z', '50'], [2, 'a', '50'], [3, 'm', '40']]
        LB.RANGE k:1 2 3 BUCKETS 4 SHARED      -> [[1, 'a', '50'], [3, 'm', '40']]
        LB.AROUND k:0 a 1 0 BUCKETS 4          -> [[1, 'z', '50'], [2, 'a', '50']]

        # The same score at the same instant leaves only the name to decide.
        LB.SET k:1 60 y AT @2026-08-22T11:00Z
        LB.SET k:3 60 x AT @2026-08-22T11:00Z
        LB.RANK k:3 x BUCKETS 4                -> 1
        LB.RANK k:1 y BUCKETS 4                -> 2
        ",
    );
}

#[test]
fn scrolling_neither_repeats_nor_skips() {
    let mut server = Server::start();
    for (direction, write, expected) in [
        ("", "LB.SET k 50 x", "['0', [[4, 'c', '20'], [5, 'd', '10']]]"),
        ("", "LB.REM k a b", "['0', [[1, 'c', '20'], [2, 'd', '10']]]"),
        ("", "LB.SET k 99 b", "['0', [[3, 'c', '20'], [4, 'd', '10']]]"),
        ("", "LB.HIDE k c", "['0', [[3, 'd', '10']]]"),
        ("REV", "LB.SET k 5 x", "['0', [[2, 'b', '30'], [1, 'a', '40']]]"),
    ] {
        server.session("DEL k \n LB.MSET k 40 a 30 b 20 c 10 d");
        let first = server.ok(format!("LB.PAGE k 0 2 {direction}"));
        assert_eq!(members(&first[1]), if direction.is_empty() { "a b" } else { "d c" });
        server.ok(write);
        server.check(format!("LB.PAGE k {} 2 {direction}", first[0]), expected);
    }
}

#[test]
fn scrolling_stays_in_its_day() {
    let mut server = Server::start();
    server.session("CLOCK 2026-08-22T23:59Z \n LB.CREATE k DAILY 2 \n LB.MINCRBY k 7 a 7 b 7 c");
    let cursor = server.ok("LB.PAGE k 0 2 PERIOD daily")[0].text();
    server.session(&format!(
        "
        CLOCK 2026-08-23T00:01Z
        LB.INCRBY k 1 x
        LB.PAGE k {cursor} 2 PERIOD daily SHARED   -> ['0', [[1, 'c', '7']]]
        "
    ));
}

#[test]
fn around_stops_at_the_ends_unless_filled() {
    let mut server = Server::start();
    server.ok("LB.MSET k 5 a 4 b 3 c 2 d 1 e");
    for (window, expected) in [
        ("a 1 1", "a b"),
        ("a 1 1 FILL", "a b c"),
        ("e 1 1", "d e"),
        ("e 1 1 FILL", "c d e"),
        ("c 1 1 FILL", "b c d"),
        ("b 3 0 FILL", "a b c d"),
        ("c 0 0", "c"),
        ("d 9 9 FILL", "a b c d e"),
        ("ghost 1 1 FILL", ""),
    ] {
        assert_eq!(members(&server.ok(format!("LB.AROUND k {window}"))), expected, "{window}");
    }
}

#[test]
fn a_short_day_ends_at_its_own_midnight() {
    Server::start().session(
        "
        CLOCK 2026-03-09T12:00Z
        LB.CREATE k DAILY 7 NOTOTAL TZ America/New_York
        LB.INCRBY k 1 a AT @2026-03-09T03:59:59Z WITHPERIODS   -> [['2026-03-08', 1, '1']]
        LB.INCRBY k 2 a AT @2026-03-09T04:00:00Z WITHPERIODS   -> [['2026-03-09', 1, '2']]
        LB.SCORE k a PERIOD daily-1                            -> '1'
        LB.PERIODS k
            -> [['2026-03-08', '@2026-03-08T05:00Z', '@2026-03-09T04:00Z', 1, 'ended'], ['2026-03-09', ...]]
        ",
    );
}

#[test]
fn new_years_week_spans_two_months_and_two_years() {
    Server::start().session(
        "
        CLOCK 2025-01-02T12:00Z
        LB.CREATE k WEEKLY 60 MONTHLY 2 YEARLY 2
        LB.INCRBY k 5 a AT @2024-12-31T12:00Z
        LB.INCRBY k 2 a AT @2025-01-01T12:00Z
        LB.SCORE k a PERIOD 2025-W01   -> '7'
        LB.SCORE k a PERIOD 2024-W01   -> nil
        LB.SCORE k a PERIOD 2024-12    -> '5'
        LB.SCORE k a PERIOD 2025-01    -> '2'
        LB.SCORE k a PERIOD 2024       -> '5'
        LB.SCORE k a PERIOD 2025       -> '2'
        ",
    );
}

#[test]
fn an_event_sent_before_midnight_counts_until_the_seal() {
    Server::start().session(
        "
        LB.CREATE k DAILY 7 WEEKLY 2 GRACE 600000
        CLOCK 2026-08-19T00:01Z
        LB.INCRBY k 1 a AT @2026-08-18T23:50Z WITHPERIODS
            -> [['total', 1, '1'], ['2026-W34', 1, '1'], ['2026-08-18', 1, '1']]
        CLOCK 2026-08-19T00:11Z
        LB.INCRBY k 2 a AT @2026-08-18T23:50Z WITHPERIODS   -> [['total', 1, '3'], ['2026-W34', 1, '3']]
        LB.FEED k queue 1 @2026-08-18T23:50Z 4 a            -> [1, 0, []]
        LB.SCORE k a PERIOD weekly                          -> '7'
        LB.SCORE k a PERIOD daily-1                         -> '1'
        LB.CARD k PERIOD daily                              -> 0
        LB.INCRBY k 1 a PERIOD daily-1                      -> ERR ...sealed...
        ",
    );
}

#[test]
fn a_payout_job_that_was_down_finds_every_day() {
    let mut server = Server::start();
    server.session(
        "
        LB.CREATE k DAILY 7 NOTOTAL GRACE 600000
        CLOCK 2026-08-17T12:00Z
        LB.MINCRBY k 5 z 5 a
        CLOCK 2026-08-18T12:00Z
        LB.MINCRBY k 1 z 2 a
        CLOCK 2026-08-19T12:00Z
        LB.MINCRBY k 3 m
        CLOCK 2026-08-20T12:00Z
        ",
    );
    let payout = "
        LB.PERIODS k
            -> [['2026-08-17', ..., 2, 'sealed'], ['2026-08-18', ..., 2, 'sealed'], ['2026-08-19', ..., 1, 'sealed']...]
        LB.TOP k 9 PERIOD 2026-08-17   -> [[1, 'z', '5'], [2, 'a', '5']]
        LB.TOP k 9 PERIOD 2026-08-18   -> [[1, 'a', '2'], [2, 'z', '1']]
        LB.TOP k 9 PERIOD 2026-08-19   -> [[1, 'm', '3']]
        ";
    server.session(payout);
    server.session("LB.INCRBY k 9 a AT @2026-08-17T13:00Z -> ERR ... \n LB.INCRBY k 9 a");
    server.session(payout);
    server.restart();
    server.session(payout);
}

#[test]
fn an_overflow_in_one_period_changes_none() {
    let mut server = Server::start();
    server.set_clock(micros("2026-08-22T12:00Z"));
    for full in ["total", "monthly", "weekly", "daily"] {
        server.session("DEL k \n LB.CREATE k DAILY 2 WEEKLY 2 MONTHLY 2 \n LB.INCRBY k 1 a");
        server.ok(format!("LB.SET k 9223372036854775807 a PERIOD {full}"));
        let before = server.digest();
        for write in [
            "LB.INCRBY k 1 a",
            "LB.INCRBY k 1 a ID once",
            "LB.MINCRBY k 5 b 1 a",
            "LB.MINCRBY k -1 a 1 a 1 a",
            "LB.INCRBYALL new 1 k 1 a",
        ] {
            server.check(write, "ERR ...");
            assert_eq!(server.digest(), before, "{write} with {full} at the limit");
        }
        server.check("LB.INCRBY k -1 a ID once", "[1, ...]");
        assert_ne!(server.digest(), before, "a refused write must not use up its id");
    }
}

#[test]
fn a_retry_after_a_failover_counts_once() {
    let mut master = Server::start();
    master.session("CLOCK 2026-08-22T12:00Z \n LB.INCRBY k 10 a ID e1");
    let mut replica = master.replica();
    master.session("LB.SET k 15 early \n LB.INCRBY k 5 a ID e2 \n LB.SET k 15 late");
    replica.take_over(&mut master);
    replica.restart();
    replica.session(
        "
        LB.INCRBY k 10 a ID e1                -> [2, '15']
        LB.INCRBY k 5 a ID e2 WITHPREV        -> [2, '15', 2, '15']
        LB.INCRBYALL k 1 guild 10 a ID e1     -> [[2, '15'], [1, '10']]
        LB.INCRBY k 10 b ID e1                -> [4, '10']
        CLOCK 2026-08-22T12:59:59.999Z
        LB.INCRBY k 10 a ID e1                -> [2, '15']
        CLOCK 2026-08-22T13:00Z
        LB.INCRBY k 10 a ID e1                -> [1, '25']
        ",
    );
}

#[test]
fn a_poison_event_does_not_block_the_feed() {
    let mut server = Server::start();
    server.set_clock(micros("2026-08-22T12:00Z"));
    for poison in [
        "@2027-08-22T12:00Z 1 b",
        "@2026-08-01T12:00Z 1 b",
        "1787400000 1 b",
        "yesterday 1 b",
        "* nan b",
        "* 1#1 b",
        "* 9223372036854775807 a",
        &format!("* 1 {}", "b".repeat(4097)),
    ] {
        server.session(&format!(
            "
            DEL k
            LB.CREATE k DAILY 2 NOTOTAL
            LB.FEED k queue 1 * 1 a 2 {poison} 3 * 2 c   -> [2, 0, [['2', '...']]]
            LB.OFFSET k queue                            -> '3'
            LB.FEED k queue 2 {poison} 3 * 2 c           -> [0, 2, []]
            LB.FEED k queue 4 {poison}                   -> [0, 0, [['4', '...']]]
            LB.OFFSET k queue                            -> '4'
            LB.TOP k 9                                   -> [[1, 'c', '2'], [2, 'a', '1']]
            "
        ));
    }
}

/// Seconds of CPU that the server's main thread has used. Unlike the wall clock, it does not count the
/// time given to other tests.
fn main_thread_seconds(client: &mut Client) -> f64 {
    let fields = ["used_cpu_user_main_thread", "used_cpu_sys_main_thread"];
    let seconds = |field| client.info("INFO cpu", field).unwrap().parse::<f64>().unwrap();
    fields.map(seconds).iter().sum()
}

#[test]
fn dropping_a_day_of_five_million_members_does_not_stall() {
    // Freeing this day in one go takes about 10 ms, and a round below well under 1 ms.
    const STALL_SECONDS: f64 = 0.005;
    let mut server = Server::start();
    server.session("CLOCK 2026-08-22T12:00Z \n LB.CREATE k DAILY 1 NOTOTAL");
    let empty = server.stat("used_memory");
    for batch in 0..500 {
        let ids = batch * 10_000..(batch + 1) * 10_000;
        server.ok(ids.fold(cmd("LB.MSET k"), |command, id| command.arg(id).arg(id)));
    }
    server.check("LB.CARD k", "5000000");
    let held = server.stat("used_memory") - empty;

    server.session("CLOCK 2026-08-23T00:00Z \n LB.CARD k -> 0");
    let mut bystander = server.client();
    wait_until("the day's memory is returned", || {
        let before = main_thread_seconds(&mut bystander);
        server.all_ok(["LB.INCRBY k 1 a"; 20]);
        bystander.check("PING", "PONG");
        let spent = main_thread_seconds(&mut bystander) - before;
        assert!(spent < STALL_SECONDS, "the server was busy for {spent} s");
        server.stat("used_memory") - empty < held / 20
    });
}

#[test]
fn a_percentile_rounds_up() {
    let mut server = Server::start();
    let ranks: Vec<i64> = (1..=43_302).collect();
    for batch in ranks.chunks(10_000) {
        server
            .ok(batch.iter().fold(cmd("LB.MSET k"), |command, rank| command.arg(-rank).arg(rank)));
    }
    server.session(
        "
        LB.GET k 2052    -> ['rank', 2052, 'score', '-2052', 'time', '...', 'count', 43302, 'percentile', '4.74']
        LB.GET k 1       -> [..., 'percentile', '0.01']
        LB.GET k 21651   -> [..., 'percentile', '50']
        LB.GET k 21652   -> [..., 'percentile', '50.01']
        LB.GET k 43302   -> [..., 'percentile', '100']
        LB.SET k -1 tied
        LB.GET k tied SHARED   -> ['rank', 1, ..., 'count', 43303, 'percentile', '0.01']
        ",
    );
}

#[test]
fn friends_have_a_rank_on_the_board_and_one_in_the_list() {
    Server::start().session(
        "
        LB.MSET k 90 a 80 b 70 c 60 d
        LB.AMONG k MEMBERS 4 d b ghost b        -> [[2, 'b', '80', 1], [4, 'd', '60', 2]]
        LB.AMONG k MEMBERS 1 ghost              -> []
        LB.SET k 80 SHARED
        LB.AMONG k SHARED MEMBERS 3 d SHARED b  -> [[2, 'b', '80', 1], [2, 'SHARED', '80', 1], [5, 'd', '60', 3]]
        LB.SET other 85 e
        LB.HIDE k b
        LB.AMONG k ACROSS 1 other MEMBERS 3 d b e   -> [[2, 'e', '85', 1], [5, 'd', '60', 2]]
        ",
    );
}

#[test]
fn a_ban_hides_a_member_and_keeps_its_scores() {
    Server::start().session(
        "
        CLOCK 2026-08-22T12:00Z
        LB.CREATE k DAILY 2
        LB.MINCRBY k 100 c 90 a
        LB.HIDE k c                 -> 1
        LB.INCRBY k 5 c             -> [nil, '105']
        LB.GET k a                  -> ['rank', 1, ..., 'count', 1, ...]
        LB.TOP k 9 PERIOD daily     -> [[1, 'a', '90']]
        LB.COUNT k -inf +inf        -> 1
        LB.RANKOF k 95              -> 1
        LB.RANK k c                 -> nil
        LB.AROUND k c 1 1           -> []
        LB.SCORE k c                -> '105'
        LB.UNHIDE k c               -> 1
        LB.TOP k 9                  -> [[1, 'c', '105'], [2, 'a', '90']]

        # A ban reaches into tomorrow, and lifting it restores the place among equals.
        LB.HIDE k c
        CLOCK 2026-08-23T12:00Z
        LB.MINCRBY k 1 c 1 a
        LB.TOP k 9 PERIOD daily     -> [[1, 'a', '1']]
        LB.UNHIDE k c
        LB.TOP k 9 PERIOD daily     -> [[1, 'c', '1'], [2, 'a', '1']]
        ",
    );
}
