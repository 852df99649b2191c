//! `ROLLING`.

use super::{across_each_transfer, assert_all_refused, server};

#[test]
fn the_last_seven_days_on_a_monday_include_the_weekend() {
    across_each_transfer(
        "
        LB.CREATE k ROLLING 7d
        LB.INCRBY k 30 amy
        CLOCK 2026-08-24T12:00Z
        LB.MINCRBY k 5 amy 20 bo
        ",
        "
        CLOCK 2026-08-24T12:00Z
        LB.TOP k 9 PERIOD last:7d  -> [[1, 'amy', '35'], [2, 'bo', '20']]
        CLOCK 2026-08-28T23:59:59.999999Z
        LB.TOP k 9 PERIOD last:7d  -> [[1, 'amy', '35'], [2, 'bo', '20']]
        CLOCK 2026-08-29T00:00Z
        LB.TOP k 9 PERIOD last:7d  -> [[1, 'bo', '20'], [2, 'amy', '5']]
        CLOCK 2026-08-31T00:00Z
        LB.TOP k 9 PERIOD last:7d  -> []
        ",
    );
}

#[test]
fn a_replica_rolls_its_windows_by_its_own_clock() {
    let mut master = server();
    let mut replica = master.replica();
    master.session(
        "
        LB.CREATE k ROLLING 2h,5m,5m:best
        LB.INCRBY k 3 amy AT @2026-08-22T11:56Z
        LB.INCRBY k 1 amy
        ",
    );
    replica.catch_up(&mut master);
    replica.session(
        "
        LB.STANDINGS k amy  -> [..., ['last:2h', 1, '4'], ['last:5m', 1, '4'], ['last:5m:best', 1, '3']]
        CLOCK 2026-08-22T12:01Z
        LB.STANDINGS k amy  -> [..., ['last:2h', 1, '4'], ['last:5m', 1, '1'], ['last:5m:best', 1, '1']]
        CLOCK 2026-08-22T13:00Z
        LB.STANDINGS k amy  -> [..., ['last:2h', 1, '1'], ['last:5m', nil, nil], ['last:5m:best', nil, nil]]
        ",
    );
    replica.assert_mirrors(&mut master);
}

#[test]
fn steps_follow_the_boards_calendar_when_the_clocks_change() {
    server().session(
        "
        LB.CREATE k ROLLING 2d,2h TZ America/New_York DAYSTART 04:00
        CLOCK 2026-11-01T01:30-04:00
        LB.INCRBY k 1 amy
        CLOCK 2026-11-01T01:59-05:00
        LB.CARD k PERIOD last:2h  -> 1
        CLOCK 2026-11-01T02:00-05:00
        LB.CARD k PERIOD last:2h  -> 0
        CLOCK 2026-11-02T03:59-05:00
        LB.CARD k PERIOD last:2d  -> 1
        CLOCK 2026-11-02T04:00-05:00
        LB.CARD k PERIOD last:2d  -> 0
        ",
    );
}

#[test]
fn late_events_early_events_corrections_and_bans_show_at_once() {
    server().session(
        "
        LB.CREATE k ROLLING 2d,5m
        LB.INCRBY k 5 amy AT @2026-08-21T10:00Z
        LB.INCRBY k 9 amy AT @2026-08-20T10:00Z
        LB.INCRBY k 1 amy AT @2026-08-22T12:03Z
        LB.CARD k PERIOD last:5m            -> 0
        LB.TOP k 9 WITHTIME PERIOD last:2d  -> [[1, 'amy', '6', '@2026-08-22T12:03Z']]
        LB.REMFROM k daily amy
        LB.TOP k 9 WITHTIME PERIOD last:2d  -> [[1, 'amy', '5', '@2026-08-21T10:00Z']]
        LB.HIDE k amy
        LB.CARD k PERIOD last:2d            -> 0
        LB.SET k 7 amy PERIOD daily-1
        LB.SCORE k amy PERIOD last:2d       -> '7'
        LB.UNHIDE k amy
        CLOCK 2026-08-22T12:03Z
        LB.STANDINGS k amy                  -> [..., ['last:2d', 1, '7'], ['last:5m', 1, '1']]
        ",
    );
}

#[test]
fn a_window_added_later_covers_what_the_board_has_kept() {
    server().session(
        "
        LB.CREATE k DAILY 2
        LB.INCRBY k 100 amy
        CLOCK 2026-08-23T12:00Z
        LB.INCRBY k 10 amy
        CLOCK 2026-08-24T12:00Z
        LB.ALTER k ROLLING 7d
        LB.SCORE k amy PERIOD last:7d  -> '10'
        LB.ALTER k DAILY 1 ROLLING 3h
        LB.INFO k                      -> [...'hourly', 3, 'daily', 7, ...'rolling', '7d,3h', ...]
        LB.ALTER k ROLLING 2d FORCE
        LB.INFO k                      -> [...'hourly', 3, 'daily', 7, ...'rolling', '2d', ...]
        LB.ALTER k ROLLING none        -> ERR ROLLING none needs LB.ALTER with FORCE
        LB.CREATE k ROLLING none FORCE -> ERR ROLLING none needs LB.ALTER with FORCE
        LB.ALTER k ROLLING none FORCE
        LB.SCORE k amy PERIOD last:2d  -> ERR ...no window 2d...
        LB.SCORE k amy PERIOD daily-1  -> '10'
        ",
    );
}

#[test]
fn a_sum_out_of_range_stops_at_its_end_and_is_exact_again_later() {
    server().session(
        "
        LB.CREATE k ROLLING 2d
        LB.SET k 9223372036854775807 amy PERIOD daily-1
        LB.SET k 5 amy PERIOD daily
        LB.SCORE k amy PERIOD last:2d  -> '9223372036854775807'
        CLOCK 2026-08-23T00:00Z
        LB.SCORE k amy PERIOD last:2d  -> '5'
        ",
    );
}

#[test]
fn bad_windows_and_writes_that_name_one_are_refused() {
    let mut server = server();
    server.session("LB.CREATE k ROLLING 2d,1440m \n LB.CREATE capped CAP 5 \n LB.INCRBY k 1 amy");
    assert_all_refused(
        &mut server,
        &[
            ("LB.ALTER k ROLLING 1d", "2 to 1440"),
            ("LB.ALTER k ROLLING 1441m", "2 to 1440"),
            ("LB.ALTER k ROLLING 2w", "2 to 1440"),
            ("LB.ALTER k ROLLING 7d,", "2 to 1440"),
            ("LB.ALTER k ROLLING 7d:worst", "2 to 1440"),
            ("LB.ALTER k ROLLING 3d,4d,5d", "too many windows"),
            ("LB.CREATE k ROLLING 3d,4d,5d", "too many windows"),
            ("LB.ALTER capped ROLLING 7d", "CAP and ROLLING"),
            ("LB.CREATE new ROLLING 60m NOTOTAL", "no period"),
            ("LB.TOP k 1 PERIOD last:7d", "no window 7d"),
            ("LB.TOP k 1 PERIOD last:2d:best", "no window 2d:best"),
            ("LB.INCRBY k 1 amy PERIOD last:2d", "window"),
            ("LB.MSET k PERIOD last:2d FORCE 1 amy", "window"),
            ("LB.REMFROM k last:2d amy", "window"),
            ("LB.CLEAR k last:2d", "window"),
            ("LB.MOVE k other amy PERIOD last:2d", "window"),
            ("LB.REM k amy PERIOD last:2d", "LB.REMFROM"),
        ],
    );
}
