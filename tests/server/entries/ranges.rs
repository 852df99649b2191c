//! Spans of ranks, scores and percents, and dense ranks.

use super::{across_each_transfer, assert_all_refused, assert_refused, server};
use crate::support::{Command, cmd};

#[test]
fn remrange_takes_ranks_or_scores_from_one_period_even_a_sealed_one() {
    across_each_transfer(
        "
        LB.CREATE k DAILY 7 GRACE 0 ROLLING 2d
        LB.MSET k PERIOD daily-1 FORCE 9 amy 8 bo 7 cy 6 dee 5 eve 4 fay 7 banned
        LB.MINCRBY k 1 amy 1 bo
        LB.HIDE k banned
        LB.REMRANGE k -1 -1 PERIOD daily-1           -> 1
        LB.REMRANGE k (6 8 BYSCORE PERIOD daily-1    -> 2
        LB.REMRANGE k 3 99 PERIOD daily-1            -> 1
        LB.REMRANGE k 2 1                            -> 0
        LB.REMRANGE k 5 -inf BYSCORE                 -> 0
        ",
        "
        LB.TOP k 9 PERIOD daily-1            -> [[1, 'amy', '9'], [2, 'dee', '6']]
        LB.TOP k 9 PERIOD last:2d            -> [[1, 'amy', '10'], [2, 'dee', '6'], [3, 'bo', '1']]
        LB.CARD k                            -> 2
        LB.SCORE k banned PERIOD daily-1     -> '7'
        ",
    );
}

#[test]
fn remrange_takes_bounds_low_then_high_and_ends_a_plain_board() {
    server().session(
        "
        LB.CREATE laps ORDER asc#desc
        LB.MSET laps 48#1 amy 50#2 bo 50#1 cy 61#0 dee
        LB.REMRANGE laps 50 (61 BYSCORE    -> 2
        LB.TOP laps 9                      -> [[1, 'amy', '48#1'], [2, 'dee', '61#0']]
        LB.MSET k 1 amy 2 bo
        LB.REMRANGE k -inf +inf BYSCORE    -> 2
        LB.REMRANGE k 1 -1                 -> 0
        EXISTS k                           -> 0
        ",
    );
}

#[test]
fn remrange_refuses_bad_spans_and_windows() {
    let mut server = server();
    server.session("LB.CREATE k ROLLING 2d \n LB.INCRBY k 1 amy");
    assert_all_refused(
        &mut server,
        &[
            ("LB.REMRANGE k 0 -1", "1 is the first"),
            ("LB.REMRANGE k -inf +inf", "rank"),
            ("LB.REMRANGE k 1 nan BYSCORE", "nan"),
            ("LB.REMRANGE k 1 -1 PERIOD last:2d", "window"),
            ("LB.REMRANGE k 1 -1 PERIOD all", "not a period"),
            ("LB.REMRANGE k 1 -1 PERIOD daily-2", "no longer kept"),
            ("LB.REMRANGE k 1 -1 BUCKETS 2", "syntax"),
        ],
    );
}

#[test]
fn remrange_refuses_more_bytes_than_a_write_may_handle() {
    let mut server = server();
    let entry = |all: Command, n| all.arg(n).arg(format!("{n:04096}"));
    server.all_ok([0..4000, 4000..4097].map(|members| members.fold(cmd("LB.MSET k"), entry)));
    assert_refused(&mut server, "LB.REMRANGE k 1 -1", "too many bytes");
    server.check("LB.REMRANGE k 2 -1", "4096");
}

#[test]
fn dense_ranks_leave_no_gaps() {
    across_each_transfer(
        "
        LB.MSET k 30 amy 21 bo 21 cy 9 dee 25 banned
        LB.HIDE k banned
        LB.ALTER k DENSE
        ",
        "
        LB.TOP k 9 DENSE      -> [[1, 'amy', '30'], [2, 'bo', '21'], [2, 'cy', '21'], [3, 'dee', '9']]
        LB.REM k bo
        LB.RANK k dee DENSE   -> 3
        LB.SET k 30 cy
        LB.RANK k dee DENSE   -> 2
        ",
    );
}

#[test]
fn percents_make_tiers_that_neither_overlap_nor_leave_anyone_out() {
    let mut server = server();
    server.ok((1..=150).fold(cmd("LB.MSET k"), |all, n| all.arg(-n).arg(n)));
    server.session(
        "
        LB.RANGE k 1 1%          -> [[1, '1', '-1']]
        LB.RANGE k 1% 2.5%       -> [[2, '2', '-2'], [3, '3', '-3']]
        LB.RANGE k 99% 100%      -> [[149, '149', '-149'], [150, '150', '-150']]
        LB.RANGE k -3 (-1 BYSCORE LIMIT 1 5  -> [[3, '3', '-3']]
        ",
    );
}
