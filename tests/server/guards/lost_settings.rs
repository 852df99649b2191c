//! A board with settings does not come back as a plain one, where the slowest lap would win.

use super::{assert_refused, server, server_with};
use crate::support::{Client, Server, cmd, wait_until};

const CREATE: &str = "LB.CREATE k ORDER asc";

/// Every write that makes a plain board at a missing `k`, once [`add_sources`] has run.
const CREATING_WRITES: [&str; 11] = [
    "LB.SET k 1 amy",
    "LB.INCRBY k 1 amy",
    "LB.MSET k 1 amy",
    "LB.MINCRBY k 1 amy",
    "LB.INCRBYALL k 1 plain 1 amy",
    "LB.INCRBYALL plain 1 k 1 amy",
    "LB.FEED k queue 1 * 1 amy",
    "LB.SETOFFSET k queue 1",
    "LB.HIDE k amy",
    "LB.FROMZSET k zset",
    "LB.MOVE plain k amy",
];

fn add_sources(client: &mut Client) {
    client.session("ZADD zset 1 amy \n LB.MSET plain 1 amy 2 bo");
}

#[track_caller]
fn assert_guarded(client: &mut Client) {
    assert_refused(client, "LB.SET k 1 amy", "LB.CREATE");
}

#[track_caller]
fn assert_free(client: &mut Client) {
    client.session("LB.SET k 1 amy -> [1, '1'] \n DEL k -> 1");
}

fn expire(server: &mut Server) {
    let expired = server.stat("expired_keys");
    server.ok("PEXPIRE k 100");
    wait_until("the board expires", || server.stat("expired_keys") > expired);
}

#[test]
fn a_board_that_has_expired_takes_no_laps_until_it_is_created_again() {
    let mut server = server();
    server.ok(CREATE);
    expire(&mut server);
    server.session(
        "
        LB.SET k 48 amy BEST    -> ERR ...LB.CREATE...
        LB.SET k 90 amy BEST    -> ERR ...LB.CREATE...
        LB.CREATE k ORDER asc   -> 1
        LB.SET k 48 amy BEST    -> [1, '48']
        LB.SET k 90 amy BEST    -> [1, '48']
        ",
    );
}

#[test]
fn no_write_brings_it_back_plain_and_all_else_sees_a_missing_key() {
    let mut server = server();
    add_sources(&mut server);
    server.all_ok([CREATE, "DEL k"]);
    for write in CREATING_WRITES {
        assert_refused(&mut server, write, "LB.CREATE");
    }
    server.session(
        "
        LB.TOP k 9               -> []
        LB.REM k amy             -> 0
        LB.REMFROM k total amy   -> 0
        LB.UNHIDE k amy          -> 0
        LB.CLEAR k all           -> OK
        LB.MOVE k plain amy      -> 0
        ",
    );
    assert_guarded(&mut server);
}

#[test]
fn the_name_is_remembered_however_the_board_goes_and_on_the_replica_too() {
    let endings: [fn(&mut Server); 11] = [
        |server| server.session("DEL k"),
        |server| server.session("UNLINK k"),
        |server| server.session("PEXPIREAT k 1"),
        expire,
        |server| {
            // The write itself is the first to find that the key has expired.
            server.session("DEBUG SET-ACTIVE-EXPIRE 0 \n PEXPIRE k 5 \n DEBUG SLEEP 0.01");
            server.check("LB.SET k 1 amy", "ERR ...LB.CREATE...");
        },
        |server| {
            server.ok("CONFIG SET maxmemory-policy allkeys-random maxmemory 1");
            wait_until("the board is evicted", || server.ok("DBSIZE").int() == 0);
            server.ok("CONFIG SET maxmemory 0");
        },
        |server| server.session("RENAME k archive"),
        |server| server.session("MOVE k 1"),
        |server| server.session("SET k text \n DEL k"),
        |server| server.session("SET text 1 \n RENAME text k \n DEL k"),
        |server| server.session("EVAL 'return redis.call(\"DEL\", KEYS[1])' 1 k"),
    ];
    for (index, ending) in endings.into_iter().enumerate() {
        println!("ending {index}");
        let mut master = server();
        let mut replica = master.replica();
        master.ok(CREATE);
        // With this many entries, `UNLINK` frees the board on another thread.
        master.ok((0..10_000).fold(cmd("LB.MSET k"), |all, n| all.arg(n).arg(n)));
        replica.catch_up(&mut master);
        ending(&mut master);
        assert_guarded(&mut master);
        replica.take_over(&mut master);
        assert_guarded(&mut replica);
    }
}

#[test]
fn the_name_is_remembered_however_the_board_got_its_settings() {
    let arrivals: [fn(&mut Server); 8] = [
        |server| server.session("LB.CREATE k"),
        |server| server.session("LB.SET k 1 amy \n LB.ALTER k DAILY 2"),
        |server| server.session("LB.MOVE laps k amy"),
        |server| server.session("COPY laps k"),
        |server| server.session("RENAME laps k"),
        |server| server.dump_and_restore("laps", "k"),
        |server| {
            let chunks = server.export("laps");
            server.import("k", &chunks);
        },
        |server| {
            server.ok(CREATE);
            server.restart();
        },
    ];
    let mut server = server();
    for (index, arrival) in arrivals.into_iter().enumerate() {
        println!("arrival {index}");
        server.session("FLUSHALL \n LB.CREATE laps ORDER asc \n LB.SET laps 48 amy");
        arrival(&mut server);
        server.check("DEL k", "1");
        assert_guarded(&mut server);
    }
}

#[test]
fn a_move_from_a_board_with_settings_still_creates_the_destination() {
    server().session(
        "
        LB.CREATE k ORDER asc
        LB.SET k 48 amy
        RENAME k old
        LB.MOVE old k amy      -> 1
        LB.SET k 90 amy BEST   -> [1, '48']
        ",
    );
}

#[test]
fn names_belong_to_a_database_and_go_with_a_flush_or_a_restart() {
    let mut server = server();
    server.all_ok([CREATE, "DEL k", "SELECT 1"]);
    assert_free(&mut server);
    server.ok("SWAPDB 0 1");
    assert_guarded(&mut server);
    server.ok("SELECT 0");
    assert_free(&mut server);
    server.all_ok(["FLUSHDB", "SELECT 1"]);
    assert_guarded(&mut server);

    for flush in ["FLUSHDB SYNC", "FLUSHDB ASYNC", "FLUSHALL SYNC", "FLUSHALL ASYNC"] {
        server.all_ok([CREATE, "DEL k", flush]);
        assert_free(&mut server);
        // A board that the flush itself removes leaves no name either.
        server.all_ok([CREATE, flush]);
        assert_free(&mut server);
    }
    server.all_ok(["SELECT 0", CREATE, "DEL k"]);
    server.restart();
    assert_free(&mut server);
}

#[test]
fn a_plain_board_that_is_put_under_the_name_frees_it() {
    let mut server = server();
    for removal in ["DEL k", "LB.REM k amy", "RENAME k elsewhere"] {
        server.all_ok([CREATE, "DEL k", "LB.SET plain 1 amy", "RENAME plain k", removal]);
        assert_free(&mut server);
        server.all_ok([CREATE, "LB.SET plain 1 amy"]);
        server.dump_and_restore("plain", "k");
        server.ok(removal);
        assert_free(&mut server);
    }
}

#[test]
fn the_last_hundred_thousand_names_are_remembered() {
    let mut server = server();
    let names: Vec<_> = (0..130_000).map(|n| format!("race:{n}")).collect();
    for names in names.chunks(1000) {
        let creations = names.iter().map(|name| cmd("LB.CREATE").arg(name));
        server.all_ok(creations.chain([cmd("DEL").arg(names)]));
    }
    for names in names[30_000..].chunks(1000) {
        let replies = server.pipeline(names.iter().map(|name| format!("LB.SET {name} 1 amy")));
        assert!(replies.iter().all(|reply| reply.matches("ERR ...LB.CREATE...")));
    }
    assert_free(&mut server);
}

#[test]
fn without_plain_boards_only_create_and_imports_make_a_board() {
    let mut server = server();
    add_sources(&mut server);
    server.session(
        "
        CONFIG GET rankboard.plain-boards   -> [..., 'yes']
        CONFIG SET rankboard.plain-boards no
        LB.CREATE laps ORDER asc            -> 1
        LB.SET laps 48 amy                  -> [1, '48']
        LB.INCRBY plain 5 amy               -> [1, '6']
        LB.REM k amy                        -> 0
        ",
    );
    for write in CREATING_WRITES.into_iter().chain(["LB.MOVE laps k amy"]) {
        assert_refused(&mut server, write, "LB.CREATE");
    }
    let chunks = server.export("plain");
    server.import("imported", &chunks);
    server.dump_and_restore("plain", "restored");
    server.check("LB.CARD imported ACROSS 1 restored", "4");

    server.ok("CONFIG SET rankboard.plain-boards yes");
    for write in CREATING_WRITES {
        server.ok(write);
        server.check("DEL k", "1");
    }
}

#[test]
fn replicas_and_the_aof_repeat_what_the_master_allowed() {
    let strict = "rankboard.plain-boards no";
    let mut master = server_with(&[strict, "appendonly yes", "appendfsync always"]);
    let mut replica = master.replica_with(&[strict]);
    master.ok("CONFIG SET rankboard.plain-boards yes");
    master.all_ok([CREATE, "DEL k", "LB.SET plain 1 amy"]);
    // Flushing an empty database frees the name too, although there is no key to replicate.
    master.all_ok(["SELECT 1", CREATE, "DEL k", "FLUSHDB", "LB.SET k 1 amy"]);
    replica.assert_mirrors(&mut master);
    master.relaunch();
    master.check("LB.SCORE plain amy", "'1'");
    assert_eq!(master.digest(), replica.digest());
}
