//! Reads of a capped board, which does not know all its ranks.

use crate::support::Server;

#[test]
fn a_score_below_the_cap_has_no_rank() {
    Server::start().session(
        "CLOCK 2026-03-09T12:00Z
         LB.CREATE k CAP 2 DAILY 2
         LB.MSET k PERIOD all 30 ann 20 bob
         # Nothing has been dropped yet, so every rank is known.
         LB.RANKOF k 1                                       -> 3
         LB.SET k 10 cy PERIOD all AT @2026-03-09T11:00Z
         LB.SET k 5 dee PERIOD all
         LB.RANKOF k 1                                       -> nil
         LB.RANKOF k 1 SHARED                                -> nil
         LB.RANKOF k 5 MEMBER dee                            -> nil
         LB.RANKOF k 1 PERIOD daily                          -> nil
         LB.RANKOF k 1 PERIOD daily-1                        -> 1
         LB.RANKOF k 11                                      -> 3
         LB.RANKOF k 20 MEMBER bob                           -> 2

         # The floor is the entry of cy, which is the best that was dropped.
         LB.RANKOF k 10                                      -> nil
         LB.RANKOF k 10 SHARED                               -> 3
         LB.RANKOF k 10 AT @2026-03-09T10:00Z                -> 3
         LB.RANKOF k 10 AT @2026-03-09T11:00Z                -> nil
         LB.RANKOF k 10 AT @2026-03-09T11:00Z MEMBER cy      -> 3
         LB.RANKOF k 10 AT @2026-03-09T11:00Z MEMBER dee     -> nil

         # The floor stays when the entries above it are gone.
         LB.REM k ann bob
         LB.RANKOF k 1                                       -> nil
         LB.RANKOF k 11                                      -> 1",
    );
}

#[test]
fn a_capped_board_has_no_percent_tiers() {
    Server::start().session(
        "LB.CREATE k CAP 2 DENSE
         LB.MSET k 30 ann 20 bob 10 cy
         LB.RANGE k 1 50%       -> ERR a capped board has no percentiles...
         LB.RANGE k 50% -1      -> ERR a capped board has no percentiles...
         LB.REMRANGE k 1 50%    -> ERR a capped board has no percentiles...
         LB.CARD k              -> 2
         LB.RANKOF k 10 DENSE   -> 3
         LB.RANKOF k 9 DENSE    -> nil",
    );
}
