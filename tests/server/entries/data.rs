//! Data belongs to an entry, and goes wherever the entry goes.

use super::{across_each_transfer, assert_all_refused, assert_erased, assert_refused, server};
use crate::support::cmd;

#[test]
fn the_replay_of_the_best_run_stays_with_it() {
    server().session(
        "
        LB.CREATE k DAILY 7
        LB.SET k 90 amy BEST DATA r1
        LB.SET k 70 amy BEST DATA r2
        LB.SET k 90 amy BEST DATA r3
        LB.TOP k 1 WITHDATA               -> [[1, 'amy', '90', 'r1']]
        CLOCK 2026-08-23T12:00Z
        LB.SET k 80 amy BEST DATA r4
        LB.TOP k 1 WITHDATA               -> [[1, 'amy', '90', 'r1']]
        LB.TOP k 1 WITHDATA PERIOD daily  -> [[1, 'amy', '80', 'r4']]
        ",
    );
}

#[test]
fn a_write_without_data_leaves_it_and_empty_data_removes_it() {
    server().session(
        "
        LB.INCRBY k 5 amy DATA fr AT @2026-08-22T11:00Z
        LB.INCRBY k 0 amy DATA de
        LB.SET k 5 amy DATA it
        LB.TOP k 1 WITHTIME WITHDATA  -> [[1, 'amy', '5', '@2026-08-22T11:00Z', 'it']]
        LB.SET k 9 amy DATA stale AT @2026-08-22T10:00Z
        LB.INCRBY k 1 amy ID once
        LB.INCRBY k 1 amy ID once DATA repeat
        LB.MSET k 7 amy
        LB.TOP k 1 WITHDATA           -> [[1, 'amy', '7', 'it']]
        LB.SET k 8 amy DATA ''
        LB.TOP k 1 WITHDATA           -> [[1, 'amy', '8', nil]]
        ",
    );
}

#[test]
fn a_batch_gives_each_entry_its_data() {
    let mut server = server();
    server.session(
        "
        LB.MSET k WITHDATA 3 amy fr 2 bo de                        -> 2
        LB.MSET k WITHDATA WITHTIME 1 cy @2026-08-22T11:00Z it 2 bo * ''  -> 1
        LB.TOP k 9 WITHDATA  -> [[1, 'amy', '3', 'fr'], [2, 'bo', '2', nil], [3, 'cy', '1', 'it']]
        ",
    );
    assert_refused(&mut server, "LB.MSET k WITHDATA 3 amy fr 2 bo", "syntax");
    assert_refused(
        &mut server,
        cmd("LB.MSET k WITHDATA 9 amy x 2 bo").arg(vec![0_u8; 4097]),
        "entry 2",
    );
}

#[test]
fn setdata_reaches_every_period_or_one_and_keeps_the_place() {
    let mut server = server();
    server.session(
        "
        LB.CREATE k DAILY 7 GRACE 0 ROLLING 60m
        LB.MINCRBY k 5 amy 5 bo
        CLOCK 2026-08-23T12:00Z
        LB.MINCRBY k 5 amy 5 bo
        LB.SETDATA k amy fr                  -> 3
        LB.SETDATA k amy de PERIOD daily-1   -> 1
        LB.SETDATA k amy de PERIOD daily-2   -> 0
        LB.SETDATA k ghost fr                -> 0
        LB.TOP k 1 WITHDATA                  -> [[1, 'amy', '10', 'fr']]
        LB.TOP k 1 WITHDATA PERIOD daily-1   -> [[1, 'amy', '5', 'de']]
        LB.TOP k 1 WITHDATA PERIOD last:60m  -> [[1, 'amy', '5', 'fr']]
        LB.SETDATA k amy ''                  -> 3
        LB.TOP k 1 WITHDATA                  -> [[1, 'amy', '10', nil]]
        LB.SETDATA missing amy fr            -> 0
        EXISTS missing                       -> 0
        ",
    );
    assert_all_refused(
        &mut server,
        &[
            ("LB.SETDATA k amy fr PERIOD weekly", "no weekly period"),
            ("LB.SETDATA k amy fr PERIOD daily-7", "no longer kept"),
            ("LB.SETDATA k amy fr PERIOD last:60m", "window"),
        ],
    );
}

#[test]
fn data_is_saved_replicated_copied_and_exported() {
    across_each_transfer(
        r"
        LB.CREATE k DAILY 7 ROLLING 7d
        LB.INCRBY k 9 amy DATA '\x00\xff'
        LB.INCRBY k 1 amy
        LB.INCRBY k 5 bo DATA old
        LB.SETDATA k bo new PERIOD daily
        LB.INCRBY k 3 cy DATA gone
        LB.INCRBY k 1 cy DATA ''
        LB.INCRBY k 1 dee DATA banned
        LB.HIDE k dee
        ",
        r"
        COPY k copy
        LB.UNHIDE copy dee
        LB.TOP copy 9 WITHDATA
            -> [[1, 'amy', '10', '\x00\xff'], [2, 'bo', '5', 'old'], [3, 'cy', '4', nil], [4, 'dee', '1', 'banned']]
        LB.TOP k 2 WITHDATA PERIOD last:7d  -> [[1, 'amy', '10', '\x00\xff'], [2, 'bo', '5', 'new']]
        ",
    );
}

#[test]
fn data_follows_a_move_and_survives_hiding() {
    server().session(
        "
        LB.CREATE silver DAILY 7
        LB.INCRBY silver 5 amy DATA fr
        LB.SETDATA silver amy de PERIOD daily
        LB.HIDE silver amy
        LB.INCRBY silver 1 amy
        LB.MOVE silver gold amy              -> 1
        LB.UNHIDE gold amy
        LB.TOP gold 1 WITHDATA               -> [[1, 'amy', '6', 'fr']]
        LB.TOP gold 1 WITHDATA PERIOD daily  -> [[1, 'amy', '6', 'de']]
        LB.INCRBY silver 1 amy
        LB.TOP silver 1 WITHDATA             -> [[1, 'amy', '1', nil]]
        ",
    );
}

#[test]
fn data_goes_with_an_entry_that_a_cap_drops() {
    let script = "LB.CREATE k CAP 1 \n LB.SET k 5 amy DATA ?";
    assert_erased(script, "LB.SET k 6 bo DATA de").session(
        "
        LB.SET k 7 amy
        LB.TOP k 9 WITHDATA  -> [[1, 'amy', '7', nil]]
        ",
    );
}

#[test]
fn a_window_has_the_data_of_its_latest_or_best_step() {
    server().session(
        "
        LB.CREATE k ROLLING 3d,3d:best
        LB.INCRBY k 2 amy DATA today
        LB.INCRBY k 9 amy DATA best AT @2026-08-20T12:00Z
        LB.INCRBY k 4 amy DATA late AT @2026-08-21T12:00Z
        LB.TOP k 1 WITHDATA PERIOD last:3d       -> [[1, 'amy', '15', 'today']]
        LB.TOP k 1 WITHDATA PERIOD last:3d:best  -> [[1, 'amy', '9', 'best']]
        LB.REMFROM k daily amy
        LB.TOP k 1 WITHDATA PERIOD last:3d       -> [[1, 'amy', '13', 'late']]
        CLOCK 2026-08-23T00:00Z
        LB.TOP k 1 WITHDATA PERIOD last:3d:best  -> [[1, 'amy', '4', 'late']]
        LB.INCRBY k 1 amy
        LB.TOP k 1 WITHDATA PERIOD last:3d       -> [[1, 'amy', '5', nil]]
        ",
    );
}

#[test]
fn no_byte_of_a_name_or_its_data_outlives_lb_rem() {
    for entry in ["? DATA fr", "amy DATA ?"] {
        let member = entry.split(' ').next().unwrap();
        let script = format!(
            "
            LB.CREATE k DAILY 2 ROLLING 2d,60m:best MOVEMENT daily DENSE WATCHTOP 3
            LB.INCRBY k 5 {entry}
            CLOCK 2026-08-23T12:00Z
            LB.INCRBY k 5 {entry}
            CLOCK 2026-08-24T12:00Z
            LB.INCRBY k 5 {entry}
            LB.INCRBY k 1 bo
            "
        );
        for removal in [
            "LB.REM k @",
            "LB.HIDE k @ \n LB.REM k @ \n LB.UNHIDE k @",
            "LB.CLEAR k all",
            "LB.MERGE k @ bo \n LB.REM k bo",
            "LB.MOVE k other @ \n DEL other \n LB.REM k @",
        ] {
            assert_erased(&script, &removal.replace('@', member));
        }
    }
}

#[test]
fn an_earlier_rank_keeps_no_name_of_a_member_whom_a_cap_has_dropped() {
    let script = "
        LB.CREATE k CAP 1 MOVEMENT daily
        LB.SET k 5 ?
        CLOCK 2026-08-23T12:00Z
        LB.MSET k 6 bo 7 cy
        ";
    assert_erased(script, "LB.REM k ? -> 0");
    assert_erased(script, "LB.REMFROM k total ? -> 0");
}
