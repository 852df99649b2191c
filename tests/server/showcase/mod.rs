//! A small data set that uses every feature, and one valid call of every command on it.
//!
//! The files in `tests/fixtures/format-1` hold the part of it that is in this file, so what is
//! written and expected here must stay as it is. So must [`later`], which the files of
//! format 2 hold too.

mod calls;
mod later;

pub use calls::{READS, SET_CALLS, WRITES};

use crate::support::{Client, Server, cmd};

/// Every board that [`fill`] makes, but for the half-imported `pending`.
pub const BOARDS: [&str; 13] = [
    "plain", "race", "game", "league", "PERIOD", "AT", "copied", "empty", "bans", "brief", "crowd",
    "arena", "stored",
];

/// A server that holds the data set.
pub fn server(config: &[&str]) -> Server {
    let mut server = Server::with(config);
    fill(&mut server);
    server
}

pub fn fill(client: &mut Client) {
    client.session(
        r"
        CLOCK 2026-03-02T12:00Z
        LB.MSET plain 10 bob 10 ann -2.5 '' 9223372036854775807 '\x00\xff'
        PEXPIREAT plain @2200-01-01T00:00Z

        # The cap drops cy, and remembers that when there is room again.
        LB.CREATE race ORDER asc#desc CAP 2
        LB.MSET race 61.5#3 ann 61.5#7 bob 70#0 cy
        LB.REM race ann

        LB.CREATE game HOURLY 2 DAILY 3 WEEKLY 4 MONTHLY 5 YEARLY 6 SEASONS 7 TZ America/New_York DAYSTART 04:00 WEEKSTART sunday GRACE 3600000 IDWINDOW 86400000
        LB.SEASON game winter
        LB.INCRBY game 1 ann
        LB.CREATE brief IDWINDOW 1
        LB.INCRBY brief 1 ann ID forgotten

        CLOCK 2026-03-08T12:00Z
        LB.SEASON game spring
        LB.MINCRBY game 5 ann 7 bob 9 eve 2 mover
        LB.HIDE game eve ghost pardoned
        LB.UNHIDE game pardoned
        LB.INCRBY brief 1 ann

        CLOCK 2026-03-09T12:00Z
        LB.INCRBY game 3 ann ID order-1
        LB.FEED game kafka 41 * 2 bob 42 * oops bob
        LB.FEED game stream 1700000000000-3 @2026-03-09T12:05Z 0.25 cy
        LB.SETOFFSET game retired 5
        LB.SETOFFSET game retired -
        LB.SET game 50 bob FORCE PERIOD 2026-03-08
        LB.MOVE game league mover

        # What has been dropped or sealed stays so under these settings.
        LB.ALTER game DAILY 30 GRACE 864000000
        LB.SEASON game summer AT @2026-06-01T00:00Z

        # Keys, members and ids that are named like keywords.
        LB.CREATE PERIOD NOTOTAL WEEKLY 2 TZ +05:30
        LB.INCRBYALL PERIOD 1 AT 4 BEST ID ID

        ZADD zset 1 a 1 b 0.1 c
        LB.FROMZSET copied zset
        LB.CREATE empty DAILY 1
        LB.HIDE bans mallory
        LB.SET gone 1 ann
        LB.REM gone ann
        ",
    );
    // Enough members for a tree and an index.
    client.ok((0..200).fold(cmd("LB.MSET crowd"), |all, n| all.arg(n / 2).arg(format!("m{n}"))));

    // Only a large board has several chunks. The byte before a chunk's checksum says if it is the last.
    let chunk = client.export("plain").remove(0);
    client.import("pending", &[signed(&[&chunk[..chunk.len() - 5], &[0]].concat())]);
    later::fill(client);
    client.settle();
}

/// `body` with the checksum that chunks and cursors end in.
pub fn signed(body: &[u8]) -> Vec<u8> {
    [body, &crc32fast::hash(body).to_le_bytes()].concat()
}

/// Holds the server to have the data set, by ordinary reads.
#[track_caller]
pub fn check(client: &mut Client) {
    check_format_1(client, 15);
    later::check(client);
}

#[track_caller]
fn check_format_1(client: &mut Client, keys: usize) {
    client.check("DBSIZE", &keys.to_string());
    client.session(
        r"
        CLOCK 2026-03-09T12:01Z
        PEXPIRETIME plain           -> @2200-01-01T00:00Z
        LB.TOP plain 9              -> [[1, '\x00\xff', '9223372036854775807'], [2, 'bob', '10'], [3, 'ann', '10'], [4, '', '-2.5']]
        LB.RANGE plain 3 3 WITHTIME -> [[3, 'ann', '10', '@2026-03-02T12:00:00.000001Z']]
        LB.TOP race 9               -> [[1, 'bob', '61.5#7']]
        LB.INFO race                -> ['order', 'asc#desc', ...'cap', 2, ...]

        LB.INFO game
            -> ['order', 'desc', 'hourly', 2, 'daily', 30, 'weekly', 4, 'monthly', 5, 'yearly', 6, 'seasons', 7, 'nototal', 0, 'tz', 'America/New_York', 'daystart', '04:00', 'weekstart', 'sunday', 'grace', 864000000, 'cap', nil, 'idwindow', 86400000, ...
        LB.INFO game                -> ...['season:spring', '@2026-06-01T00:00Z']...
        LB.TOP game 9               -> [[1, 'ann', '9'], [2, 'bob', '9'], [3, 'cy', '0.25']]
        LB.RANGE game 3 3 WITHTIME  -> [[3, 'cy', '0.25', '@2026-03-09T12:05Z']]
        LB.STANDINGS game ann
            -> [['total', 1, '9'], ['season:spring', 2, '8'], ['2026', 1, '9'], ['2026-03', 1, '9'], ['2026-W11', 2, '8'], ['2026-03-09', 1, '3'], ['2026-03-09T12:00Z', 1, '3']]
        LB.TOP game 9 PERIOD season:winter -> [[1, 'ann', '1']]
        LB.TOP game 9 PERIOD 2026-03-08    -> [[1, 'bob', '50'], [2, 'ann', '5'], [3, 'mover', '2']]
        LB.PERIODS game             -> ...['2026-03-08', '@2026-03-08T08:00Z', '@2026-03-09T08:00Z', 3, 'sealed']...
        LB.CARD game PERIOD 2026-03-02     -> ERR ...no longer kept...
        LB.HIDDEN game 0 9          -> ['0', ['eve', 'ghost']]
        LB.SCORE game eve           -> '9'
        LB.OFFSET game kafka        -> '42'
        LB.OFFSET game stream       -> '1700000000000-3'
        LB.OFFSET game retired      -> nil
        LB.TOP league 9 PERIOD season:spring -> [[1, 'mover', '2']]

        LB.STANDINGS PERIOD BEST    -> [['2026-W11', 1, '4']]
        LB.INFO PERIOD              -> ...'nototal', 1, 'tz', '+05:30'...
        LB.SCORE AT BEST            -> '4'
        LB.TOP copied 9             -> [[1, 'b', '1'], [2, 'a', '1'], [3, 'c', '0.1']]
        LB.INFO empty               -> ...'daily', 1,...'members', 0,...
        LB.HIDDEN bans 0 9          -> ['0', ['mallory']]
        LB.SCORE brief ann          -> '2'
        LB.CARD crowd               -> 200
        LB.AROUND crowd m101 1 1    -> [[99, 'm100', '50'], [100, 'm101', '50'], [101, 'm98', '49']]
        LB.CARD pending             -> ERR ...partly imported...
        ",
    );
}

/// As [`check`], and then for the state that only writes reveal.
#[track_caller]
pub fn check_and_write(client: &mut Client) {
    check(client);
    check_by_writing(client);
}

/// As [`check_and_write`], for a server that has opened a file of format 1.
#[track_caller]
pub fn check_and_write_format_1(client: &mut Client) {
    check_format_1(client, 13);
    check_by_writing(client);
}

#[track_caller]
fn check_by_writing(client: &mut Client) {
    client.session(
        "
        LB.INCRBY game 3 ann ID order-1   -> [1, '9']
        LB.FEED game kafka 42 * 5 bob     -> [0, 1, []]
        LB.SET race 71#0 dee              -> [nil, nil]
        LB.SET race 69#0 dee              -> [2, '69#0']
        LB.INCRBY game 1 ann PERIOD 2026-03-08      -> ERR ...sealed...
        LB.SEASON game winter                       -> ERR ...already started...
        LB.SEASON game summer AT @2026-03-09T12:04Z -> ERR ...later than '@2026-03-09T12:05Z'...
        LB.UNHIDE game eve                -> 1
        LB.RANK game eve                  -> 1
        LB.INCRBY game 1 ghost            -> [nil, '1']

        # The first to reach a score keeps the lead, though the clock is now behind the stamps.
        CLOCK 2026-03-01T12:00Z
        LB.SET crowd 99 late              -> [3, '99']
        CLOCK 2026-03-09T12:02Z
        ",
    );
}
