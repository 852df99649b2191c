//! `LB.REMFROM` removes members from one period.

use super::transfers::across_each_transfer;
use super::{assert_refused, server};

#[test]
fn it_takes_hidden_members_and_sealed_periods_and_spares_the_rest() {
    across_each_transfer(
        "
        LB.CREATE k DAILY 7 GRACE 0
        LB.MINCRBY k 5 amy 4 bo 3 cy
        LB.HIDE k bo
        CLOCK 2026-08-23T12:00Z
        LB.MINCRBY k 1 amy 1 bo
        LB.REMFROM k daily-1 amy bo ghost amy   -> 2
        LB.REMFROM k 2026-08-22 amy             -> 0
        LB.REMFROM k total cy                   -> 1
        ",
        "
        CLOCK 2026-08-23T12:00Z
        LB.UNHIDE k bo              -> 1
        LB.TOP k 9 PERIOD daily-1   -> [[1, 'cy', '3']]
        LB.TOP k 9 PERIOD daily     -> [[1, 'amy', '1'], [2, 'bo', '1']]
        LB.TOP k 9                  -> [[1, 'amy', '6'], [2, 'bo', '5']]
        ",
    );
}

#[test]
fn a_period_that_cannot_be_read_is_the_same_error() {
    let mut server = server();
    server.session("LB.CREATE k DAILY 2 SEASONS 1 \n LB.INCRBY k 5 amy");
    for period in ["weekly", "daily-2", "2026-08-01", "season:spring", "2026-13", "amy"] {
        let error = server.call(format!("LB.CARD k PERIOD {period}")).to_string();
        let words = error.strip_prefix("ERR ").expect("the read fails");
        assert_refused(&mut server, format!("LB.REMFROM k {period} amy"), words);
        assert_refused(&mut server, format!("LB.CLEAR k {period}"), words);
    }
    assert_refused(&mut server, "LB.REMFROM k all amy", "");
    assert_refused(&mut server, "LB.REMFROM k daily", "wrong number of arguments");
}

#[test]
fn an_empty_period_or_a_missing_key_has_nobody_to_remove() {
    server().session(
        "
        LB.CREATE k DAILY 2 SEASONS 1
        LB.INCRBY k 5 amy
        LB.REMFROM k daily-1 amy         -> 0
        LB.REMFROM k 2027-01-01 amy      -> 0
        LB.REMFROM k season amy          -> 0
        LB.REMFROM missing daily amy     -> 0
        EXISTS missing                   -> 0
        ",
    );
}

#[test]
fn only_a_plain_board_goes_away_with_its_last_entry() {
    server().session(
        "
        LB.CREATE k ORDER asc
        LB.INCRBYALL k 1 plain 5 amy
        LB.REMFROM k total amy       -> 1
        LB.REMFROM plain total amy   -> 1
        KEYS *                       -> ['k']
        ",
    );
}
