//! `maxmemory`, `MEMORY USAGE`, lazy freeing and the active defragmenter.

use super::{freed_by, load};
use crate::showcase::{self, READS, WRITES};
use crate::support::{Command, Server, cmd, wait_until};

#[test]
fn at_maxmemory_only_writes_that_grow_are_refused() {
    let mut server = showcase::server(&[]);
    server.ok("CONFIG SET maxmemory 1");
    server.all_ok(READS);
    let shrinking = ["LB.REM", "LB.REMFROM", "LB.REMRANGE", "LB.CLEAR", "LB.UNHIDE", "LB.ALTER"];
    for write in WRITES.into_iter().chain(["LB.IMPORT new chunk"]) {
        if shrinking.contains(&write.split(' ').next().unwrap()) {
            server.ok(write);
        } else {
            server.check(write, "OOM ...");
        }
    }
    server.check("DEL game", "1");
}

#[test]
fn boards_count_towards_maxmemory_and_are_evicted_whole() {
    let mut server = Server::with(&["maxmemory 6mb", "maxmemory-policy allkeys-lru"]);
    server.ok("CONFIG SET lazyfree-lazy-eviction no");
    for board in 0..100 {
        load(&mut server, &format!("board:{board}"), 0..1000, 100);
    }
    let cards = server.all_ok((0..100).map(|board| format!("LB.CARD board:{board}")));
    assert!(cards.iter().all(|card| [0, 1000].contains(&card.int())));
    assert!((1..60).contains(&server.stat("rankboard_boards")));
}

#[test]
fn memory_usage_is_close_to_what_the_server_has_allocated() {
    type Write = fn(usize) -> String;
    let shapes: [(usize, Write); 8] = [
        (40_000, |n| format!("LB.SET k 1 {} PERIOD total AT {}", n / 2, 1_700_000_000_000 + n)),
        (40_000, |n| format!("LB.SET k {n} member:{n} PERIOD total")),
        (1_000, |n| format!("LB.INCRBY k {n} {n:01500}")),
        (40_000, |n| format!("LB.INCRBY k 1 ann ID request:{n}")),
        (40_000, |n| format!("LB.HIDE k member:{n}")),
        (10_000, |n| format!("LB.SETOFFSET k partition:{n} 1")),
        (10_000, |n| format!("LB.SET k 1 ann PERIOD hourly-{n}")),
        (5_000, |n| format!("LB.SEASON k season:{n} AT {}", 4_000_000_000_000 + n)),
    ];
    let mut server = Server::with(&["latency-tracking no", "slowlog-log-slower-than -1"]);
    server.session("CLOCK 2026-03-09T12:00Z");
    for (count, write) in shapes {
        server.ok("LB.CREATE k HOURLY 20000 SEASONS 1");
        let mut writer = server.client();
        (0..count)
            .step_by(1000)
            .for_each(|from| drop(writer.all_ok((from..from + 1000).map(write))));
        let usage = server.ok("MEMORY USAGE k").int();
        let freed = freed_by(&mut server, "FLUSHALL SYNC");
        let slack = freed / 4 + 65_536;
        assert!((usage - freed).abs() < slack, "{:.30}: {usage} reported, {freed} freed", write(0));
    }
}

#[test]
fn a_large_board_is_freed_in_the_background_and_a_small_one_at_once() {
    let mut server = Server::start();
    load(&mut server, "small", 0..10, 10);
    load(&mut server, "large", 0..50_000, 10);
    server.ok("UNLINK small");
    assert_eq!(server.stat("lazyfreed_objects") + server.stat("lazyfree_pending_objects"), 0);
    server.ok("UNLINK large");
    wait_until("the board is freed", || server.stat("lazyfreed_objects") == 1);
    assert_eq!(server.stat("rankboard_bytes"), 0);
}

#[test]
fn a_dropped_period_gives_its_memory_back() {
    let mut server = Server::start();
    server.session("CLOCK 2026-03-09T12:00Z \n LB.CREATE game DAILY 1 NOTOTAL");
    load(&mut server, "game", 0..50_000, 100);
    let full = server.stat("used_memory");
    server.session("CLOCK 2026-03-10T12:00Z \n LB.SET game 1 ann");
    assert_eq!(server.stat("rankboard_entries"), 1);
    wait_until("the period is freed", || server.stat("used_memory") < full - 4_500_000);
}

/// With the lowest limit a board is defragmented in steps, and with the highest in one call.
#[test]
#[ignore = "needs a server that can defragment; scripts/test --all-servers runs it"]
fn the_defragmenter_moves_a_boards_leaves_and_harms_nothing() {
    for most_fields in [1, 1_000_000] {
        let mut master = Server::with(&["hz 100", "lazyfree-lazy-user-del no"]);
        let keys = ["kept", "a", "b", "c"];
        master.session("CLOCK 2026-03-09T12:00Z \n LB.CREATE kept YEARLY 100");
        // Boards that grow side by side share pages, which deleting most of them leaves sparse.
        for from in (0..30_000).step_by(100) {
            let entry = |all: Command, n| all.arg(n).arg(format!("{n:060}"));
            master
                .all_ok(keys.map(|key| (from..from + 100).fold(cmd("LB.MINCRBY").arg(key), entry)));
        }
        let mut replica = master.replica();
        master.ok(cmd("DEL").arg(&keys[1..]));
        master.ok(format!(
            "CONFIG SET active-defrag-max-scan-fields {most_fields} active-defrag-ignore-bytes 1
             active-defrag-threshold-lower 1 active-defrag-cycle-min 10"
        ));
        master.ok("CONFIG SET activedefrag yes");
        // There is one key, so nearly all that moves is ours.
        let mut writes = (0..).map(|n| format!("LB.INCRBY kept 7 {:060}", n * 101 % 30_000));
        wait_until("leaves have moved", || {
            master.all_ok(writes.next());
            master.stat("active_defrag_hits") > 500
        });
        replica.assert_mirrors(&mut master);
        master.ok("FLUSHALL SYNC");
        assert_eq!(master.stat("rankboard_bytes"), 0);
    }
}
