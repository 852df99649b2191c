//! A feed skips nothing, even if the server has lost events that the consumer saw it take.

use std::ops::Range;

use super::transfers::across_each_transfer;
use super::{assert_refused, server};
use crate::support::{Command, cmd};

fn feed(offsets: Range<u64>) -> Command {
    offsets.fold(cmd("LB.FEED k queue"), |all, offset| all.arg(offset).words("* 1 amy"))
}

#[test]
fn a_consumer_that_reconnects_after_a_failover_is_told_where_to_resume() {
    let mut master = server();
    let mut replica = master.replica();
    master.ok(feed(0..1000));
    replica.catch_up(&mut master);
    replica.ok("REPLICAOF NO ONE");
    master.ok(feed(1000..2000));

    assert_refused(&mut replica, feed(2000..2001), "would skip");
    assert_refused(&mut replica, feed(2000..2001), "999");
    replica.check(feed(1000..2001), "[1001, 0, []]");
    replica.check("LB.SCORE k amy", "'2001'");
}

#[test]
fn after_is_refused_while_the_board_is_behind_it() {
    let mut server = server();
    assert_refused(&mut server, "LB.FEED k queue AFTER 0 1 * 1 amy", "no offset");
    server.session(
        "
        LB.FEED k queue AFTER - 17 * 1 amy        -> [1, 0, []]
        LB.FEED k queue after 17 40 * 1 amy       -> [1, 0, []]
        # A consumer that is behind the board repeats events, and skips none.
        LB.FEED k queue AFTER 17 40 * 1 amy 52 * 1 amy   -> [1, 1, []]
        LB.FEED k queue AFTER - 17 * 1 amy        -> [0, 1, []]
        LB.FEED k stream AFTER - 70-9 * 1 amy     -> [1, 0, []]
        LB.FEED k stream AFTER 69-10 70-10 * 1 amy   -> [1, 0, []]
        LB.OFFSET k queue                         -> '52'
        ",
    );
    for (rest, offset) in [
        ("queue AFTER 53 54", "52"),
        ("stream AFTER 70-11 71-0", "70-10"),
        ("stream AFTER 71-0 71-1", "70-10"),
        ("other AFTER 52 53", "no offset"),
    ] {
        for words in ["would skip", offset] {
            assert_refused(&mut server, format!("LB.FEED k {rest} * 1 amy"), words);
        }
    }
}

#[test]
fn a_malformed_after_is_refused() {
    let mut server = server();
    server.ok("LB.FEED k queue 5 * 1 amy");
    for rest in [
        "AFTER soon 6 * 1 amy",
        "AFTER -1 6 * 1 amy",
        "AFTER 1-0 6 * 1 amy",
        "AFTER 6 * 1 amy",
        "AFTER 5",
        "AFTER 5 AFTER 5 6 * 1 amy",
        "6 * 1 amy AFTER 5",
    ] {
        assert_refused(&mut server, format!("LB.FEED k queue {rest}"), "");
    }
    server.check("LB.FEED k AFTER 1 * 1 AFTER", "[1, 0, []]");
}

#[test]
fn a_source_that_was_fed_on_this_server_may_have_gaps() {
    server().session(
        "
        LB.FEED k queue 10 * 1 amy    -> [1, 0, []]
        LB.FEED k queue 500 * 1 amy   -> [1, 0, []]
        RENAME k other
        LB.FEED other queue 900 * 1 amy   -> [1, 0, []]
        ",
    );
}

#[test]
fn an_offset_from_elsewhere_takes_no_gap_until_it_is_confirmed() {
    let sources = ["asked", "reset", "repeated", "followed", "stated", "fresh", "left"];
    let fed = sources.map(|source| format!("LB.FEED k {source} 10 * 1 amy")).join("\n");
    across_each_transfer(
        &format!("{fed} \n LB.FEED k stream 70-3 * 1 amy \n LB.SETOFFSET k set 10"),
        "
        LB.FEED k asked 12 * 1 amy          -> ERR ...would skip...
        LB.FEED k asked 12 * 1 amy          -> ERR ...10...
        LB.OFFSET k asked                   -> '10'
        LB.FEED k asked 12 * 1 amy          -> [1, 0, []]

        LB.SETOFFSET k reset 10
        LB.FEED k reset 20 * 1 amy          -> [1, 0, []]

        LB.FEED k repeated 4 * 1 amy        -> [0, 1, []]
        LB.FEED k repeated 20 * 1 amy       -> [1, 0, []]

        LB.FEED k followed 11 * 1 amy 15 * 1 amy   -> [2, 0, []]
        LB.FEED k followed 20 * 1 amy       -> [1, 0, []]

        LB.FEED k stated AFTER 10 15 * 1 amy   -> [1, 0, []]
        LB.FEED k stated 20 * 1 amy         -> [1, 0, []]
        LB.FEED k fresh AFTER - 15 * 1 amy  -> [1, 0, []]

        LB.FEED k stream 70-5 * 1 amy       -> ERR ...would skip...
        LB.FEED k stream 71-0 * 1 amy       -> ERR ...70-3...
        LB.FEED k stream 71-4 * 1 amy       -> ERR ...would skip...
        LB.FEED k stream 70-4 * 1 amy       -> [1, 0, []]

        LB.FEED k set 20 * 1 amy            -> ERR ...would skip...
        LB.FEED k unknown 500 * 1 amy       -> [1, 0, []]

        # Nothing confirms a source in passing: not other sources, LB.INFO or a refused batch.
        LB.INFO k
        LB.FEED k left AFTER 11 12 * 1 amy  -> ERR ...would skip...
        LB.FEED k left 11 * 1 amy 3 * 1 amy -> ERR ...rise...
        LB.FEED k left 20 * 1 amy           -> ERR ...would skip...
        COPY k copy
        LB.FEED copy left 20 * 1 amy        -> ERR ...would skip...
        RENAME k renamed
        LB.FEED renamed left 20 * 1 amy     -> ERR ...would skip...
        ",
    );
}

#[test]
fn a_replicated_feed_undoes_an_earlier_confirmation() {
    let mut master = server();
    let mut replica = master.replica();
    master.ok(feed(0..10));
    replica.catch_up(&mut master);
    replica.check("LB.OFFSET k queue", "'9'");
    master.ok(feed(10..20));
    replica.take_over(&mut master);
    assert_refused(&mut replica, feed(30..40), "would skip");
}

#[test]
fn confirming_a_source_changes_no_data() {
    let mut server = server();
    server.ok(feed(0..10));
    server.restart();
    let digest = server.digest();
    server.all_ok(["LB.OFFSET k queue", "LB.SETOFFSET k queue 9"]);
    assert_eq!((server.digest(), server.stat("rdb_changes_since_last_save")), (digest, 0));
}
