//! `WATCHTOP` sends `lb.top` for the writes that change the first rows, and for no others.

use super::{NOTIFY, start};

/// Runs each line of `script` on a board with these settings. A line that starts with `!` must send
/// one `lb.top`, and any other none, on the master and on its replica.
#[track_caller]
fn check(settings: &str, script: &str) {
    let mut master = start(&[]);
    master.ok(format!("LB.CREATE game WATCHTOP 2 {settings}"));
    let mut replica = master.replica_with(&[NOTIFY]);
    let mut subscribers = [master.subscriber(), replica.subscriber()];
    for line in script.lines().map(str::trim).filter(|line| !line.is_empty()) {
        master.session(line.trim_start_matches('!'));
        master.settle();
        replica.catch_up(&mut master);
        for subscriber in &mut subscribers {
            let sent = subscriber.events().iter().filter(|event| *event == "lb.top game").count();
            assert_eq!(sent, usize::from(line.starts_with('!')), "{line}");
        }
    }
}

#[test]
fn scores() {
    check(
        "",
        "
        ! LB.SET game 30 ann
        ! LB.SET game 20 bob
        LB.SET game 10 cy
        LB.INCRBY game 10 cy
        ! LB.INCRBY game 1 cy
        ! LB.INCRBY game 1 ann
        LB.SET game 5 ann BEST
        ! LB.SET game 5 ann
        LB.MSET game 1 dee 2 eve
        ! LB.MSET game 50 dee 60 eve
        ",
    );
}

#[test]
fn hiding_and_removal() {
    check(
        "",
        "
        ! LB.MSET game 60 ann 50 bob 40 cy 30 dee 20 eve 10 fay
        LB.HIDE game cy
        LB.SET game 99 cy
        ! LB.UNHIDE game cy
        ! LB.HIDE game cy
        LB.REM game cy
        LB.REM game dee
        ! LB.REM game bob
        LB.REMRANGE game 3 3
        ! LB.REMRANGE game 2 2
        ! LB.CLEAR game all
        ",
    );
}

#[test]
fn data() {
    check(
        "",
        "
        ! LB.MSET game 30 ann 20 bob 10 cy
        LB.SETDATA game cy Cyrus
        ! LB.SETDATA game bob Robert
        LB.SETDATA game bob Robert
        ! LB.SET game 20 bob DATA Bobby
        ! LB.SETDATA game bob ''
        ",
    );
}

#[test]
fn current_periods_only() {
    check(
        "DAILY 7",
        "
        ! LB.MINCRBY game 100 ann 90 bob 1 cy
        CLOCK 2026-03-03T12:00Z
        LB.INCRBY game 5 dee AT @2026-03-01T12:00Z
        LB.REMFROM game daily-1 ann
        ! LB.INCRBY game 1 cy
        LB.CLEAR game daily-1
        ! LB.CLEAR game daily
        ",
    );
}

#[test]
fn windows() {
    check(
        "DAILY 7 NOTOTAL ROLLING 3d",
        "
        ! LB.INCRBY game 30 ann AT @2026-03-01T12:00Z
        ! LB.INCRBY game 20 bob AT @2026-02-28T12:00Z
        LB.INCRBY game 10 cy AT @2026-03-01T12:00Z
        LB.INCRBY game 99 dee AT @2026-02-27T12:00Z
        ! LB.INCRBY game 15 cy AT @2026-02-28T12:00Z
        LB.HIDE game bob
        ! LB.SETDATA game ann Anna
        ! LB.HIDE game ann
        ! LB.REMFROM game daily-1 cy
        ",
    );
}
