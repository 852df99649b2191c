//! The ready-made replies for rows that are read again and again.

use super::{freed_by, load};
use crate::support::{Client, Reply, Server};

/// Reads until the reply must have been cached, and holds it to be the same each time.
#[track_caller]
fn read_often(client: &mut Client, read: &str) -> Reply {
    let mut replies = client.all_ok([read; 200]);
    replies.dedup();
    assert_eq!(replies.len(), 1, "{read}");
    replies.remove(0)
}

fn hits(client: &mut Client) -> i64 {
    client.stat("rankboard_reply_cache_hits")
}

/// Each read is held to a server without a cache. It must also come from the cache, and change with
/// the board, or the comparison would prove nothing.
#[test]
fn a_cached_reply_is_never_stale() {
    let mut cached = Server::start();
    let mut plain = Server::with(&["rankboard.reply-cache-bytes 0"]);
    let reads = [
        "LB.TOP game 7",
        "LB.TOP game 7 SHARED",
        "LB.TOP game 7 WITHTIME",
        "LB.RANGE game 1 7 REV",
        "LB.RANGE game 2 8",
        "LB.PAGE game 0 7",
        "LB.PAGE game 0 7 REV WITHTIME",
        "LB.AROUND game d 3 3 FILL",
        "LB.TOP game 7 ACROSS 1 other",
        "LB.AMONG game SHARED WITHTIME MEMBERS 7 a b c d e f g",
        "LB.AMONG game MEMBERS 7 a b c d e f g",
    ];
    let changes = [
        "FLUSHALL \n CLOCK 2026-03-09T12:00Z \n LB.CREATE game DAILY 1 NOTOTAL \n LB.MSET game 90 a 80 b 70 c 60 d 50 e 40 f 30 g 20 h",
        "LB.SET game 61 d",
        "LB.SET game 70 d",
        "LB.SET game 0 d \n LB.SET game 70 d",
        "LB.HIDE game c \n LB.SET game 65 x",
        "LB.SET game 99 leader",
        "COPY game other \n LB.SET other 66 x \n MULTI \n RENAME game spare \n RENAME other game \n EXEC",
        "COPY spare game DB 1 \n SWAPDB 0 1",
        "CLOCK 2026-03-10T12:00Z \n LB.MSET game 1 a 2 b 3 c 4 d 5 e 6 f 7 g 8 h",
        // The entries are stored as before, but stand for other scores.
        "FLUSHALL \n LB.MSET game WITHTIME 0 a 1700000000000 0 b 1700000000000 0 d 1700000000000 0 e 1700000000000 0 f 1700000000000",
        "FLUSHALL \n LB.CREATE game ORDER asc \n LB.MSET game WITHTIME -1 a 1700000000000 -1 b 1700000000000 -1 d 1700000000000 -1 e 1700000000000 -1 f 1700000000000",
    ];
    let mut resp3 = cached.resp3();
    for read in reads {
        let mut versions = Vec::new();
        for change in changes {
            for server in [&mut cached, &mut plain] {
                // The timer's writes take stamps, so both servers must make them at the same point.
                server.session(change);
                server.settle();
            }
            let (expected, hits_before) = (plain.ok(read), hits(&mut cached));
            assert_eq!(read_often(&mut cached, read), expected, "{read} after {change}");
            assert_eq!(resp3.ok(read), expected, "{read} after {change}");
            assert!(hits(&mut cached) > hits_before + 100, "{read} after {change} is not cached");
            versions.push(expected);
        }
        versions.dedup();
        assert!(versions.len() >= 6, "{read} changes too seldom: {versions:?}");
    }
    read_often(&mut plain, reads[0]);
    assert_eq!(hits(&mut plain), 0);
    assert_eq!(plain.stat("rankboard_reply_cache_bytes"), 0);
}

#[test]
fn a_cached_reply_follows_changes_far_above_its_rows() {
    let mut server = Server::start();
    server.all_ok((0..1000).map(|n| format!("LB.SET game 0 {n:04}")));
    for (write, first_row) in [
        ("PING", "[1, '0899', '0']"),
        // The same rows at the same places, with another shared rank.
        ("LB.SET game 1 0000", "[2, '0899', '0']"),
        ("LB.SET game 1 newcomer", "[3, '0898', '0']"),
    ] {
        server.ok(write);
        let rows = read_often(&mut server, "LB.RANGE game 900 920 SHARED");
        assert_eq!(rows[0].to_string(), first_row);
    }
    assert!(hits(&mut server) > 400);
}

#[test]
fn a_list_follows_changes_to_members_that_it_does_not_show() {
    let mut server = Server::start();
    server.ok("LB.MSET game 50 a 40 b 30 c 20 d 10 other");
    for (write, expected) in [
        ("PING", "[[1, 'a', '50', 1], [2, 'b', '40', 2], [3, 'c', '30', 3], [4, 'd', '20', 4]]"),
        ("LB.SET game 25 other", "[..., [3, 'c', '30', 3], [5, 'd', '20', 4]]"),
    ] {
        server.ok(write);
        let hits_before = hits(&mut server);
        let rows = read_often(&mut server, "LB.AMONG game MEMBERS 4 a b c d");
        assert!(rows.matches(expected), "{rows}");
        assert!(hits(&mut server) > hits_before + 100);
    }
}

#[test]
fn a_cached_page_gets_a_cursor_once_rows_follow_it() {
    let mut server = Server::start();
    load(&mut server, "game", 1..6, 1);
    assert_eq!(read_often(&mut server, "LB.PAGE game 0 5")[0].text(), "0");
    assert!(hits(&mut server) > 100);
    server.ok("LB.SET game 0 last");
    let cursor = read_often(&mut server, "LB.PAGE game 0 5")[0].text();
    server.check(format!("LB.PAGE game {cursor} 5"), "['0', [[6, 'last', '0']]]");
}

#[test]
fn requests_that_come_once_leave_a_popular_reply_in_the_cache() {
    let mut server = Server::start();
    load(&mut server, "game", 0..2010, 5);
    read_often(&mut server, "LB.TOP game 10");
    let (hits_before, bytes) = (hits(&mut server), server.stat("rankboard_reply_cache_bytes"));
    let pair = |from| [format!("LB.RANGE game {from} {}", from + 9), "LB.TOP game 10".into()];
    server.all_ok((2..2002).flat_map(pair));
    assert_eq!(hits(&mut server), hits_before + 2000);
    assert_eq!(server.stat("rankboard_reply_cache_bytes"), bytes);
}

#[test]
fn a_reply_may_be_cached_in_a_script_or_a_transaction_for_any_user() {
    let mut server = Server::start();
    load(&mut server, "game", 0..20, 5);
    server.ok("ACL SETUSER reader on nopass +lb.top +eval_ro +multi +exec %R~game");
    let mut reader = server.client();
    reader.ok("AUTH reader any");
    let (five, six) = (server.ok("LB.TOP game 5"), server.ok("LB.TOP game 6"));

    let script = r#"EVAL_RO 'return redis.call("LB.TOP", KEYS[1], 5)' 1 game"#;
    assert_eq!(read_often(&mut reader, script), five);
    reader.all_ok(["MULTI"].into_iter().chain(["LB.TOP game 6"; 200]));
    assert!(reader.ok("EXEC").items().iter().all(|reply| *reply == six));
    assert!(hits(&mut server) > 300);
}

#[test]
fn the_cache_keeps_to_its_budget() {
    const BUDGET: i64 = 1 << 20;
    let config = ["rankboard.reply-cache-bytes 1mb", "latency-tracking no", "slowlog-max-len 0"];
    let mut server = Server::with(&config);
    load(&mut server, "game", 0..1000, 200);
    for from in 1..200 {
        server.all_ok(vec![format!("LB.RANGE game {from} {}", from + 50); 6]);
    }
    let counted = server.stat("rankboard_reply_cache_bytes");
    assert!((BUDGET / 2..=BUDGET).contains(&counted));

    let freed = freed_by(&mut server, "CONFIG SET rankboard.reply-cache-bytes 0");
    assert_eq!(server.stat("rankboard_reply_cache_bytes"), 0);
    assert!((counted / 4..=BUDGET).contains(&freed), "{counted} counted, {freed} freed");
}
