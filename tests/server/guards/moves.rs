//! `LB.MOVE` leaves an entry on one board or the other, and with `PERIOD` moves only that one.

use super::{assert_refused, server};

#[test]
fn a_move_that_the_cap_would_drop_is_refused() {
    let mut server = server();
    server.session("LB.CREATE top CAP 1 \n LB.SET top 100 bo \n LB.SET k 5 amy");
    assert_refused(&mut server, "LB.MOVE k top amy", "CAP");
    assert_refused(&mut server, "LB.MOVE k top amy PERIOD total", "CAP");
    // An equal score that came later is behind too.
    server.ok("LB.SET k 100 amy");
    assert_refused(&mut server, "LB.MOVE k top amy", "CAP");
    server.session(
        "
        LB.SET k 101 amy
        LB.MOVE k top amy   -> 1
        LB.TOP top 9        -> [[1, 'amy', '101']]
        ",
    );
}

#[test]
fn a_move_below_the_floor_is_refused_although_there_is_room() {
    let mut server = server();
    server.session(
        "
        LB.CREATE top CAP 1
        LB.MSET top 100 bo 50 cy
        LB.REM top bo
        LB.MSET k 5 amy 60 dee
        ",
    );
    assert_refused(&mut server, "LB.MOVE k top amy", "CAP");
    server.check("LB.MOVE k top dee", "1");
}

#[test]
fn one_period_that_would_drop_the_entry_stops_the_whole_move() {
    let mut server = server();
    server.session("LB.CREATE k DAILY 2 \n LB.INCRBY k 5 amy");
    for full in ["total", "daily"] {
        server.session(&format!(
            "DEL top \n LB.CREATE top DAILY 2 CAP 1 \n LB.SET top 100 bo PERIOD {full}"
        ));
        assert_refused(&mut server, "LB.MOVE k top amy", "CAP");
    }
    server.check("LB.MOVE k top amy PERIOD total", "1");
}

#[test]
fn a_hidden_member_takes_no_room_under_the_cap() {
    server().session(
        "
        LB.CREATE top CAP 1
        LB.SET top 100 bo
        LB.MSET k 5 amy 6 cy
        LB.HIDE k amy
        LB.HIDE top cy
        LB.MOVE k top amy    -> 1
        LB.MOVE k top cy     -> 1
        LB.SCORE top amy     -> '5'
        LB.SCORE top cy      -> '6'
        LB.TOP top 9         -> [[1, 'bo', '100']]
        ",
    );
}

#[test]
fn with_a_period_only_that_entry_moves_and_other_kinds_may_differ() {
    let mut master = server();
    let mut replica = master.replica();
    master.session(
        "
        LB.CREATE silver DAILY 7 WEEKLY 4
        LB.CREATE gold WEEKLY 2 MONTHLY 2
        LB.INCRBY silver 5 amy AT @2026-08-22T09:00Z
        LB.INCRBY gold 1 amy PERIOD total
        LB.MOVE silver gold amy                   -> ERR ...kinds...
        LB.MOVE silver gold amy PERIOD daily      -> ERR ...daily...
        LB.MOVE silver gold amy PERIOD monthly    -> ERR ...monthly...
        LB.MOVE silver gold amy PERIOD total      -> ERR ...already has...
        LB.MOVE silver gold amy PERIOD weekly-1   -> 0
        LB.MOVE silver gold amy period weekly     -> 1
        LB.MOVE silver gold amy PERIOD weekly     -> 0
        LB.STANDINGS silver amy   -> [['total', 1, '5'], ['2026-W34', nil, nil], ['2026-08-22', 1, '5']]
        LB.STANDINGS gold amy     -> [['total', 1, '1'], ['2026-08', nil, nil], ['2026-W34', 1, '5']]
        LB.TOP gold 1 PERIOD weekly WITHTIME      -> [[1, 'amy', '5', '@2026-08-22T09:00Z']]

        LB.MOVE silver new amy PERIOD daily       -> 1
        LB.STANDINGS new amy      -> [['total', nil, nil], ['2026-W34', nil, nil], ['2026-08-22', 1, '5']]
        ",
    );
    replica.assert_mirrors(&mut master);
}

#[test]
fn a_named_period_must_be_open_and_mean_the_same_on_both_boards() {
    let mut server = server();
    server.session(
        "
        LB.CREATE open DAILY 7
        LB.CREATE sealing DAILY 7 GRACE 0
        LB.CREATE laps DAILY 7 ORDER asc
        LB.CREATE tokyo DAILY 7 TZ Asia/Tokyo
        LB.INCRBY open 5 amy
        LB.INCRBY sealing 5 bo
        CLOCK 2026-08-23T12:00Z
        ",
    );
    for (rest, words) in [
        ("open sealing amy", "sealed"),
        ("sealing open bo", "sealed"),
        ("sealing new bo", "sealed"),
        ("open laps amy", "differ"),
        ("open tokyo amy", "differ"),
    ] {
        assert_refused(&mut server, format!("LB.MOVE {rest} PERIOD daily-1"), words);
    }
}

#[test]
fn a_ban_holds_on_the_source_while_an_entry_stays_there() {
    server().session(
        "
        LB.CREATE k DAILY 7
        LB.INCRBY k 5 cheat
        LB.HIDE k cheat
        LB.MOVE k to cheat PERIOD daily   -> 1
        LB.STANDINGS k cheat              -> [['total', nil, '5'], ['2026-08-22', nil, nil]]
        LB.STANDINGS to cheat             -> [['total', nil, nil], ['2026-08-22', nil, '5']]
        LB.MOVE k to cheat PERIOD total   -> 1
        LB.HIDDEN k 0 9                   -> ['0', []]
        LB.HIDDEN to 0 9                  -> ['0', ['cheat']]
        ",
    );
}
