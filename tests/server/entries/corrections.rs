//! `KEEPTIME`, forced increments and `DROPZERO`.

use super::{across_each_transfer, assert_all_refused, server};

#[test]
fn a_task_that_loses_value_costs_no_tie_place() {
    server().session(
        "
        LB.INCRBY k 500 amy
        CLOCK 2026-08-22T13:00Z
        LB.INCRBY k 450 bo
        LB.INCRBY k -50 amy KEEPTIME  -> [1, '450']
        LB.SET k 450 cy KEEPTIME      -> [3, '450']
        LB.SET k 1 amy KEEPTIME       -> [3, '1']
        LB.SET k 450 amy KEEPTIME BEST  -> [1, '450']
        LB.TOP k 1 WITHTIME           -> [[1, 'amy', '450', '@2026-08-22T12:00Z']]
        ",
    );
}

#[test]
fn a_correction_that_keeps_the_time_still_makes_earlier_sets_stale() {
    across_each_transfer(
        "
        LB.SET k 500 amy AT @2026-08-22T10:00Z
        LB.INCRBY k -50 amy KEEPTIME
        ",
        "
        LB.SET k 500 amy AT @2026-08-22T11:00Z  -> [1, '450']
        LB.TOP k 1 WITHTIME                     -> [[1, 'amy', '450', '@2026-08-22T10:00Z']]
        ",
    );
}

#[test]
fn a_refund_reaches_the_sealed_periods_of_its_event() {
    let mut server = server();
    server.session(
        "
        LB.CREATE k DAILY 3 WEEKLY 4 GRACE 0 ROLLING 3d
        LB.INCRBY k 7 amy
        LB.INCRBY k 1000 amy AT @2026-08-22T12:05Z
        CLOCK 2026-08-24T12:00Z
        LB.INCRBY k -1000 amy AT @2026-08-22T12:05Z FORCE WITHPERIODS
            -> [['total', 1, '7'], ['2026-W34', 1, '7'], ['2026-08-22', 1, '7'], ['last:3d', 1, '7']]
        LB.CARD k PERIOD daily                     -> 0
        LB.INCRBY k 1 amy FORCE PERIOD daily-1     -> [1, '1']

        # A period that is no longer kept does not come back.
        LB.INCRBY k 1 amy AT @2026-08-21T12:00Z FORCE WITHPERIODS  -> [['total', 1, '8'], ['2026-W34', 1, '8'], ['last:3d', 1, '8']]
        ",
    );
    assert_all_refused(
        &mut server,
        &[
            ("LB.INCRBY k 1 amy PERIOD daily-1", "sealed"),
            ("LB.INCRBY k 1 amy FORCE PERIOD daily-3", "no longer kept"),
            ("LB.INCRBY k 1 amy FORCE PERIOD daily-1 AT 1787400000000", "outside"),
        ],
    );
}

#[test]
fn undone_work_leaves_no_entry() {
    server().session(
        "
        LB.CREATE k DROPZERO
        LB.INCRBY k 12 amy
        LB.INCRBY k 5 bo
        LB.INCRBY k -12 amy WITHPREV  -> [nil, nil, 1, '12']
        LB.TOP k 9                    -> [[1, 'bo', '5']]
        LB.CARD k                     -> 1
        LB.MSET k 0 cy 0 bo -1 dee    -> 1
        LB.TOP k 9                    -> [[1, 'dee', '-1']]
        ",
    );
}

#[test]
fn dropzero_judges_each_period_and_needs_every_column_at_zero() {
    server().session(
        "
        LB.CREATE k ORDER desc#asc ROLLING 2d DROPZERO
        LB.INCRBY k 5#1 amy AT @2026-08-21T12:00Z
        LB.INCRBY k -5#0 amy                       -> [1, '0#1']
        LB.INCRBY k 0#-1 amy WITHPERIODS
            -> [['total', nil, nil], ['2026-08-22', 1, '-5#-1'], ['last:2d', nil, nil]]
        CLOCK 2026-08-23T00:00Z
        LB.TOP k 9 PERIOD last:2d                  -> [[1, 'amy', '-5#-1']]
        ",
    );
}

#[test]
fn dropzero_added_later_leaves_the_zeros_that_no_write_has_touched() {
    server().session(
        "
        LB.MSET k 0 amy 0 bo
        LB.ALTER k DROPZERO
        LB.CARD k          -> 2
        LB.SET k 0 amy     -> [nil, nil]
        LB.INCRBY k 0 bo   -> [nil, nil]
        ",
    );
}

#[test]
fn a_time_that_only_a_wrong_clock_can_have_left_makes_no_set_stale() {
    server().session(
        "
        CLOCK 2026-08-22T12:30Z
        LB.SET k 10 amy AT @2026-08-22T12:30Z
        LB.SET k 10 bo AT @2026-08-22T12:09Z
        CLOCK 2026-08-22T12:00Z
        LB.SET k 99 bo AT @2026-08-22T12:00Z   -> [1, '10']
        LB.SET k 99 amy AT @2026-08-22T12:00Z  -> [1, '99']
        LB.SET k 50 amy AT @2026-08-22T11:59Z  -> [1, '99']
        ",
    );
}
