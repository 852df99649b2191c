//! Among equal scores, whoever came first leads, wherever the board has been.

use super::members;
use crate::support::{Client, Server, cmd, micros};

#[track_caller]
fn assert_order(client: &mut Client, key: &str, expected: &str) {
    assert_eq!(members(&client.ok(format!("LB.TOP {key} 100"))), expected, "on {key}");
}

#[test]
fn first_come_holds_with_increments() {
    let mut server = Server::with_wall_clock("2026-03-09T12:00Z", &[]);
    let events = ["4 m", "10 z", "10 a", "6 m"];
    let increments = |key| events.map(|event| format!("LB.INCRBY {key} {event}"));
    for clock in [0, micros("2026-01-01T00:00Z")] {
        server.set_clock(clock);
        server.session(
            "FLUSHALL \n LB.CREATE ascending ORDER asc \n LB.CREATE daily DAILY 1 NOTOTAL",
        );
        server.all_ok(["piped", "ascending", "daily"].map(increments).concat());
        server.ok("MULTI");
        server.all_ok(increments("queued"));
        server.ok("EXEC");
        server.ok(format!("LB.MINCRBY batched {}", events.join(" ")));
        let script =
            "for i = 1, #ARGV, 2 do redis.call('LB.INCRBY', KEYS[1], ARGV[i], ARGV[i + 1]) end";
        server.ok(cmd("EVAL").arg(script).words("1 scripted").words(&events.join(" ")));
        server.ok("LB.FEED fed queue 1 * 4 m 2 * 10 z 3 * 10 a 4 * 6 m");
        for key in ["piped", "ascending", "daily", "queued", "batched", "scripted", "fed"] {
            assert_order(&mut server, key, "z a m");
        }
    }
}

#[test]
fn repeating_a_score_keeps_its_place() {
    let mut server = Server::start();
    server.session("LB.SET k 100 a \n LB.SET k 100 b");
    let before = server.ok("LB.TOP k 2 WITHTIME");
    assert_eq!(members(&before), "a b");
    for (repeat, reply) in [
        ("LB.SET k 100 a BEST", "[1, '100']"),
        ("LB.SET k 100 a", "[1, '100']"),
        ("LB.INCRBY k 0 a", "[1, '100']"),
        ("LB.SET k 1.000E2 a", "[1, '100']"),
        ("LB.SET k 99 a BEST", "[1, '100']"),
        ("LB.INCRBY k 0.0000000004 a", "[1, '100']"),
        ("LB.MSET k 100 b 100 a", "0"),
        ("LB.MINCRBY k 0 b -0 a", "0"),
    ] {
        server.check(repeat, reply);
        assert_eq!(server.ok("LB.TOP k 2 WITHTIME"), before, "after {repeat}");
    }
    server.session(
        "
        # Leaving a score and coming back to it is no repeat.
        LB.INCRBY k 1 a    -> [1, '101']
        LB.INCRBY k -1 a   -> [2, '100']
        # BEST takes an earlier run with the same score; a plain set from back then is stale.
        LB.SET k 500 a AT @2020-01-01T00:00Z        -> [2, '100']
        LB.SET k 100 a BEST AT @2020-01-01T00:00Z   -> [1, '100']
        ",
    );
}

/// Ties three members, lets `carry` bring the board to key `k` of some server, and adds a fourth there
/// after the clock has stepped back.
fn tie_order_survives(config: &[&str], carry: impl FnOnce(Server) -> Server) {
    let mut server = Server::with(config);
    server.session("CLOCK 2026-08-22T12:00Z \n LB.SET k 7 m \n LB.SET k 7 z \n LB.SET k 7 a");
    let before = server.ok("LB.TOP k 3 WITHTIME");
    let mut server = carry(server);
    assert_eq!(server.ok("LB.TOP k 3 WITHTIME"), before);
    server.session("CLOCK 2026-08-22T11:00Z \n LB.SET k 7 b -> [4, '7']");
    assert_order(&mut server, "k", "m z a b");
}

#[test]
fn tie_order_survives_a_snapshot() {
    tie_order_survives(&[], |mut server| {
        server.ok("DEBUG RELOAD");
        server.restart();
        server
    });
}

#[test]
fn tie_order_survives_the_append_only_file() {
    for (preamble, rewrite) in [("yes", false), ("yes", true), ("no", true)] {
        let preamble = format!("aof-use-rdb-preamble {preamble}");
        tie_order_survives(&["appendonly yes", "appendfsync always", &preamble], |mut server| {
            if rewrite {
                server.rewrite_aof();
            }
            server.relaunch();
            server
        });
    }
}

#[test]
fn tie_order_survives_a_failover() {
    tie_order_survives(&[], |mut master| {
        let mut replica = master.replica();
        replica.take_over(&mut master);
        replica
    });
}

#[test]
fn tie_order_survives_dump_and_restore() {
    tie_order_survives(&[], |mut source| {
        let mut target = Server::start();
        target.ok(cmd("RESTORE k 0").arg(source.ok("DUMP k").bytes()));
        target
    });
}

#[test]
fn tie_order_survives_export_and_import() {
    tie_order_survives(&[], |mut source| {
        let mut target = Server::start();
        target.import("k", &source.export("k"));
        target
    });
}

#[test]
fn ties_across_buckets_go_to_whoever_came_first() {
    Server::start().session(
        "
        CLOCK 2026-08-22T12:00Z
        LB.SET k:2 50 z                        -> [1, '50']
        LB.SET k:0 50 a                        -> [1, '50']
        LB.SET k:2 40 m
        LB.RANK k:2 z BUCKETS 4                -> 1
        LB.RANK k:0 a BUCKETS 4                -> 2
        LB.RANK k:3 a BUCKETS 4                -> 2
        LB.RANK k:0 a ACROSS 2 k:2 k:2         -> 2
        LB.TOP k:1 9 BUCKETS 4                 -> [[1, 'z', '50'], [2, 'a', '50'], [3, 'm', '40']]
        LB.RANGE k:1 2 3 BUCKETS 4 SHARED      -> [[1, 'a', '50'], [3, 'm', '40']]
        LB.AROUND k:0 a 1 0 BUCKETS 4          -> [[1, 'z', '50'], [2, 'a', '50']]

        # The same score at the same instant leaves only the name to decide.
        LB.SET k:1 60 y AT @2026-08-22T11:00Z
        LB.SET k:3 60 x AT @2026-08-22T11:00Z
        LB.RANK k:3 x BUCKETS 4                -> 1
        LB.RANK k:1 y BUCKETS 4                -> 2
        ",
    );
}
