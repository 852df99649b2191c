//! Of several sets with `AT`, the latest wins in whatever order they arrive. `FORCE` overrides that.

use rand::prelude::*;

use super::server;
use super::transfers::across_each_transfer;
use crate::support::cmd;

/// Amy reached 100 at 09:00, and is known to have had it still at 11:00.
const REPEATED: &str = "
    LB.SET k 100 amy AT @2026-08-22T09:00Z
    LB.SET k 100 amy AT @2026-08-22T11:00Z
    ";
const STALE: &str = "
    LB.SET k 50 amy AT @2026-08-22T10:59:59.999999Z
    LB.GET k amy   -> ['rank', 1, 'score', '100', 'time', '@2026-08-22T09:00Z', ...]
    LB.SET k 50 amy AT @2026-08-22T11:00Z   -> [1, '50']
    ";

#[test]
fn a_set_that_repeats_the_score_makes_earlier_ones_stale() {
    server().session(&format!("{REPEATED} {STALE}"));
}

#[test]
fn sets_give_the_same_score_in_any_order() {
    let (mut server, mut rng) = (server(), StdRng::seed_from_u64(1));
    server.ok("LB.CREATE batched DAILY 2");
    for member in 0..200 {
        let mut sets: Vec<_> =
            (0..5).map(|n| (rng.random_range(0..3), 1_787_399_000_000_i64 + n)).collect();
        let latest = format!("'{}'", sets[4].0);
        sets.shuffle(&mut rng);
        let single = |(score, time): &(_, _)| format!("LB.SET single {score} {member} AT {time}");
        server.all_ok(sets.iter().map(single));
        let batch = cmd("LB.MSET batched PERIOD all WITHTIME");
        server.ok(sets.iter().fold(batch, |all, set| all.arg(set.0).arg(member).arg(set.1)));
        for (key, period) in [("single", "total"), ("batched", "total"), ("batched", "daily")] {
            server.check(format!("LB.SCORE {key} {member} PERIOD {period}"), &latest);
        }
    }
}

#[test]
fn a_repeat_keeps_its_place_among_equals() {
    server().session(
        "
        LB.SET k 100 amy AT @2026-08-22T09:00Z
        LB.SET k 100 bo AT @2026-08-22T10:00Z
        LB.SET k 100 amy AT @2026-08-22T11:00Z WITHPREV   -> [1, '100', 1, '100']
        LB.TOP k 1 WITHTIME   -> [[1, 'amy', '100', '@2026-08-22T09:00Z']]
        ",
    );
}

#[test]
fn the_time_of_a_repeat_goes_wherever_the_board_goes() {
    across_each_transfer(REPEATED, STALE);
    across_each_transfer(&format!("{REPEATED} LB.HIDE k amy"), &format!("LB.UNHIDE k amy {STALE}"));
}

#[test]
fn the_time_of_a_repeat_goes_wherever_the_entry_goes() {
    let mut server = server();
    let crowd = (0..2000).map(|n| format!(" {} m{n}", n % 40)).collect::<String>();
    for journey in [
        "LB.MOVE k other amy \n LB.MOVE other k amy PERIOD total",
        "LB.HIDE k amy \n LB.MOVE k other amy \n RENAME other k \n LB.UNHIDE k amy",
        "COPY k other \n RENAME other k",
        "LB.CREATE k CAP 5",
        &format!("LB.MSET k {crowd} \n DEBUG RELOAD"),
    ] {
        server.session(&format!("FLUSHALL {REPEATED} {journey} {STALE}"));
    }
}

#[test]
fn the_time_of_a_repeat_ends_with_the_entry() {
    let mut server = server();
    for removal in ["LB.REM k amy", "LB.REMFROM k total amy", "LB.CLEAR k all", "LB.MOVE k to amy"]
    {
        server.session(&format!(
            "
            LB.CREATE k
            {REPEATED}
            {removal}
            LB.SET k 7 amy AT @2026-08-22T09:00Z   -> [1, '7']
            LB.SET k 8 amy AT @2026-08-22T10:00Z   -> [1, '8']
            "
        ));
    }
}

#[test]
fn a_late_increment_or_best_does_not_make_stale_sets_fresh() {
    let mut server = server();
    for late in [
        "LB.INCRBY k 1 amy AT @2026-08-22T09:30Z",
        "LB.MINCRBY k WITHTIME 1 amy @2026-08-22T09:30Z",
        "LB.FEED k queue 1 @2026-08-22T09:30Z 1 amy",
        "LB.SET k 101 amy BEST AT @2026-08-22T08:00Z",
    ] {
        server.session(&format!(
            "
            FLUSHALL
            {REPEATED}
            {late}
            LB.SET k 50 amy AT @2026-08-22T10:00Z   -> [1, '101']
            LB.SET k 50 amy AT @2026-08-22T11:00Z   -> [1, '50']
            "
        ));
    }
}

#[test]
fn other_writes_that_leave_the_score_make_nothing_stale() {
    let mut server = server();
    for idle in ["LB.SET k 100 amy", "LB.SET k 100 amy BEST", "LB.INCRBY k 0 amy"] {
        server.session(&format!("FLUSHALL {REPEATED} {idle} {STALE}"));
    }
}

#[test]
fn stamps_that_run_ahead_of_the_clock_make_nothing_stale() {
    let mut server = server();
    // The clock stands still, so these stamps end 5 ms ahead of it.
    server.ok((0..5000).fold(cmd("LB.MSET crowd"), |all, n| all.arg(1).arg(n)));
    for stamped in ["LB.SET k 10 amy", "LB.INCRBY k 10 amy", "LB.INCRBYALL k 0 10 amy"] {
        server.session(&format!(
            "
            DEL k
            {stamped}
            LB.SET k 77 amy AT @2026-08-22T11:59:59.999Z   -> [1, '10']
            LB.SET k 99 amy AT @2026-08-22T12:00Z          -> [1, '99']
            "
        ));
    }
}

#[test]
fn force_restores_a_true_score_with_its_time() {
    server().session(
        "
        LB.SET k 80 amy AT @2026-08-21T12:00Z
        LB.SET k 80 bo AT @2026-08-21T13:00Z
        LB.SET k 9999 amy
        LB.SET k 80 amy PERIOD total AT @2026-08-21T12:00Z         -> [1, '9999']
        LB.SET k 80 amy PERIOD total AT @2026-08-21T12:00Z FORCE   -> [1, '80']
        LB.TOP k 1 WITHTIME   -> [[1, 'amy', '80', '@2026-08-21T12:00Z']]
        # Staleness is now judged from the forced time.
        LB.SET k 81 amy AT @2026-08-21T12:01Z                      -> [1, '81']
        ",
    );
}

#[test]
fn force_stores_the_time_even_if_the_score_is_the_same() {
    server().session(&format!(
        "
        {REPEATED}
        LB.SET k 100 amy PERIOD total FORCE
        LB.TOP k 1 WITHTIME   -> [[1, 'amy', '100', '@2026-08-22T09:00Z']]
        LB.SET k 100 amy PERIOD total FORCE AT @2026-08-22T09:00Z
        LB.SET k 90 amy AT @2026-08-22T09:30Z   -> [1, '90']
        LB.SET k 90 amy PERIOD total FORCE AT @2026-08-22T10:00Z
        LB.TOP k 1 WITHTIME   -> [[1, 'amy', '90', '@2026-08-22T10:00Z']]
        LB.MSET k FORCE PERIOD total WITHTIME 90 amy @2026-08-22T08:00Z
        LB.TOP k 1 WITHTIME   -> [[1, 'amy', '90', '@2026-08-22T08:00Z']]
        "
    ));
}

#[test]
fn force_corrects_hidden_members_and_sealed_periods_but_best_stays_best() {
    server().session(
        "
        LB.CREATE k DAILY 7 GRACE 0
        LB.INCRBY k 9999 amy
        LB.HIDE k amy
        CLOCK 2026-08-23T12:00Z
        LB.SET k 80 amy PERIOD daily-1 AT @2026-08-22T01:00Z FORCE BEST   -> [nil, '9999']
        LB.SET k 80 amy PERIOD daily-1 AT @2026-08-22T01:00Z FORCE        -> [nil, '80']
        LB.SCORE k amy                                                    -> '9999'
        ",
    );
}
