//! What the options of reads refuse, and their edge cases.

use crate::support::{Server, cmd};

#[test]
fn dense_ranks_need_the_setting_and_one_board() {
    Server::start().session(
        "CLOCK 2026-03-09T12:00Z
         LB.TOP k 1 DENSE                     -> []
         LB.RANKOF k 1 DENSE                  -> 1
         LB.CREATE k DAILY 2
         LB.TOP k 1 DENSE                     -> ERR the board keeps no dense ranks...
         LB.RANK k nobody DENSE               -> ERR the board keeps no dense ranks...
         LB.HISTORY k nobody daily 1 DENSE    -> ERR the board keeps no dense ranks...
         LB.ALTER k DENSE
         LB.MINCRBY k 30 ann 21 bob 21 cy 9 dee 50 eve
         LB.HIDE k eve
         LB.GET k dee DENSE                   -> ['rank', 3, ..., 'count', 4, 'percentile', '100']
         LB.RANK k eve DENSE                  -> nil
         LB.RANKOF k 10 DENSE                 -> 3
         LB.RANKOF k 8 DENSE                  -> 4
         LB.HISTORY k dee daily 2 DENSE       -> [['2026-03-09', 3, '9'], ['2026-03-08', nil, nil]]
         LB.HISTORY k eve daily 1 DENSE       -> [['2026-03-09', nil, '50']]
         LB.TOP k 1 DENSE SHARED              -> ERR DENSE and SHARED cannot be combined
         LB.HISTORY k a daily 1 DENSE SHARED  -> ERR DENSE and SHARED cannot be combined
         LB.TOP k 1 DENSE WITHMOVE            -> ERR DENSE and WITHMOVE cannot be combined
         LB.TOP k 1 DENSE ACROSS 1 other      -> ERR DENSE cannot be part of a global read...",
    );
}

#[test]
fn earlier_ranks_need_the_same_movement_on_every_board() {
    Server::start().session(
        "CLOCK 2026-03-09T12:00Z
         LB.TOP k 1 WITHMOVE                    -> []
         LB.CREATE k DAILY 2 ROLLING 2d
         LB.GET k nobody WITHMOVE               -> ERR the board keeps no earlier ranks...
         LB.ALTER k MOVEMENT daily
         LB.TOP k 1 WITHMOVE PERIOD daily       -> ERR the board has daily MOVEMENT...
         LB.TOP k 1 WITHMOVE PERIOD last:2d     -> ERR the board has daily MOVEMENT...
         LB.CREATE other MOVEMENT weekly
         LB.TOP k 1 WITHMOVE ACROSS 1 other     -> ERR ...the boards differ in MOVEMENT...",
    );
}

#[test]
fn a_member_on_two_boards_has_the_earlier_rank_of_each_entry() {
    Server::start().session(
        "CLOCK 2026-03-09T12:00Z
         LB.CREATE a MOVEMENT daily
         LB.CREATE b MOVEMENT daily
         LB.MSET a 30 ann 20 bob
         LB.SET b 10 ann
         CLOCK 2026-03-10T12:00Z
         LB.MSET b 40 ann 1 bob
         LB.TOP a 9 WITHMOVE ACROSS 1 b
             -> [[1, 'ann', '40', 3], [2, 'ann', '30', 1], [3, 'bob', '20', 2], [4, 'bob', '1', nil]]",
    );
}

#[test]
fn spans_refuse_what_they_cannot_mean() {
    Server::start().session(
        "LB.MSET k 4 a 3 b 2 c 1 d
         LB.RANGE k 1 101%                    -> ERR to must be a percentage from 0% to 100%, not '101%'
         LB.RANGE k -1% 5%                    -> ERR from must be a percentage...
         LB.RANGE k % 5                       -> ERR from must be a percentage...
         LB.RANGE k 1 5% BYSCORE              -> ERR '5%' is not a number...
         LB.RANGE k 1 5 LIMIT 0 1             -> ERR LIMIT needs BYSCORE
         LB.RANGE k 1 5 BYSCORE LIMIT -1 1    -> ERR offset must be an integer from 0...
         LB.RANGE k 1 5 BYSCORE LIMIT 1       -> ERR wrong number of arguments...
         CONFIG SET rankboard.max-reply-rows 3
         LB.RANGE k 1 5 BYSCORE               -> ERR the reply would have more than...
         LB.RANGE k 1 5 BYSCORE LIMIT 1 -1    -> [[2, 'b', '3'], [3, 'c', '2'], [4, 'd', '1']]
         LB.REMRANGE k 25% 75%                -> 2
         LB.TOP k 3                           -> [[1, 'a', '4'], [2, 'd', '1']]",
    );
}

#[test]
fn scores_are_listed_in_the_order_of_the_board() {
    Server::start().session(
        "LB.CREATE k ORDER asc#desc
         LB.MSET k 1#1 a 2#1 b 2#5 c 3#0 d
         LB.RANGE k (1 3 BYSCORE  -> [[2, 'c', '2#5'], [3, 'b', '2#1'], [4, 'd', '3#0']]",
    );
}

#[test]
fn data_and_escapes_make_no_reply_larger_than_members_can() {
    let mut server = Server::start();
    let long = |number: usize| format!("{number:x<4096}");
    server.all_ok((0..5001).map(|n| cmd("LB.SET k 1").arg(long(n)).arg("DATA").arg(long(0))));
    server.check("LB.TOP k 5001 WITHDATA", "ERR the reply would have more than 40960000 bytes...");
    server.check("LB.PAGE k 0 5001 JSON", "ERR the reply would have more than 20480000 bytes...");
    assert_eq!(server.ok("LB.TOP k 5000 WITHDATA").items().len(), 5000);
}
