//! `LB.STORE`.

use super::{across_each_transfer, assert_all_refused, server};

const DAYS: &str = "
    LB.CREATE game ORDER desc#asc DAILY 7 ROLLING 2d
    LB.INCRBY game 9#1 amy DATA thu AT @2026-08-20T10:00Z
    LB.INCRBY game 2#1 amy DATA fri AT @2026-08-21T10:00Z
    LB.INCRBY game 10#5 bo AT @2026-08-21T11:00Z
    LB.INCRBY game 1#1 cy
    LB.INCRBY game 99#0 banned AT @2026-08-21T11:00Z
    LB.HIDE game banned
";

#[test]
fn a_span_is_summed_into_a_board_that_has_only_a_total() {
    across_each_transfer(
        &format!("{DAYS} LB.STORE k game PERIOD 2026-08-20..daily-1 -> 2"),
        "
        LB.TOP k 9 WITHTIME WITHDATA
            -> [[1, 'amy', '11#2', '@2026-08-21T10:00Z', 'fri'], [2, 'bo', '10#5', '@2026-08-21T11:00Z', nil]]
        LB.INFO k          -> ['order', 'desc#asc', 'hourly', 0, 'daily', 0, ...'hidden', 0, ...'rolling', nil, ...
        LB.SET k 11#1 dee  -> [1, '11#1']
        ",
    );
}

#[test]
fn the_source_is_one_period_a_window_or_the_best_of_a_span() {
    server().session(&format!(
        "
        {DAYS}
        LB.STORE total game                           -> 3
        LB.STORE day game PERIOD daily-2              -> 1
        LB.STORE window game PERIOD last:2d           -> 3
        LB.SCORE window amy                           -> '2#1'
        LB.STORE best game PERIOD daily-6..daily BEST -> 3
        LB.TOP best 2 WITHDATA  -> [[1, 'bo', '10#5', nil], [2, 'amy', '9#1', 'thu']]
        "
    ));
}

#[test]
fn across_adds_up_boards_and_counts_each_once() {
    server().session(
        "
        LB.MSET europe 5 amy 3 bo
        LB.MSET asia 4 bo
        LB.STORE k europe ACROSS 4 asia asia europe missing  -> 2
        LB.TOP k 9                                           -> [[1, 'bo', '7'], [2, 'amy', '5']]
        LB.STORE k k ACROSS 1 asia REPLACE                   -> 2
        LB.SCORE k bo                                        -> '11'
        ",
    );
}

#[test]
fn replace_leaves_nothing_of_the_board_that_was_there() {
    let mut master = server();
    let mut replica = master.replica();
    master.session(&format!(
        "
        {DAYS}
        LB.SETOFFSET game queue 5
        LB.SET other 1 banned
        LB.STORE game other REPLACE  -> 1
        LB.TOP game 9                -> [[1, 'banned', '1']]
        LB.OFFSET game queue         -> nil
        LB.CARD game PERIOD daily    -> ERR ...no daily period...
        LB.STORE game missing REPLACE  -> ERR there is no board 'missing'...
        LB.CARD game                 -> 1
        "
    ));
    replica.assert_mirrors(&mut master);
}

#[test]
fn a_store_that_cannot_be_exact_is_refused() {
    let mut server = server();
    server.session(&format!(
        "
        {DAYS}
        LB.SET plain 9223372036854775807 amy
        LB.SET one 1 amy
        LB.CREATE capped DAILY 2 CAP 5
        SET string x
        LB.STORE string game REPLACE  -> WRONGTYPE ...
        LB.STORE k game ACROSS 1 string  -> WRONGTYPE ...
        "
    ));
    assert_all_refused(
        &mut server,
        &[
            ("LB.STORE plain game", "REPLACE"),
            ("LB.STORE k game PERIOD daily..daily-1", "earlier first"),
            ("LB.STORE k game PERIOD total..daily", "one kind"),
            ("LB.STORE k game PERIOD last:2d..daily", "one kind"),
            ("LB.STORE k game PERIOD daily-7..daily", "no longer kept"),
            ("LB.STORE k game PERIOD daily-1..", "not a period"),
            ("LB.STORE game game PERIOD daily-1 REPLACE", "also a source"),
            ("LB.STORE k game PERIOD weekly", "no weekly period"),
            ("LB.STORE k game ACROSS 1 plain", "differ in ORDER"),
            ("LB.STORE plain plain ACROSS 1 one REPLACE", "overflow"),
            ("LB.STORE k capped PERIOD daily-1..daily", "capped"),
            ("LB.STORE k one ACROSS 1 capped", "capped"),
        ],
    );
}
