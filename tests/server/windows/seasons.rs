//! A season's `UNTIL`.

use super::{across_each_transfer, assert_all_refused, server};

#[test]
fn events_between_two_seasons_count_in_neither() {
    across_each_transfer(
        "
        LB.CREATE k SEASONS 4 GRACE 60000
        LB.SEASON k summer UNTIL @2026-09-01T00:00Z
        LB.SEASON k autumn AT @2026-09-22T00:00Z
        LB.INCRBY k 1 amy
        ",
        "
        CLOCK 2026-09-01T00:00Z
        LB.INCRBY k 10 amy WITHPERIODS                 -> [['total', 1, '11']]
        LB.INCRBY k 1 amy AT @2026-08-31T23:59:59.999Z
        LB.TOP k 9 PERIOD season                       -> [[1, 'amy', '2']]
        LB.PERIODS k  -> [..., ['season:summer', '@2026-08-22T12:00Z', '@2026-09-01T00:00Z', 1, 'ended']]
        CLOCK 2026-09-01T00:01Z
        LB.INCRBY k 1 amy PERIOD season                -> ERR ...sealed...
        CLOCK 2026-09-22T00:00Z
        LB.INCRBY k 5 amy WITHPERIODS                  -> [['total', 1, '17'], ['season:autumn', 1, '5']]
        ",
    );
}

#[test]
fn the_end_moves_while_the_season_runs_but_never_before_an_event_that_it_has_counted() {
    let mut server = server();
    server.session(
        "
        LB.CREATE k SEASONS 4 NOTOTAL
        LB.SEASON k summer
        LB.INCRBY k 1 amy AT @2026-08-22T12:05Z
        LB.SEASON k summer UNTIL @2026-09-01T00:00Z
        LB.SEASON k summer UNTIL @2026-08-23T00:00Z
        LB.SEASON k summer
        LB.INFO k                                    -> ...'current', [['season:summer', '@2026-08-23T00:00Z']]...
        LB.SEASON k summer UNTIL @2026-08-22T12:05Z  -> ERR UNTIL must be later than '@2026-08-22T12:05Z'...
        CLOCK 2026-08-23T00:00Z
        LB.SEASON k summer UNTIL @2026-08-23T00:00Z  -> OK
        ",
    );
    assert_all_refused(
        &mut server,
        &[
            ("LB.INCRBY k 1 amy", "no period takes the event"),
            ("LB.SEASON k summer UNTIL 1790000000000", "has ended"),
            ("LB.SEASON k autumn AT 1790000000000 UNTIL 1790000000000", "UNTIL must be later"),
            ("LB.SEASON k autumn UNTIL 1790000000", "seconds"),
        ],
    );
}

#[test]
fn the_next_season_ends_one_whose_own_end_is_later() {
    server().session(
        "
        LB.CREATE k SEASONS 4 NOTOTAL
        LB.SEASON k summer UNTIL @2026-12-01T00:00Z
        LB.INCRBY k 1 amy
        CLOCK 2026-09-01T00:00Z
        LB.SEASON k autumn
        LB.PERIODS k  -> [['season:summer', '@2026-08-22T12:00Z', '@2026-09-01T00:00Z', 1, 'ended']]
        ",
    );
}

#[test]
fn a_new_end_does_not_start_a_scheduled_season() {
    crate::support::Server::start().session(
        "
        LB.CREATE k SEASONS 2
        LB.SEASON k live
        LB.SEASON k next AT 4000000000000 UNTIL 4100000000000
        LB.SEASON k next UNTIL 4200000000000
        LB.STANDINGS k amy  -> [['total', nil, nil], ['season:live', nil, nil]]
        LB.INFO k           -> [..., 'scheduled', [['season:next', '4000000000000', '4200000000000']]...
        ",
    );
}
