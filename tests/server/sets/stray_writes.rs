//! Writes that are meant for a set, and that no read of it would count.

use super::{FILL, both, insist, three_masters};
use crate::support::{Server, micros};

const MISSING: &str = "ERR bucket 'g:2' of the set is missing...FORCE";

/// The writes that add to `?`, once [`server`] has run.
const ADDING_WRITES: [&str; 9] = [
    "LB.SET ? 1 eve BEST",
    "LB.INCRBY ? 1 eve",
    "LB.MSET ? BEST 1 eve",
    "LB.MINCRBY ? 1 eve",
    "LB.FEED ? queue 1 * 1 eve",
    "LB.SETOFFSET ? queue 1",
    "LB.HIDE ? eve",
    "LB.FROMZSET ? zset",
    "LB.MOVE single ? fay",
];

/// Calls that would find nothing under a missing `?`, and say so as if that were true of the set.
const OTHER_CALLS: [&str; 11] = [
    "LB.REM ? eve",
    "LB.REMFROM ? total eve",
    "LB.REMRANGE ? 1 -1",
    "LB.UNHIDE ? eve",
    "LB.SETDATA ? eve fr",
    "LB.MERGE ? eve fay",
    "LB.CLEAR ? all",
    "LB.STORE copy ?",
    "LB.TOP ? 10",
    "LB.RANK ? eve",
    "LB.STANDINGS ? eve",
];

fn server() -> Server {
    let mut server = Server::start();
    server.session(
        "
        LB.CREATE g:0 BUCKETS 4 \n LB.INCRBY g:2 20 eve
        LB.CREATE single \n LB.SET single 1 fay
        ZADD zset 1 eve
        ",
    );
    server
}

#[track_caller]
fn assert_takes_nothing(server: &mut Server, key: &str, error: &str) {
    let before = server.digest();
    for write in ADDING_WRITES {
        server.check(write.replace('?', key), error);
    }
    let of_several = error.replacen("ERR ", &format!("ERR board '{key}': "), 1);
    server.check(format!("LB.INCRBYALL single 1 {key} 1 eve"), &of_several);
    assert_eq!(server.digest(), before);
}

#[test]
fn the_name_of_a_set_does_not_become_a_plain_board() {
    let mut server = server();
    for _ in 0..2 {
        for key in ["g", "g:", "g:4", "g:02"] {
            let error = format!("ERR there is no board '{key}', ...first bucket is 'g:0'...");
            assert_takes_nothing(&mut server, key, &error);
            for call in OTHER_CALLS {
                server.check(call.replace('?', key), &error);
            }
        }
        server.restart();
    }
    server.session(
        "
        LB.INCRBY g:2026 1 eve -> [1, '1']
        LB.INCRBY g:top 1 eve  -> [1, '1']
        SELECT 1
        LB.INCRBY g: 1 eve     -> [1, '1']
        DEL g: \n SWAPDB 0 1
        LB.INCRBY g 1 eve      -> ERR there is no board 'g'...
        LB.CREATE g            -> 1
        LB.INCRBY g 1 eve      -> [1, '1']
        ",
    );
}

#[test]
fn the_name_is_refused_only_while_it_is_free_and_the_set_exists() {
    Server::start().session(
        "
        LB.INCRBY g 1 eve        -> [1, '1']
        LB.CREATE g:0 BUCKETS 2  -> 1
        LB.INCRBY g 1 eve        -> [1, '2']
        DEL g g:0                -> 2
        LB.INCRBY g 1 eve        -> ERR there is no board 'g'...
        DEL g:1                  -> 1
        LB.INCRBY g 1 eve        -> [1, '1']
        LB.CREATE h:0 BUCKETS 2  -> 1
        FLUSHALL
        LB.INCRBY h 1 eve        -> [1, '1']
        ",
    );
}

#[test]
fn any_node_that_has_a_bucket_knows_the_name_of_the_set() {
    for mut servers in both() {
        servers.session(FILL);
        servers.session("LB.INCRBY g 1 eve -> ERR there is no board 'g'...");
    }
}

#[test]
fn a_renamed_bucket_takes_nothing_new_but_can_be_emptied() {
    let mut server = server();
    server.session("LB.INCRBY g:2 5 gus \n RENAME g:2 old");
    assert_takes_nothing(&mut server, "old", "ERR key 'old' holds the bucket 'g:2' of a set...");
    for key in ["g:02", "g:12", "g:22", "g:", "h:2"] {
        server.ok(format!("COPY old {key}"));
        server.check(format!("LB.INCRBY {key} 1 eve"), "ERR key ... holds the bucket 'g:2'...");
    }
    server.session(
        "
        LB.REM old gus       -> 1
        RENAME old g:2
        LB.INCRBY g:2 1 eve  -> [nil, '21']
        LB.TOP g:0 9         -> [[1, 'eve', '21']]
        ",
    );
}

#[test]
fn a_write_to_a_lost_bucket_is_told_how_to_remake_it() {
    let mut server = server();
    server.ok("DEL g:2");
    for plain_boards in ["yes", "no"] {
        server.ok(format!("CONFIG SET rankboard.plain-boards {plain_boards}"));
        assert_takes_nothing(&mut server, "g:2", MISSING);
    }
    server.session("LB.CREATE g:2 BUCKETS 4 FORCE -> 1 \n LB.INCRBY g:2 1 eve -> [nil, '1']");
}

#[test]
fn a_move_from_a_bucket_names_the_missing_destination() {
    server().session(
        "
        LB.MOVE g:2 other eve    -> ERR board 'other': no such board; make it with LB.CREATE
        LB.CREATE h:0 BUCKETS 4  -> 1
        DEL h:2
        LB.MOVE g:2 h:2 eve      -> ERR bucket 'h:2' of the set is missing...
        LB.CREATE other          -> 1
        LB.MOVE g:2 other eve    -> 1
        ",
    );
}

#[test]
fn a_plain_board_on_a_master_that_restarted_empty_never_counts_in_the_set() {
    const FOREIGN: &str = "ERR key 'g:2' holds a board that is not its bucket of the set...";
    let mut cluster = three_masters(0, &[]);
    cluster.session(FILL);
    cluster.nodes[1].relaunch();
    cluster.wait_until_formed();
    cluster.set_clock(micros(super::NOON));
    cluster.session("LB.INCRBY g:2 99 eve -> [1, '99']");
    assert!(insist(&mut cluster, "LB.STANDINGS g:0 bob").matches(FOREIGN));

    // That question has told the node of the set, so the board does not come back once it is gone.
    cluster.session(&format!(
        "
        LB.CREATE g:2 BUCKETS 4  -> {FOREIGN}
        LB.REM g:2 eve           -> 1
        LB.INCRBY g:2 99 eve     -> {MISSING}
        "
    ));
    cluster.session(
        "
        LB.CREATE g:2 BUCKETS 4 FORCE  -> 1
        LB.TOP g:2 9                   -> [[1, 'bob', '40'], [2, 'ivy', '30'], [3, 'amy', '10']]
        ",
    );
}
