//! What the timer announces, invalidates and frees.

use super::{NONE, NOTIFY, cache, create_daily, events_at, noon, start};
use crate::support::{Server, micros, wait_until};

#[test]
fn a_period_with_entries_is_announced_once_as_it_ends_and_once_as_it_is_sealed() {
    let mut server = start(&[]);
    server.session(
        "
        LB.CREATE game DAILY 30 WEEKLY 4 TZ Asia/Tokyo GRACE 60000
        LB.CREATE empty DAILY 30
        LB.CREATE banned DAILY 30
        LB.INCRBY game 1 ann
        LB.HIDE banned eve
        LB.INCRBY banned 1 eve
        ",
    );
    for (instant, events) in [
        ("2026-03-02T23:59:59.999999+09:00", &NONE[..]),
        ("2026-03-03T00:00+09:00", &["lb.ended.daily game"]),
        ("2026-03-03T00:00:59.999999+09:00", &[]),
        ("2026-03-03T00:01+09:00", &["lb.sealed.daily game"]),
        ("2026-03-08T23:59+09:00", &[]),
        ("2026-03-09T00:00+09:00", &["lb.ended.weekly game"]),
        ("2026-03-20T00:00+09:00", &["lb.sealed.weekly game"]),
        ("2027-03-20T00:00+09:00", &[]),
    ] {
        assert_eq!(events_at(&mut server, micros(instant)), events, "at {instant}");
    }
}

#[test]
fn a_write_that_comes_before_the_timer_announces_in_its_place() {
    let mut server = start(&[]);
    create_daily(&mut server, "game");
    let mut subscriber = server.subscriber();
    let next_day = format!("CONFIG SET rankboard.test-clock {}", noon(3));
    server.all_ok(["MULTI", &next_day, "LB.INCRBY game 2 bob", "EXEC"]);
    server.settle();
    assert_eq!(subscriber.events(), ["lb.incrby game", "lb.ended.daily game"]);
}

#[test]
fn a_season_ends_at_its_until_or_at_the_start_of_the_next() {
    let mut server = start(&[]);
    server.session(
        "
        LB.CREATE game SEASONS 3 GRACE 86400000
        LB.SEASON game spring UNTIL @2026-03-04T12:00Z
        LB.INCRBY game 1 ann
        ",
    );
    assert_eq!(events_at(&mut server, noon(4) - 1), NONE);
    assert_eq!(events_at(&mut server, noon(4)), ["lb.ended.season game"]);
    assert_eq!(events_at(&mut server, noon(5)), ["lb.sealed.season game"]);
    let mut subscriber = server.subscriber();
    server.session(
        "
        LB.SEASON game summer
        LB.INCRBY game 1 bob
        LB.SEASON game autumn AT @2026-03-07T12:00Z
        ",
    );
    assert_eq!(subscriber.events(), ["lb.season game", "lb.incrby game", "lb.season game"]);
    assert_eq!(events_at(&mut server, noon(7)), ["lb.ended.season game"]);
}

#[test]
fn a_kind_that_is_added_later_is_followed() {
    let mut server = start(&[]);
    server.all_ok(["LB.CREATE game YEARLY 2", "LB.INCRBY game 1 ann"]);
    server.settle();
    server.all_ok(["LB.ALTER game HOURLY 2", "LB.INCRBY game 2 ann"]);
    assert_eq!(events_at(&mut server, micros("2026-03-02T13:00Z")), ["lb.ended.hourly game"]);
}

#[test]
fn periods_and_earlier_ranks_that_are_no_longer_kept_are_freed() {
    let mut server = start(&[]);
    server.ok("LB.CREATE game DAILY 2 MOVEMENT daily");
    server.all_ok((0..500).map(|member| format!("LB.INCRBY game {member} m{member}")));
    let mut bytes = server.stat("rankboard_bytes");
    for (day, entries) in [(3, 1000), (4, 500)] {
        events_at(&mut server, noon(day));
        let before = std::mem::replace(&mut bytes, server.stat("rankboard_bytes"));
        assert!(bytes < before - 2000, "{bytes} of {before} bytes are left on day {day}");
        assert_eq!(server.stat("rankboard_entries"), entries);
    }
}

#[test]
fn caches_are_invalidated_when_a_current_period_or_window_changes() {
    let mut master = start(&[]);
    master.all_ok([
        "LB.CREATE daily DAILY 2",
        "LB.CREATE empty DAILY 2",
        "LB.CREATE minutes ROLLING 5m",
        "LB.CREATE yearly YEARLY 2",
        "LB.INCRBY daily 1 ann",
        "LB.INCRBY plain 1 ann",
    ]);
    let mut replica = master.replica();
    // The replica's clock is moved first, so it has heard of no tick.
    for server in [&mut replica, &mut master] {
        server.settle();
        for (instant, keys) in [
            ("2026-03-02T12:00:59Z", &NONE[..]),
            ("2026-03-02T12:01Z", &["minutes"]),
            ("2026-03-02T12:00:59Z", &["minutes"]),
            ("2026-03-03T00:00Z", &["daily", "empty", "minutes"]),
        ] {
            let reads = ["daily", "empty", "minutes", "yearly", "plain"];
            let reads = reads.map(|key| format!("LB.CARD {key}"));
            let mut cache = cache(server, &reads.each_ref().map(String::as_str));
            events_at(server, micros(instant));
            assert_eq!(cache.invalidations(), keys, "at {instant}");
        }
    }
}

#[test]
fn a_visit_is_neither_a_use_of_the_key_nor_a_hit() {
    let mut server =
        start(&["maxmemory-policy allkeys-lfu", "lfu-log-factor 0", "lfu-decay-time 0"]);
    create_daily(&mut server, "game");
    create_daily(&mut server, "deleted");
    let uses = server.ok("OBJECT FREQ game");
    server.all_ok(["CONFIG RESETSTAT", "DEL deleted"]);
    assert_eq!(events_at(&mut server, noon(3)), ["lb.ended.daily game"]);
    assert_eq!(["keyspace_hits", "keyspace_misses"].map(|field| server.stat(field)), [0, 0]);
    assert_eq!(server.ok("OBJECT FREQ game"), uses);
}

#[test]
fn a_board_is_followed_after_the_clock_steps_back() {
    let mut server = start(&[]);
    server.set_clock(noon(20));
    server.ok("LB.CREATE game DAILY 2");
    server.settle();
    server.set_clock(noon(2));
    server.ok("LB.INCRBY game 1 ann");
    assert_eq!(events_at(&mut server, noon(3)), ["lb.ended.daily game"]);
}

#[test]
fn the_real_clock_drives_the_timer_even_after_a_step_back() {
    let mut server = Server::with_wall_clock("2026-03-05T12:00Z", &[NOTIFY]);
    create_daily(&mut server, "before");
    server.move_wall_clock(-3 * 86_400);
    server.ok("LB.CREATE game IDWINDOW 200 DAILY 2");
    server.settle();
    let changes = server.stat("rdb_changes_since_last_save");
    server.ok("LB.INCRBY game 1 ann ID one");
    wait_until("a tick follows the write", || {
        server.stat("rdb_changes_since_last_save") > changes + 1
    });
}

#[test]
fn a_leap_of_the_clock_is_followed_only_once_it_is_accepted() {
    let mut server = Server::with_wall_clock("2026-03-02T12:00Z", &[NOTIFY]);
    create_daily(&mut server, "game");
    let mut subscriber = server.subscriber();
    server.move_wall_clock(30 * 86_400);
    wait_until("the leap is noticed", || server.log().contains("has leaped"));
    server.settle();
    assert_eq!((subscriber.events().len(), server.stat("rankboard_entries")), (0, 1));

    server.ok("CONFIG SET rankboard.clock-patience 0");
    server.settle();
    assert_eq!(subscriber.events(), ["lb.ended.daily game"]);
    assert_eq!(server.stat("rankboard_entries"), 0);
}

#[test]
fn a_server_that_starts_under_a_leaped_clock_frees_nothing_until_its_patience_ends() {
    let mut server = Server::with_wall_clock("2026-03-02T12:00Z", &[]);
    create_daily(&mut server, "game");
    server.ok("SAVE");
    server.kill();
    server.move_wall_clock(30 * 86_400);
    server.relaunch();
    server.settle();
    // The tick that has announced the day's end does not count as proof of the time.
    server.restart();
    server.settle();
    assert_eq!(server.stat("rankboard_entries"), 1);
    server.ok("CONFIG SET rankboard.clock-patience 0");
    server.settle();
    assert_eq!(server.stat("rankboard_entries"), 0);
}
