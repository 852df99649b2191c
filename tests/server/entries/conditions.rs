//! `NX`, `XX` and `SHARED` on writes.

use super::{assert_all_refused, server};

#[test]
fn nx_and_xx_go_by_the_default_period_or_the_named_one() {
    server().session(
        "
        LB.CREATE k DAILY 7
        LB.INCRBY k 5 amy XX                  -> [nil, nil]
        LB.INCRBY k 5 amy NX                  -> [1, '5']
        LB.INCRBY k 5 amy NX WITHPREV         -> [1, '5', 1, '5']
        CLOCK 2026-08-23T12:00Z
        LB.INCRBY k 1 amy NX WITHPERIODS      -> [['total', 1, '5'], ['2026-08-23', nil, nil]]
        LB.SET k 9 amy XX PERIOD daily        -> [nil, nil]
        LB.INCRBY k 1 amy XX WITHPERIODS      -> [['total', 1, '6'], ['2026-08-23', 1, '1']]
        LB.SET k 9 amy NX PERIOD daily-2      -> [1, '9']
        LB.SET k 99 amy NX BEST               -> [1, '6']
        LB.HIDE k amy
        LB.INCRBY k 1 amy NX                  -> [nil, '6']
        LB.INCRBY k 1 amy XX                  -> [nil, '7']
        ",
    );
}

#[test]
fn a_write_that_is_held_back_makes_no_board_and_uses_no_id() {
    server().session(
        "
        LB.INCRBY k 5 amy XX ID e1 DATA fr  -> [nil, nil]
        EXISTS k                            -> 0
        LB.SET k 1 bo
        LB.INCRBY k 5 amy XX ID e1          -> [nil, nil]
        LB.INCRBY k 5 amy ID e1             -> [1, '5']
        ",
    );
}

#[test]
fn a_write_that_is_held_back_is_still_checked() {
    let mut server = server();
    server.ok("LB.CREATE k DAILY 7 GRACE 0");
    assert_all_refused(
        &mut server,
        &[
            ("LB.INCRBY k 1 amy NX XX", "NX and XX cannot be combined"),
            ("LB.INCRBY k 1#2 amy XX", "column"),
            ("LB.INCRBY k 1 amy XX PERIOD daily-1", "sealed"),
            ("LB.SET k 1 amy XX", "PERIOD"),
        ],
    );
}

#[test]
fn shared_applies_to_every_rank_of_the_reply() {
    server().session(
        "
        LB.CREATE k ROLLING 2d
        LB.MINCRBY k 9 amy 5 bo 5 cy
        LB.INCRBY k 5 dee SHARED              -> [2, '5']
        LB.INCRBY k 0 dee                     -> [4, '5']
        LB.SET k 9 dee BEST SHARED WITHPREV   -> [1, '9', 2, '5']
        LB.INCRBY k 4 cy SHARED WITHPERIODS
            -> [['total', 1, '9'], ['2026-08-22', 1, '9'], ['last:2d', 1, '9']]
        ",
    );
}

#[test]
fn a_condition_on_a_period_that_is_not_written_is_refused() {
    server().session(
        "
        LB.CREATE k SEASONS 3 DAILY 3 NOTOTAL
        LB.INCRBY k 1 amy NX               -> ERR NX and XX look at the default period...
        LB.INCRBY k 1 amy NX PERIOD daily  -> [1, '1']
        LB.INCRBY k 1 amy NX PERIOD daily  -> [1, '1']
        ",
    );
}
