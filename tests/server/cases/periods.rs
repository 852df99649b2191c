//! Events at the edges of periods, and periods that end.

use crate::support::{Client, Server, cmd, micros, wait_until};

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
