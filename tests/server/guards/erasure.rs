//! `LB.REM` leaves no trace of a member's name.

use std::fs;

use super::transfers::across_each_transfer;
use super::{server, server_with};
use crate::support::{Server, cmd};

const PAT: &str = "pat@example.com";

/// Whether any six bytes in a row of `name` are in something that the server writes out for `k`.
fn has_trace(server: &mut Server, name: &str) -> bool {
    server.wait_for_saves();
    server.ok("SAVE");
    let mut copies = server.export("k");
    copies.push(fs::read(server.dir().join("dump.rdb")).unwrap());
    copies.push(server.ok("DUMP k").bytes().to_vec());
    let mut pieces = copies.iter().flat_map(|copy| copy.windows(6));
    pieces.any(|piece| name.as_bytes().windows(6).any(|part| part == piece))
}

/// Runs `script`, in which `?` is the name, and then erases the name on a master and its replica.
#[track_caller]
pub fn assert_erased(script: &str, removal: &str) -> Server {
    let config = ["rdbcompression no"];
    let mut master = server_with(&config);
    let mut replica = master.replica_with(&config);
    master.session(&script.replace('?', PAT));
    assert!(has_trace(&mut master, PAT), "there is nothing to erase");
    master.session(&removal.replace('?', PAT));
    replica.assert_mirrors(&mut master);
    assert!(!has_trace(&mut master, PAT), "the master keeps the name");
    assert!(!has_trace(&mut replica, PAT), "the replica keeps the name");
    master
}

#[test]
fn an_id_keeps_no_name_and_is_still_recognised() {
    let mut server = assert_erased("LB.INCRBY k 5 ? ID e1", "LB.REM k ? -> 1");
    server.check(format!("LB.INCRBY k 5 {PAT} ID e1"), "[nil, nil]");
    server.restart();
    server.check(format!("LB.INCRBY k 5 {PAT} ID e1"), "[nil, nil]");
    assert!(!has_trace(&mut server, PAT));
}

#[test]
fn an_id_that_contains_the_name_keeps_none_either() {
    assert_erased("LB.INCRBYALL other 1 k 5 ? ID order:?:1 \n DEL other", "LB.REM k ? -> 1");
}

#[test]
fn the_member_that_a_cap_dropped_last_is_erased() {
    let mut server = assert_erased("LB.CREATE k CAP 1 \n LB.MSET k 9 amy 5 ?", "LB.REM k ? -> 0");
    server.session(
        "
        LB.REM k amy
        LB.SET k 5 bo   -> [nil, nil]
        LB.SET k 6 bo   -> [1, '6']
        ",
    );
}

#[test]
fn a_floor_is_erased_in_every_period_even_if_its_member_came_back() {
    let script = "
        LB.CREATE k DAILY 3 CAP 1 GRACE 0
        LB.MSET k BEST 9 amy 5 ?
        CLOCK 2026-08-23T12:00Z
        LB.MSET k BEST 8 amy 4 ?
        ";
    assert_erased(script, "LB.REM k nobody ? -> 0");
    assert_erased(script, "LB.REM k amy -> 1 \n LB.REM k ? -> 0");
    assert_erased(script, "LB.REMFROM k total ? \n LB.REMFROM k daily ? \n LB.REMFROM k daily-1 ?");
    assert_erased(script, "LB.CLEAR k all");
    assert_erased(
        "LB.CREATE k CAP 2 \n LB.MSET k 9 amy 8 bo 5 ? \n LB.REM k bo \n LB.SET k 7 ?",
        "LB.REM k ? -> 1",
    );
}

#[test]
fn an_erased_floor_keeps_no_name_of_the_member_before_it() {
    let script = "
        LB.CREATE k CAP 1
        LB.MSET k WITHTIME 5 ? @2026-08-22T11:00Z 5 zoe @2026-08-22T11:00Z
        LB.REM k zoe
        ";
    assert_erased(script, "LB.REM k ? -> 1");
    assert_erased(script, "LB.SET k 6 ? \n LB.REM k ? -> 1");
}

#[test]
fn an_erased_floor_lies_just_after_the_last_entry_that_ties_with_it() {
    let at = "AT @2026-08-22T11:00Z";
    across_each_transfer(
        &format!(
            "
            LB.CREATE k CAP 2
            LB.SET k 9 top
            LB.SET k 5 dee {at}
            LB.SET k 5 pat {at}   -> [nil, nil]
            LB.REM k pat top      -> 1
            "
        ),
        &format!(
            "
            LB.TOP k 9                      -> [[1, 'dee', '5']]
            LB.RANKOF k 5 MEMBER dee {at}   -> 1
            LB.RANKOF k 5 MEMBER eve {at}   -> nil
            LB.SET k 5 eve {at}             -> [nil, nil]
            LB.SET k 5 amy {at}             -> [1, '5']
            LB.RANK k dee                   -> 2
            "
        ),
    );
    server().session(&format!(
        "
        LB.CREATE k CAP 1
        LB.SET k 9 top
        LB.SET k 5 pat {at}
        LB.REM k pat top
        LB.SET k 5 '' {at}                            -> [nil, nil]
        LB.SET k 5 zoe AT @2026-08-22T10:59:59.999Z   -> [1, '5']
        "
    ));
}

#[test]
fn periods_that_are_sealed_or_no_longer_kept_are_erased_too() {
    let days = |settings| {
        format!(
            "
            LB.CREATE k {settings} NOTOTAL
            LB.MSET k PERIOD daily-1 FORCE 9 amy 5 ?
            LB.MSET k PERIOD daily 9 amy 5 ?
            "
        )
    };
    assert_erased(&days("DAILY 2 GRACE 0"), "LB.REM k ? -> 1");
    // The transaction keeps the timer from freeing the periods first.
    let removal = "MULTI \n CLOCK 2026-08-30T12:00Z \n LB.REM k ? \n EXEC -> [OK, 0]";
    for settings in ["DAILY 2", "DAILY 2 CAP 1"] {
        assert_erased(&days(settings), removal);
    }
}

#[test]
fn a_hidden_member_stays_listed_until_it_is_unhidden() {
    let script = "LB.CREATE k \n LB.INCRBY k 5 ? ID e1 \n LB.HIDE k ? \n LB.REM k ? -> 1";
    assert_erased(script, "LB.HIDDEN k 0 9 -> ['0', ['?']] \n LB.UNHIDE k ? -> 1");
}

#[test]
fn a_large_board_keeps_no_name_in_the_slack_of_its_leaves() {
    let mut server = server_with(&["rdbcompression no"]);
    let erased: Vec<_> = (0..1500).map(|n| format!("{PAT}:{n}")).collect();
    let entries = erased.iter().enumerate();
    server.ok(entries.fold(cmd("LB.MSET k"), |all, (n, name)| all.arg((n, name, n, n))));
    // Repeats with a later time give the entries more to store.
    server.all_ok(
        erased.iter().enumerate().map(|(n, name)| format!("LB.SET k {n} {name} AT 1787400060000")),
    );
    assert!(has_trace(&mut server, PAT));
    server.check(cmd("LB.REM k").arg(&erased), "1500");
    assert!(!has_trace(&mut server, PAT));
    server.check("LB.CARD k", "1500");
}
