//! `MOVEMENT` and `WITHMOVE`.

use super::{across_each_transfer, assert_all_refused, server};

/// Ranks amy, bo and cy, and moves on to the next day.
const YESTERDAY: &str = "
    LB.CREATE k WEEKLY 2 DAILY 2 MOVEMENT daily
    LB.MINCRBY k 30 amy 20 bo 10 cy
    CLOCK 2026-08-23T12:00Z
";

#[test]
fn an_arrow_compares_with_the_ranks_when_the_day_began() {
    across_each_transfer(
        "
        CLOCK 2026-08-19T12:00Z
        LB.CREATE k MOVEMENT daily
        LB.INCRBY k 100 amy
        CLOCK 2026-08-21T12:00Z
        LB.INCRBY k 60 bo
        CLOCK 2026-08-22T12:00Z
        LB.INCRBY k 50 bo
        LB.INCRBY k 1 cy
        ",
        "
        LB.TOP k 9 WITHMOVE   -> [[1, 'bo', '110', 2], [2, 'amy', '100', 1], [3, 'cy', '1', nil]]
        LB.GET k bo WITHMOVE  -> ['rank', 1, ...'was', 2...]
        CLOCK 2026-08-23T00:00Z
        LB.TOP k 9 WITHMOVE   -> [[1, 'bo', '110', 1], [2, 'amy', '100', 2], [3, 'cy', '1', 3]]
        ",
    );
}

#[test]
fn a_hidden_member_counts_in_neither_rank_until_it_is_unhidden() {
    across_each_transfer(
        &format!("{YESTERDAY} LB.HIDE k amy \n LB.INCRBY k -25 amy"),
        "
        CLOCK 2026-08-23T12:00Z
        LB.TOP k 9 WITHMOVE  -> [[1, 'bo', '20', 1], [2, 'cy', '10', 2]]
        LB.UNHIDE k amy
        LB.TOP k 9 WITHMOVE  -> [[1, 'bo', '20', 2], [2, 'cy', '10', 3], [3, 'amy', '5', 1]]
        ",
    );
}

#[test]
fn a_member_who_is_removed_and_comes_back_is_a_newcomer() {
    server().session(&format!(
        "
        {YESTERDAY}
        LB.REMFROM k weekly amy
        LB.INCRBY k 25 amy
        LB.TOP k 2 WITHMOVE PERIOD weekly  -> [[1, 'amy', '25', nil], [2, 'bo', '20', 1]]
        LB.TOP k 2 WITHMOVE                -> [[1, 'amy', '55', 1], [2, 'bo', '20', 2]]
        CLOCK 2026-08-24T00:00Z
        LB.INCRBY k 1 bo
        LB.TOP k 2 WITHMOVE PERIOD weekly  -> [[1, 'bo', '1', nil]]
        "
    ));
}

#[test]
fn a_late_event_counts_as_movement_today() {
    server().session(&format!(
        "
        {YESTERDAY}
        LB.INCRBY k 90 cy AT @2026-08-22T13:00Z
        LB.TOP k 1 WITHMOVE  -> [[1, 'cy', '100', 3]]
        "
    ));
}

#[test]
fn a_member_whom_a_cap_has_dropped_still_counts_in_earlier_ranks() {
    across_each_transfer(
        "
        LB.CREATE k CAP 2 MOVEMENT hourly
        LB.MSET k 30 amy 20 bo
        CLOCK 2026-08-22T13:00Z
        LB.MSET k 50 bo 40 cy
        ",
        "
        CLOCK 2026-08-22T13:00Z
        LB.TOP k 9 WITHMOVE  -> [[1, 'bo', '50', 2], [2, 'cy', '40', nil]]
        LB.SET k 60 amy
        LB.TOP k 9 WITHMOVE  -> [[1, 'amy', '60', 1], [2, 'bo', '50', 2]]
        ",
    );
}

#[test]
fn movement_added_in_the_day_counts_from_then() {
    server().session(
        "
        LB.MSET k 30 amy 20 bo
        LB.ALTER k MOVEMENT daily
        LB.SET k 40 bo
        LB.TOP k 9 WITHMOVE  -> [[1, 'bo', '40', 2], [2, 'amy', '30', 1]]
        ",
    );
}

#[test]
fn only_longer_periods_have_earlier_ranks() {
    let mut server = server();
    server.session("LB.CREATE k HOURLY 2 ROLLING 7d MOVEMENT daily \n LB.SET plain 1 amy");
    assert_all_refused(
        &mut server,
        &[
            ("LB.TOP k 1 WITHMOVE PERIOD daily", "longer periods"),
            ("LB.TOP k 1 WITHMOVE PERIOD hourly", "longer periods"),
            ("LB.TOP k 1 WITHMOVE PERIOD last:7d", "window"),
            ("LB.TOP plain 1 WITHMOVE", "MOVEMENT"),
            ("LB.TOP k 1 WITHMOVE ACROSS 1 plain", "MOVEMENT"),
            ("LB.ALTER k MOVEMENT monthly", "hourly, daily or weekly"),
        ],
    );
}
