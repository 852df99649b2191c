//! The part of the data set that format 1 cannot hold.

use crate::support::Client;

pub fn fill(client: &mut Client) {
    client.session(
        "
        LB.CREATE arena WEEKLY 2 SEASONS 2 ROLLING 3d,60m:best DROPZERO DENSE
        LB.SEASON arena open AT @2026-03-01T00:00Z UNTIL @2026-04-01T00:00Z
        LB.MINCRBY arena WITHTIME 9 ann @2026-03-08T10:00Z 7 bob @2026-03-06T10:00Z 5 cy * 3 eve * 1 gone *
        LB.SETDATA arena ann fr

        # Each way in which an entry can differ from its earlier one.
        LB.ALTER arena MOVEMENT daily
        LB.INCRBY arena 4 cy DATA de KEEPTIME
        LB.INCRBY arena 2 guest
        LB.MERGE arena guest dee
        LB.INCRBY arena -1 gone
        LB.HIDE arena eve

        LB.STORE stored arena PERIOD daily-2..daily
        ",
    );
}

#[track_caller]
pub fn check(client: &mut Client) {
    client.session(
        "
        LB.INFO arena  -> ...'rolling', '3d,60m:best', 'movement', 'daily', 'watchtop', nil, 'dropzero', 1, 'dense', 1, ...
        LB.INFO arena  -> ...['season:open', '@2026-04-01T00:00Z']...
        LB.TOP arena 9 WITHMOVE WITHDATA
            -> [[1, 'ann', '9', 1, 'fr'], [2, 'cy', '9', 3, 'de'], [3, 'bob', '7', 2, nil], [4, 'dee', '2', nil, nil]]
        LB.TOP arena 9 PERIOD last:3d DENSE          -> [[1, 'ann', '9'], [1, 'cy', '9'], [2, 'dee', '2']]
        LB.TOP arena 1 PERIOD last:60m:best WITHDATA -> [[1, 'cy', '9', 'de']]
        LB.SCORE arena eve PERIOD last:3d            -> '3'
        LB.TOP stored 9 WITHDATA  -> [[1, 'ann', '9', 'fr'], [2, 'cy', '9', 'de'], [3, 'dee', '2', nil]]
        ",
    );
}
