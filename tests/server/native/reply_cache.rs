//! The ready-made replies for rows that are read again and again.

use super::load;
use crate::support::{Client, Reply, Server};

/// Reads until the reply must have been kept, and holds it to be the same each time.
#[track_caller]
fn read_often(client: &mut Client, read: &str) -> Reply {
    let mut replies = client.all_ok([read; 200]);
    replies.dedup();
    assert_eq!(replies.len(), 1, "{read}");
    replies.remove(0)
}

#[test]
fn a_kept_reply_is_never_stale() {
    let mut cached = Server::start();
    let mut plain = Server::with(&["rankboard.reply-cache-bytes 0"]);
    let reads = [
        "LB.TOP game 7",
        "LB.TOP game 7 SHARED",
        "LB.TOP game 7 WITHTIME",
        "LB.RANGE game 1 7 REV",
        "LB.RANGE game 2 8",
        "LB.PAGE game 0 7",
        "LB.TOP game 7 ACROSS 1 other",
        "LB.AMONG game MEMBERS 7 a b c d e f g",
    ];
    let changes = [
        "CLOCK 2026-03-09T12:00Z \n LB.CREATE game DAILY 1 NOTOTAL \n LB.MSET game 90 a 80 b 70 c 60 d 50 e 40 f 30 g 20 h",
        "LB.SET game 61 d",
        "LB.SET game 70 d",
        "LB.SET game 0 d \n LB.SET game 70 d",
        "LB.HIDE game c \n LB.SET game 65 x",
        "LB.SET game 99 leader",
        "COPY game other \n LB.SET other 66 x \n MULTI \n RENAME game spare \n RENAME other game \n EXEC",
        "COPY spare game DB 1 \n SWAPDB 0 1",
        "CLOCK 2026-03-10T12:00Z",
    ];
    let mut resp3 = cached.resp3();
    for change in changes {
        cached.session(change);
        plain.session(change);
        for read in reads {
            let expected = read_often(&mut plain, read);
            assert_eq!(read_often(&mut cached, read), expected, "{read} after {change}");
            assert_eq!(resp3.ok(read), expected);
        }
    }
    assert!(cached.stat("rankboard_reply_cache_hits") > 5000);
    assert_eq!(plain.stat("rankboard_reply_cache_hits"), 0);
    assert_eq!(plain.stat("rankboard_reply_cache_bytes"), 0);
}

#[test]
fn a_kept_reply_follows_changes_far_above_its_rows() {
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
    assert!(server.stat("rankboard_reply_cache_hits") > 400);
}

#[test]
fn a_reply_may_be_kept_in_a_script_or_a_transaction_for_any_user() {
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
    assert!(server.stat("rankboard_reply_cache_hits") > 300);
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

    let with_cache = server.stat("used_memory");
    server.ok("CONFIG SET rankboard.reply-cache-bytes 0");
    assert_eq!(server.stat("rankboard_reply_cache_bytes"), 0);
    let freed = with_cache - server.stat("used_memory");
    assert!((counted / 4..=BUDGET).contains(&freed), "{counted} counted, {freed} freed");
}
