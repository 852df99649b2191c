//! `LB.MERGE`.

use super::{across_each_transfer, assert_all_refused, server};

#[test]
fn a_guest_who_signs_in_keeps_every_point() {
    across_each_transfer(
        "
        LB.CREATE k DAILY 7 GRACE 0 ROLLING 7d,60m
        LB.INCRBY k 40 guest FORCE AT @2026-08-21T12:00Z
        LB.INCRBY k 10 main
        LB.MERGE k guest main  -> 2
        LB.MERGE k guest main  -> 0
        ",
        "
        LB.TOP k 9                  -> [[1, 'main', '50']]
        LB.TOP k 9 PERIOD daily-1   -> [[1, 'main', '40']]
        LB.TOP k 9 PERIOD daily     -> [[1, 'main', '10']]
        LB.TOP k 9 PERIOD last:7d   -> [[1, 'main', '50']]
        LB.TOP k 9 PERIOD last:60m  -> [[1, 'main', '10']]
        ",
    );
}

#[test]
fn a_sum_has_the_later_time_and_best_takes_the_better_entry_whole() {
    server().session(
        "
        LB.SET k 9 guest DATA theirs AT @2026-08-22T11:00Z
        LB.SET k 5 main DATA mine AT @2026-08-22T10:00Z
        COPY k best
        COPY k bare
        LB.MERGE k guest main             -> 1
        LB.TOP k 9 WITHTIME WITHDATA      -> [[1, 'main', '14', '@2026-08-22T11:00Z', 'mine']]
        LB.MERGE best guest main BEST     -> 1
        LB.TOP best 9 WITHTIME WITHDATA   -> [[1, 'main', '9', '@2026-08-22T11:00Z', 'theirs']]
        LB.SETDATA bare main ''
        LB.MERGE bare guest main
        LB.MERGE bare main renamed        -> 1
        LB.TOP bare 9 WITHDATA            -> [[1, 'renamed', '14', 'theirs']]
        ",
    );
}

#[test]
fn hidden_members_merge_only_with_each_other() {
    let mut server = server();
    server.session("LB.MSET k 9 guest 5 main \n LB.HIDE k guest");
    assert_all_refused(
        &mut server,
        &[("LB.MERGE k guest main", "hidden"), ("LB.MERGE k main guest", "hidden")],
    );
    server.session(
        "
        LB.HIDE k main
        LB.MERGE k guest main  -> 1
        LB.SCORE k main        -> '14'
        LB.SCORE k guest       -> nil
        LB.CARD k              -> 0
        ",
    );
}

#[test]
fn a_merge_that_fails_in_one_period_changes_none() {
    let mut server = server();
    server.session(
        "
        LB.CREATE k DAILY 7
        LB.MINCRBY k 1 guest 1 main
        LB.SET k 9223372036854775807 main PERIOD daily
        LB.CREATE capped CAP 2
        LB.MSET capped 9 guest 5 main
        LB.MERGE missing guest main  -> 0
        EXISTS missing               -> 0
        ",
    );
    assert_all_refused(
        &mut server,
        &[
            ("LB.MERGE k guest main", "overflow"),
            ("LB.MERGE k main main", "itself"),
            ("LB.MERGE k guest main PERIOD daily", "syntax"),
            ("LB.MERGE capped guest main", "capped"),
        ],
    );
    server.session(
        "
        LB.MERGE capped guest main BEST  -> 1
        LB.TOP capped 9                  -> [[1, 'main', '9']]
        ",
    );
}

#[test]
fn dropzero_removes_a_sum_of_zero() {
    server().session(
        "
        LB.CREATE k DROPZERO
        LB.MSET k -5 guest 5 main
        LB.MERGE k guest main  -> 1
        LB.CARD k              -> 0
        ",
    );
}
