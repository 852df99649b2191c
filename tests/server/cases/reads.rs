//! Pages, neighbours, percentiles, friends and bans.

use super::members;
use crate::support::{Server, cmd};

#[test]
fn scrolling_neither_repeats_nor_skips() {
    let mut server = Server::start();
    for (direction, write, expected) in [
        ("", "LB.SET k 50 x", "['0', [[4, 'c', '20'], [5, 'd', '10']]]"),
        ("", "LB.REM k a b", "['0', [[1, 'c', '20'], [2, 'd', '10']]]"),
        ("", "LB.SET k 99 b", "['0', [[3, 'c', '20'], [4, 'd', '10']]]"),
        ("", "LB.HIDE k c", "['0', [[3, 'd', '10']]]"),
        ("REV", "LB.SET k 5 x", "['0', [[2, 'b', '30'], [1, 'a', '40']]]"),
    ] {
        server.session("DEL k \n LB.MSET k 40 a 30 b 20 c 10 d");
        let first = server.ok(format!("LB.PAGE k 0 2 {direction}"));
        assert_eq!(members(&first[1]), if direction.is_empty() { "a b" } else { "d c" });
        server.ok(write);
        server.check(format!("LB.PAGE k {} 2 {direction}", first[0]), expected);
    }
}

#[test]
fn scrolling_stays_in_its_day() {
    let mut server = Server::start();
    server.session("CLOCK 2026-08-22T23:59Z \n LB.CREATE k DAILY 2 \n LB.MINCRBY k 7 a 7 b 7 c");
    let cursor = server.ok("LB.PAGE k 0 2 PERIOD daily")[0].text();
    server.session(&format!(
        "
        CLOCK 2026-08-23T00:01Z
        LB.INCRBY k 1 x
        LB.PAGE k {cursor} 2 PERIOD daily SHARED   -> ['0', [[1, 'c', '7']]]
        "
    ));
}

#[test]
fn around_stops_at_the_ends_unless_filled() {
    let mut server = Server::start();
    server.ok("LB.MSET k 5 a 4 b 3 c 2 d 1 e");
    for (window, expected) in [
        ("a 1 1", "a b"),
        ("a 1 1 FILL", "a b c"),
        ("e 1 1", "d e"),
        ("e 1 1 FILL", "c d e"),
        ("c 1 1 FILL", "b c d"),
        ("b 3 0 FILL", "a b c d"),
        ("c 0 0", "c"),
        ("d 9 9 FILL", "a b c d e"),
        ("ghost 1 1 FILL", ""),
    ] {
        assert_eq!(members(&server.ok(format!("LB.AROUND k {window}"))), expected, "{window}");
    }
}

#[test]
fn a_percentile_rounds_up() {
    let mut server = Server::start();
    let ranks: Vec<i64> = (1..=43_302).collect();
    for batch in ranks.chunks(10_000) {
        server
            .ok(batch.iter().fold(cmd("LB.MSET k"), |command, rank| command.arg(-rank).arg(rank)));
    }
    server.session(
        "
        LB.GET k 2052    -> ['rank', 2052, 'score', '-2052', 'time', '...', 'count', 43302, 'percentile', '4.74']
        LB.GET k 1       -> [..., 'percentile', '0.01']
        LB.GET k 21651   -> [..., 'percentile', '50']
        LB.GET k 21652   -> [..., 'percentile', '50.01']
        LB.GET k 43302   -> [..., 'percentile', '100']
        LB.SET k -1 tied
        LB.GET k tied SHARED   -> ['rank', 1, ..., 'count', 43303, 'percentile', '0.01']
        ",
    );
}

#[test]
fn friends_have_a_rank_on_the_board_and_one_in_the_list() {
    Server::start().session(
        "
        LB.MSET k 90 a 80 b 70 c 60 d
        LB.AMONG k MEMBERS 4 d b ghost b        -> [[2, 'b', '80', 1], [4, 'd', '60', 2]]
        LB.AMONG k MEMBERS 1 ghost              -> []
        LB.SET k 80 SHARED
        LB.AMONG k SHARED MEMBERS 3 d SHARED b  -> [[2, 'b', '80', 1], [2, 'SHARED', '80', 1], [5, 'd', '60', 3]]
        LB.SET other 85 e
        LB.HIDE k b
        LB.AMONG k ACROSS 1 other MEMBERS 3 d b e   -> [[2, 'e', '85', 1], [5, 'd', '60', 2]]
        ",
    );
}

#[test]
fn a_ban_hides_a_member_and_keeps_its_scores() {
    Server::start().session(
        "
        CLOCK 2026-08-22T12:00Z
        LB.CREATE k DAILY 2
        LB.MINCRBY k 100 c 90 a
        LB.HIDE k c                 -> 1
        LB.INCRBY k 5 c             -> [nil, '105']
        LB.GET k a                  -> ['rank', 1, ..., 'count', 1, ...]
        LB.TOP k 9 PERIOD daily     -> [[1, 'a', '90']]
        LB.COUNT k -inf +inf        -> 1
        LB.RANKOF k 95              -> 1
        LB.RANK k c                 -> nil
        LB.AROUND k c 1 1           -> []
        LB.SCORE k c                -> '105'
        LB.UNHIDE k c               -> 1
        LB.TOP k 9                  -> [[1, 'c', '105'], [2, 'a', '90']]

        # A ban reaches into tomorrow, and lifting it restores the place among equals.
        LB.HIDE k c
        CLOCK 2026-08-23T12:00Z
        LB.MINCRBY k 1 c 1 a
        LB.TOP k 9 PERIOD daily     -> [[1, 'a', '1']]
        LB.UNHIDE k c
        LB.TOP k 9 PERIOD daily     -> [[1, 'c', '1'], [2, 'a', '1']]
        ",
    );
}
