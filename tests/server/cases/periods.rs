//! Events at the edges of periods, and periods that end.

use crate::support::{Command, Server, cmd, micros, wait_until};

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
        CLOCK 2026-08-01T00:00Z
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
        CLOCK 2026-08-01T00:00Z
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

/// Freeing takes as long as the day is large, so the thread that serves clients must not do it.
#[test]
fn a_dropped_day_is_freed_on_another_thread() {
    let mut server = Server::start();
    server.session("CLOCK 2026-08-22T12:00Z \n LB.CREATE k DAILY 1 NOTOTAL");
    let empty = server.stat("used_memory");
    let fill = |server: &mut Server| {
        let entry = |all: Command, id| all.arg(id).arg(format!("{id:01000}"));
        server.ok((0..10_000).fold(cmd("LB.MSET k"), entry));
    };
    let is_freed = |server: &mut Server| server.stat("used_memory") - empty < 3_000_000;

    // The first drop starts the thread.
    fill(&mut server);
    server.session("CLOCK 2026-08-23T00:00Z");
    wait_until("the first day is freed", || is_freed(&mut server));
    fill(&mut server);
    let held = server.hold_thread("rankboard-free");
    server.session("CLOCK 2026-08-24T00:00Z \n LB.INCRBY k 1 a -> [1, '1']");
    assert_eq!(server.stat("rankboard_entries"), 1);
    assert!(server.stat("used_memory") - empty > 10_000_000);
    drop(held);
    wait_until("the second day is freed", || is_freed(&mut server));
}
