//! The top 100 that client tracking keeps fresh.

use std::thread::sleep;
use std::time::{Duration, Instant};

use super::program::{Program, python};
use crate::support::{Server, millis};

/// Well below the age at which the recipe would read again by itself.
const PROMPTLY: Duration = Duration::from_secs(20);

#[track_caller]
fn assert_shows(cache: &mut Program, rows: &str) {
    let start = Instant::now();
    cache.run_until(rows, |output| output.lines().last() == Some(rows));
    assert!(start.elapsed() < PROMPTLY, "only old age brought {rows}");
}

#[test]
fn a_replica_is_read_again_only_after_a_write() {
    let mut master = Server::start();
    master.ok("LB.INCRBY game 5 ann");
    let mut replica = master.replica();
    let mut cache = Program::start(&mut python("cached_top.py game total", &replica));
    assert_shows(&mut cache, "[(1, 'ann', '5')]");

    sleep(Duration::from_millis(500));
    let reads = replica.info("INFO commandstats", "cmdstat_LB.TOP").unwrap();
    assert!(reads.starts_with("calls=1,"), "{reads}");

    master.ok("LB.INCRBY game 7 bob");
    assert_shows(&mut cache, "[(1, 'bob', '7'), (2, 'ann', '5')]");

    // Tracking ends with the connection.
    replica.check("CLIENT KILL TYPE normal", "1");
    master.ok("LB.HIDE game bob");
    assert_shows(&mut cache, "[(1, 'ann', '5')]");
    master.ok("DEL game");
    assert_shows(&mut cache, "[]");
}

#[test]
fn a_period_rolls_over_without_a_write() {
    let mut server = Server::start();
    server.session("LB.CREATE game SEASONS 2 \n LB.SEASON game spring \n LB.INCRBY game 5 ann");
    let mut cache = Program::start(&mut python("cached_top.py game season", &server));
    assert_shows(&mut cache, "[(1, 'ann', '5')]");

    let soon = jiff::Timestamp::now().as_microsecond() + 2_000_000;
    server.ok(format!("LB.SEASON game summer AT {}", millis(soon)));
    assert_shows(&mut cache, "[]");
}

#[test]
fn a_window_moves_on_by_the_clock_of_a_replica() {
    let mut master = Server::start();
    master.session(
        "
        CLOCK 2026-03-02T12:00Z
        LB.CREATE game ROLLING 2d
        LB.INCRBY game 5 ann AT @2026-03-01T12:00Z
        LB.INCRBY game 3 bob
        ",
    );
    let mut replica = master.replica();
    let mut cache = Program::start(&mut python("cached_top.py game last:2d", &replica));
    assert_shows(&mut cache, "[(1, 'ann', '5'), (2, 'bob', '3')]");
    replica.session("CLOCK 2026-03-03T00:00Z");
    assert_shows(&mut cache, "[(1, 'bob', '3')]");
}
