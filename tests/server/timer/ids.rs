//! Forgetting the ids of increments.

use super::{noon, start};
use crate::support::Server;

const SECOND: i64 = 1_000_000;

/// How many ticks the timer writes when the clock is set.
fn ticks_at(server: &mut Server, clock: i64) -> i64 {
    let before = server.stat("rdb_changes_since_last_save");
    server.set_clock(clock);
    server.stat("rdb_changes_since_last_save") - before
}

#[test]
fn an_idle_board_forgets_its_ids_a_thousand_at_a_time() {
    let mut server = start(&[]);
    server.all_ok(["LB.CREATE game IDWINDOW 10000", "LB.SET game 1 ann"]);
    let bytes = server.stat("rankboard_bytes");
    server.all_ok((0..2500).map(|id| format!("LB.INCRBY game 1 ann ID {id}")));
    assert_eq!(ticks_at(&mut server, noon(2) + 9 * SECOND), 0);
    assert_eq!(ticks_at(&mut server, noon(2) + 11 * SECOND), 3);
    assert!(server.stat("rankboard_bytes") < bytes + 200);
}

#[test]
fn a_plain_board_that_has_only_ids_left_is_deleted_with_them() {
    let mut server = start(&[]);
    server.all_ok(["LB.INCRBY game 1 ann ID one", "LB.REM game ann"]);
    server.check("EXISTS game", "1");
    assert_eq!(ticks_at(&mut server, noon(30)), 1);
    server.check("EXISTS game", "0");
}

#[test]
fn steady_traffic_forgets_ids_without_ticks() {
    let mut server = start(&[]);
    server.ok("LB.CREATE game IDWINDOW 100000");
    for id in 0..30 {
        assert_eq!(ticks_at(&mut server, noon(2) + id * 7 * SECOND), 0, "before write {id}");
        server.ok(format!("LB.INCRBY game 1 ann ID {id}"));
    }
    // Once the traffic has stopped, the timer does not wait for the last id to expire.
    assert_eq!(ticks_at(&mut server, noon(2) + (29 * 7 + 61) * SECOND), 1);
}
