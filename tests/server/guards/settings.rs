//! `LB.ALTER` drops no entries by accident, and `LB.CREATE` adds the kinds that a board lacks.

use super::transfers::across_each_transfer;
use super::{NOW, assert_refused, server};
use crate::support::{micros, millis};

const DAY: i64 = 86_400_000_000;

#[test]
fn an_alter_must_name_a_setting() {
    let mut server = server();
    server.ok("LB.SET k 1 amy");
    assert_refused(&mut server, "LB.ALTER k", "wrong number of arguments");
    assert_refused(&mut server, "LB.ALTER k FORCE", "wrong number of arguments");
}

#[test]
fn a_typo_in_retention_drops_nothing() {
    let mut server = server();
    server.ok("LB.CREATE k DAILY 31 NOTOTAL");
    let days = (0..30).map(|back| millis(micros(NOW) - back * DAY));
    server.all_ok(days.map(|time| format!("LB.INCRBY k 1 amy AT {time}")));

    assert_refused(&mut server, "LB.ALTER k DAILY 3", "FORCE");
    assert_refused(&mut server, "LB.ALTER k WEEKLY 4 DAILY 29 GRACE 0", "FORCE");
    server.check("LB.ALTER k DAILY 30", "OK");
    assert_eq!(server.ok("LB.PERIODS k").items().len(), 30);
    server.check("LB.ALTER k force DAILY 3", "OK");
    assert_eq!(server.ok("LB.PERIODS k").items().len(), 3);
}

#[test]
fn every_kind_is_guarded_for_hidden_entries_too() {
    let mut server = server();
    for (setting, period) in [
        ("HOURLY", "hourly-1"),
        ("DAILY", "daily-1"),
        ("WEEKLY", "weekly-1"),
        ("MONTHLY", "monthly-1"),
        ("YEARLY", "yearly-1"),
        ("SEASONS", "season-1"),
    ] {
        server.session(&format!(
            "
            FLUSHALL
            LB.CREATE k HOURLY 5 DAILY 5 WEEKLY 5 MONTHLY 5 YEARLY 5 SEASONS 5
            LB.SEASON k spring AT @2026-03-01T00:00Z
            LB.SEASON k summer AT @2026-06-01T00:00Z
            LB.INCRBY k 1 amy PERIOD {period}
            LB.ALTER k {setting} 2             -> OK
            LB.ALTER k {setting} 1             -> ERR ...FORCE...
            LB.HIDE k amy
            LB.ALTER k {setting} 1             -> ERR ...FORCE...
            LB.SCORE k amy PERIOD {period}     -> '1'
            LB.ALTER k {setting} 1 FORCE       -> OK
            LB.SCORE k amy PERIOD {period}     -> ERR ...no longer kept...
            "
        ));
    }
}

#[test]
fn periods_that_are_empty_or_gone_already_need_no_force() {
    server().session(
        "
        LB.CREATE k DAILY 5 CAP 1
        LB.SET k 1 gone PERIOD daily-4
        # This day is left with a floor and no entry.
        LB.MSET k PERIOD daily-2 2 removed 1 dropped
        LB.REM k removed
        LB.SET k 1 cleared PERIOD daily-1
        LB.CLEAR k daily-1
        CLOCK 2026-08-23T12:00Z
        LB.ALTER k DAILY 1   -> OK
        ",
    );
}

#[test]
fn a_deploy_that_asks_for_a_new_kind_gets_it() {
    across_each_transfer(
        "
        LB.CREATE k DAILY 7            -> 1
        LB.INCRBY k 5 amy
        LB.CREATE k DAILY 7 WEEKLY 4   -> 1
        LB.INCRBY k 1 amy
        ",
        "
        LB.STANDINGS k amy             -> [['total', 1, '6'], ['2026-W34', 1, '1'], ['2026-08-22', 1, '6']]
        LB.CREATE k DAILY 7 WEEKLY 4   -> 0
        # The old version of the application may still be starting.
        LB.CREATE k DAILY 7            -> 0
        LB.SCORE k amy PERIOD weekly   -> '1'
        ",
    );
}

#[test]
fn create_adds_every_kind_and_changes_no_value() {
    let mut server = server();
    server.ok("LB.CREATE k IDWINDOW 5000");
    let mut held = String::new();
    for kind in ["HOURLY", "DAILY", "WEEKLY", "MONTHLY", "YEARLY", "SEASONS"] {
        server.check(format!("LB.CREATE k {held} {kind} 3 GRACE 0 IDWINDOW 1"), "1");
        held += &format!("{kind} 1 ");
        server.check(format!("LB.CREATE k {held} GRACE 0 IDWINDOW 1"), "0");
    }
    server.check(
        "LB.INFO k",
        "['order', 'desc', 'hourly', 3, 'daily', 3, 'weekly', 3, 'monthly', 3, 'yearly', 3, \
         'seasons', 3, ...'grace', nil, 'cap', nil, 'idwindow', 5000, ...]",
    );
}

#[test]
fn create_adds_nothing_if_a_fixed_setting_differs() {
    let mut server = server();
    server.ok("LB.CREATE k DAILY 7");
    for fixed in ["ORDER asc", "NOTOTAL", "TZ Asia/Tokyo", "CAP 5"] {
        assert_refused(&mut server, format!("LB.CREATE k DAILY 7 WEEKLY 4 {fixed}"), "different");
    }
    assert_refused(&mut server, "LB.CREATE k WEEKLY 4 FORCE", "");
}
