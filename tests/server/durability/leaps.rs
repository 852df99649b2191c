//! The system's own clock jumps. These servers run under libfaketime, and not on the test clock.

use std::time::{Duration, Instant};

use super::AOF;
use crate::support::{Cluster, Server, micros, wait_until};

/// A Sunday, so that midnight ends the week too.
const START: &str = "2026-03-08T23:40Z";
const MINUTE: i64 = 60;
const HOUR: i64 = 60 * MINUTE;
const YEAR: i64 = 365 * 24 * HOUR;

/// A server with boards that a later time would drop, seal and forget things from.
fn server(config: &[&str]) -> Server {
    let mut server = Server::with_wall_clock(START, config);
    server.session(
        "
        LB.CREATE game HOURLY 1 DAILY 2 WEEKLY 1 GRACE 0 IDWINDOW 900000
        LB.SET game 9 bob FORCE PERIOD daily-1
        LB.INCRBY game 1 ann ID first
        LB.CREATE league SEASONS 2
        LB.SEASON league winter
        LB.INCRBY league 1 ann
        LB.SET plain 1 ann
        ",
    );
    server
}

fn write_each_board(server: &mut Server) {
    server.all_ok(["LB.INCRBY game 2 cy", "LB.INCRBY league 2 cy", "LB.SET plain 2 cy"]);
}

/// Nothing that [`server`] wrote is lost, and its periods are still open.
#[track_caller]
fn assert_intact(server: &mut Server) {
    server.session(
        "
        LB.SCORE game bob PERIOD 2026-03-07       -> '9'
        LB.SCORE league ann PERIOD season:winter  -> '1'
        LB.INCRBY game 1 ann ID first             -> [..., '1']
        LB.INCRBY game 4 ann WITHPERIODS
            -> [['total', 1, '5'], ['2026-W10', 1, '5'], ['2026-03-08', 1, '5'], ['2026-03-08T23:00Z', 1, '5']]
        ",
    );
}

/// The stamp that a new board gets, in seconds since [`START`].
fn next_stamp(server: &mut Server) -> i64 {
    let replies = server.all_ok(["LB.SET probe 1 ann", "LB.GET probe ann", "LB.REM probe ann"]);
    let millis: f64 = replies[1].field("time").text().parse().unwrap();
    (millis as i64 - micros(START) / 1000).div_euclid(1000)
}

/// Holds the next stamp to be `seconds` after [`START`], plus the time that the test has taken.
#[track_caller]
fn assert_stamps_at(server: &mut Server, seconds: i64) {
    let stamp = next_stamp(server);
    assert!((seconds..seconds + 5 * MINUTE).contains(&stamp), "stamped at {stamp}, not {seconds}");
}

/// The module's warnings about the clock.
fn warnings(server: &Server) -> Vec<String> {
    let log = server.log();
    let lines = log.lines().filter(|line| line.contains(" # "));
    lines
        .filter_map(|line| Some(line.split_once("rankboard: the system clock")?.1.into()))
        .collect()
}

#[track_caller]
fn assert_warned(server: &Server, starts: &[&str]) {
    let warnings = warnings(server);
    let agree = warnings.iter().zip(starts).all(|(line, start)| line.starts_with(start));
    assert!(agree && warnings.len() == starts.len(), "{warnings:#?}");
}

#[test]
fn a_leap_that_is_put_right_leaves_no_trace() {
    for (leap, shown) in [(25 * MINUTE, "25m"), (HOUR, "1h"), (YEAR, "8760h")] {
        let mut master = server(&[]);
        let mut replica = master.replica();
        master.move_wall_clock(leap);
        write_each_board(&mut master);
        assert_stamps_at(&mut master, 0);
        master.check("LB.TOP game 9 PERIOD hourly", "[[1, 'cy', '2'], [2, 'ann', '1']]");

        master.move_wall_clock(-leap);
        assert_intact(&mut master);
        assert_stamps_at(&mut master, 0);
        master.session(
            "
            LB.SEASON league spring
            LB.INCRBY league 8 cy WITHPERIODS        -> [['total', 1, '10'], ['season:spring', 1, '8']]
            LB.SET plain 7 cy AT @2026-03-08T23:49Z  -> [1, '7']
            ",
        );
        assert_warned(&master, &[&format!(" has leaped {shown} ahead"), " is put right"]);
        replica.assert_mirrors(&mut master);
    }
}

#[test]
fn a_leap_across_a_restart_destroys_nothing() {
    for (leap, config) in [(25 * MINUTE, &[][..]), (YEAR, &[]), (YEAR, &AOF)] {
        let mut server = server(config);
        server.move_wall_clock(leap);
        server.restart();
        write_each_board(&mut server);
        assert_stamps_at(&mut server, leap);

        server.move_wall_clock(-leap);
        assert_intact(&mut server);
        assert_stamps_at(&mut server, 0);

        // The clock that the server started with has earned no trust.
        server.move_wall_clock(leap);
        assert_stamps_at(&mut server, 0);
        assert_warned(&server, &[" has stepped", " has leaped"]);
    }
}

#[test]
fn a_leap_across_a_restart_makes_no_later_write_stale() {
    let mut server = server(&[]);
    server.move_wall_clock(YEAR);
    server.restart();
    write_each_board(&mut server);
    server.move_wall_clock(-YEAR);
    server.session("LB.SET plain 7 cy AT @2026-03-08T23:49Z -> [1, '7']");
}

#[test]
fn a_server_that_was_really_down_for_long_drops_old_periods_after_the_patience() {
    let mut server = server(&[]);
    server.move_wall_clock(YEAR);
    server.restart();
    server.check("LB.CARD game PERIOD 2026-03-07", "ERR ...no longer kept...");
    server.ok("LB.INCRBY game 1 ann");
    let entries = server.stat("rankboard_entries");
    server.ok("CONFIG SET rankboard.clock-patience 1");
    std::thread::sleep(Duration::from_millis(1020));
    server.ok("LB.INCRBY game 1 ann");
    assert_eq!(server.stat("rankboard_entries"), entries - 4, "an hour, two days and a week");
}

#[test]
fn a_leap_that_lasts_for_the_patience_is_accepted() {
    let mut server = server(&[]);
    let leaped = Instant::now();
    server.move_wall_clock(YEAR);
    assert_stamps_at(&mut server, 0);
    server.ok("CONFIG SET rankboard.clock-patience 1");
    wait_until("the leap is accepted", || next_stamp(&mut server) >= YEAR);
    assert!(leaped.elapsed() >= Duration::from_secs(1));
    assert_warned(&server, &[" has leaped 8760h ahead", "'s leap is accepted"]);
    server.check("LB.STANDINGS game ann", "[['total', 1, '1'], ...['2027-03-08', nil, nil], ...]");
}

#[test]
fn an_operator_can_confirm_a_leap() {
    let mut server = server(&[]);
    server.check("CONFIG GET rankboard.clock-patience", "[..., '3600']");
    server.move_wall_clock(HOUR);
    assert_stamps_at(&mut server, 0);
    server
        .all_ok([0, 3600].map(|seconds| format!("CONFIG SET rankboard.clock-patience {seconds}")));
    assert_stamps_at(&mut server, HOUR);
    server.move_wall_clock(HOUR);
    assert_stamps_at(&mut server, HOUR);
    assert_warned(&server, &[" has leaped 1h", "'s leap is accepted", " has leaped 1h"]);
}

#[test]
fn events_are_taken_while_the_correction_of_a_slow_clock_waits() {
    let mut server = server(&[]);
    server.session("LB.INCRBY game 1 bob AT @2026-03-09T00:40Z -> ERR ...ahead...");
    server.move_wall_clock(HOUR);
    server.session(
        "
        LB.FEED game queue 1 @2026-03-09T00:40Z 2 bob 2 @2026-03-09T01:00Z 4 bob
            -> [1, 0, [['2', '...ahead...']]]
        LB.INCRBY game 8 bob AT @2026-03-09T00:40Z
        CONFIG SET rankboard.clock-patience 0
        LB.SCORE game bob PERIOD hourly  -> '10'
        ",
    );
}

#[test]
fn a_step_back_and_the_return_from_it_are_followed_at_once() {
    // With no patience, the time after start-up in which the clock is doubted ends at once.
    let mut server = server(&["rankboard.clock-patience 0"]);
    server.ok("CONFIG SET rankboard.clock-patience 3600");
    server.move_wall_clock(-24 * HOUR);
    server.check("LB.SCORE game bob PERIOD daily", "'9'");
    server.check("LB.SET plain 1 aaron", "[2, '1']");
    server.move_wall_clock(24 * HOUR);
    assert_intact(&mut server);
    assert_warned(&server, &[" has stepped 24h back"]);
}

#[test]
fn the_test_clock_is_not_doubted() {
    let mut server = server(&[]);
    server.restart();
    server.move_wall_clock(2 * YEAR);
    server.session(
        "
        CLOCK 2027-03-08T12:00Z
        LB.INCRBY game 1 ann AT @2027-03-08T12:11Z  -> ERR ...ahead...
        LB.INCRBY game 1 ann
        CLOCK 2026-03-08T23:50Z
        LB.CARD game PERIOD 2026-03-08              -> ERR ...no longer kept...
        ",
    );
}

#[test]
fn a_cluster_read_times_out_though_the_clock_steps_back() {
    let config = [Cluster::NODE, Cluster::PATIENT];
    let mut cluster =
        Cluster::of([(); 2].map(|()| Server::with_wall_clock(START, &config)).into(), 2);
    let read = "LB.CARD b ACROSS 1 a";
    wait_until("the cluster answers", || cluster.call(read).matches("0"));
    let [asker, other] = cluster.pair(0, 1);
    other.pause();
    let mut reader = asker.client();
    reader.send([read]);
    wait_until("the read waits", || asker.stat("rankboard_cluster_reads_waiting") == 1);
    asker.move_wall_clock(-HOUR);
    assert_eq!(asker.stat("rankboard_cluster_reads_waiting"), 1, "it ended before the step");
    asker.ok("CONFIG SET rankboard.cluster-timeout 100");
    // A time-out that followed the wall clock would come an hour late, long after the client gives up.
    assert!(reader.receive().matches("TRYAGAIN ...cluster-timeout..."));
}
