//! `LB.HISTORY`.

use super::{assert_all_refused, server};

#[test]
fn history_lists_the_kept_periods_from_the_current_one_back() {
    let mut server = server();
    server.session(
        "
        LB.CREATE k DAILY 3
        LB.MINCRBY k PERIOD daily-2 5 bo 5 amy
        LB.INCRBY k 1 amy
        LB.HISTORY k amy daily 99  -> [['2026-08-22', 1, '1'], ['2026-08-21', nil, nil], ['2026-08-20', 2, '5']]
        LB.HISTORY k amy DAILY 3 SHARED  -> [..., ['2026-08-20', 1, '5']]
        LB.HISTORY k amy total 5   -> [['total', 1, '1']]
        LB.HIDE k amy
        LB.HISTORY k amy daily 1   -> [['2026-08-22', nil, '1']]
        LB.HISTORY missing amy daily 3  -> []

        # The days before the third are gone for good.
        LB.ALTER k DAILY 30
        LB.HISTORY k bo daily 99   -> [..., ['2026-08-20', 1, '5']]
        CONFIG SET rankboard.max-reply-rows 2
        ",
    );
    assert_all_refused(
        &mut server,
        &[
            ("LB.HISTORY k amy daily 3", "max-reply-rows"),
            ("LB.HISTORY k amy daily 0", "count"),
            ("LB.HISTORY k amy weekly 1", "no weekly period"),
            ("LB.HISTORY k amy daily-1 1", "kind"),
            ("LB.HISTORY k amy last:7d 1", "kind"),
        ],
    );
}

#[test]
fn a_history_of_seasons_has_those_that_have_begun() {
    server().session(
        "
        LB.CREATE k SEASONS 5
        LB.HISTORY k amy season 5  -> []
        LB.SEASON k spring
        LB.INCRBY k 5 amy
        CLOCK 2026-08-23T12:00Z
        LB.SEASON k summer
        LB.SEASON k autumn AT @2026-09-22T00:00Z
        LB.HISTORY k amy season 5  -> [['season:summer', nil, nil], ['season:spring', 1, '5']]
        ",
    );
}
