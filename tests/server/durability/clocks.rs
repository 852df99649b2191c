//! Clocks that step, and servers whose clocks disagree.

use crate::support::{Server, cmd, micros};

#[test]
fn first_come_holds_through_a_step_back_a_restart_and_a_failover() {
    let mut master = Server::start();
    master.session(
        "
        CLOCK 2026-03-09T12:00Z
        LB.SET game 5 z -> [1, '5']
        CLOCK 2026-03-09T11:00Z
        LB.SET game 5 y -> [2, '5']
        ",
    );
    master.restart();
    master.check("LB.SET game 5 x", "[3, '5']");
    let mut replica = master.replica();
    replica.set_clock(micros("2020-01-01T00:00Z"));
    master.check("LB.SET game 5 w", "[4, '5']");
    replica.take_over(&mut master);
    replica.check("LB.SET game 5 v", "[5, '5']");
}

#[test]
fn a_step_back_neither_unseals_a_period_nor_brings_one_back() {
    let mut master = Server::start();
    let mut replica = master.replica();
    master.session(
        "
        CLOCK 2026-03-07T12:00Z
        LB.CREATE game DAILY 2 GRACE 0
        LB.INCRBY game 1 ann
        CLOCK 2026-03-08T12:00Z
        LB.INCRBY game 2 ann
        CLOCK 2026-03-09T12:00Z
        LB.INCRBY game 4 ann
        ",
    );
    replica.assert_mirrors(&mut master);
    replica.set_clock(micros("2026-03-08T12:00Z"));
    replica.take_over(&mut master);
    replica.session(
        "
        LB.INCRBY game 8 ann WITHPERIODS     -> [['total', 1, '15']]
        LB.SCORE game ann PERIOD daily       -> '2'
        LB.SCORE game ann PERIOD daily-1     -> ERR ...no longer kept...
        ",
    );
}

#[test]
fn a_leap_ahead_that_is_believed_frees_periods_but_never_closes_the_future() {
    let mut server = Server::start();
    server.session(
        "
        CLOCK 2026-03-09T12:00Z
        LB.CREATE game DAILY 2 GRACE 0
        LB.INCRBY game 1 ann
        CLOCK 2027-03-09T12:00Z
        ",
    );
    server.settle();
    server.session(
        "
        CLOCK 2026-03-09T12:01Z
        LB.SCORE game ann PERIOD 2026-03-09  -> ERR ...no longer kept...
        CLOCK 2027-03-09T12:00Z
        LB.INCRBY game 2 ann
        CLOCK 2026-03-10T12:00Z
        LB.INCRBY game 4 ann WITHPERIODS     -> [['total', 1, '7'], ['2026-03-10', 1, '4']]
        ",
    );
}

#[test]
fn boards_from_a_fast_clock_leave_the_stamps_of_others_alone() {
    let (mut fast, mut server) = (Server::start(), Server::start());
    server.set_clock(micros("2026-03-01T12:00Z"));
    for day in 2..20 {
        fast.set_clock(micros(&format!("2026-03-{day:02}T12:00Z")));
        fast.ok("LB.INCRBY game 1 ann");
        server.import(&format!("import:{day}"), &fast.export("game"));
    }
    server.ok("LB.SET other 1 ann");
    let time: f64 = server.ok("LB.GET other ann").field("time").text().parse().unwrap();
    assert!(time * 1000.0 <= micros("2026-03-01T12:11Z") as f64, "stamped at {time}");
}

/// Sets on a new board are judged by the times at which they were made, wherever the stamps are.
#[track_caller]
fn assert_later_sets_win(master: &mut Server) {
    master.session("CLOCK 2026-03-09T12:00Z");
    let mut replica = master.replica();
    master.session(
        "
        LB.SET other 10 ann
        LB.MSET other 10 bob 10 cy
        LB.INCRBYALL foreign 1 other 10 dee
        CLOCK 2026-03-09T12:00:01Z
        LB.SET other 5 ann AT @2026-03-09T11:59:59Z   -> [..., '10']
        LB.SET other 99 ann AT @2026-03-09T12:00:01Z  -> [1, '99']
        LB.SET other 98 dee AT @2026-03-09T12:00:01Z  -> [2, '98']
        ",
    );
    replica.assert_mirrors(master);
    replica.ok("REPLICAOF NO ONE");
    master.restart();
    for server in [master, &mut replica] {
        server.session(
            "
            CLOCK 2026-03-09T12:00:02Z
            LB.SET other 5 cy AT @2026-03-09T11:59:59Z   -> [..., '10']
            LB.SET other 97 cy AT @2026-03-09T12:00:02Z  -> [3, '97']
            ",
        );
    }
}

#[test]
fn a_board_from_a_fast_clock_makes_no_write_to_another_stale() {
    let arrivals: [fn(&mut Server, &mut Server); 3] = [
        |fast, server| server.import("foreign", &fast.export("foreign")),
        |fast, server| _ = server.ok(cmd("RESTORE foreign 0").arg(fast.ok("DUMP foreign").bytes())),
        |fast, server| {
            server.follow(fast);
            server.take_over(fast);
        },
    ];
    for instant in ["2026-03-09T12:05Z", "2026-03-09T20:00Z", "2027-03-09T12:00Z"] {
        for arrive in arrivals {
            let (mut fast, mut server) = (Server::start(), Server::start());
            fast.set_clock(micros(instant));
            fast.ok("LB.SET foreign 1 ann");
            server.set_clock(micros("2026-03-09T12:00Z"));
            arrive(&mut fast, &mut server);
            assert_later_sets_win(&mut server);
        }
    }
}

#[test]
fn a_step_back_makes_no_later_write_stale() {
    let mut server = Server::start();
    server.session("CLOCK 2026-03-09T20:00Z\n LB.SET foreign 1 ann");
    assert_later_sets_win(&mut server);
}
