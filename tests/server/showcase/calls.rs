//! Valid calls on the data set. With the commands that take opaque values or nothing, they are
//! all the commands there are.

use std::collections::BTreeSet;

/// Each changes the board that it names first, whether run by itself or in this order.
pub const WRITES: [&str; 27] = [
    "LB.CREATE new ORDER desc#asc DAILY 7 SEASONS 2 TZ Europe/Paris DAYSTART 05:00 GRACE 10 CAP 5 WATCHTOP 3",
    "LB.ALTER game HOURLY 3 IDWINDOW 5000 FORCE",
    "LB.SEASON game autumn AT 1790000000000",
    "LB.SET game 70 ann BEST AT 1773057000000 PERIOD daily WITHPREV",
    "LB.INCRBY game 1.5 bob ID order-2 WITHPERIODS",
    "LB.MSET race BEST WITHTIME WITHDATA 50#1 ann * fr 55#2 cy 1773057000000 de",
    "LB.MINCRBY crowd 500 m1 -3 m150",
    "LB.INCRBYALL game 2 league plain 1 ann ID order-3",
    "LB.FEED game kafka AFTER 42 43 * 1 ann 44 1773057000000 2 dee",
    "LB.SETOFFSET game stream 1700000000001-0",
    "LB.REM crowd m7 m8 nobody",
    "LB.REMFROM game 2026-03-08 mover nobody",
    "LB.CLEAR game season:winter",
    "LB.HIDE game bob dee",
    "LB.UNHIDE game eve",
    "LB.MOVE game league cy",
    "LB.MOVE game league bob PERIOD monthly",
    "LB.FROMZSET game zset 1 -1 PERIOD weekly",
    "LB.ALTER arena ROLLING 24h:best MOVEMENT daily DROPZERO DENSE",
    "LB.SEASON arena closed AT 1790000000000 UNTIL 1791000000000",
    "LB.SET arena 30 ann DATA it PERIOD daily NX KEEPTIME SHARED",
    "LB.INCRBY arena -2 bob DATA es AT 1772791200000 XX FORCE WITHPERIODS LOCAL",
    "LB.SETDATA arena cy pt PERIOD total",
    "LB.MERGE arena dee bob BEST",
    "LB.REMRANGE arena (8 9 BYSCORE PERIOD daily-1",
    "LB.REMRANGE crowd 99% -1",
    "LB.STORE new game PERIOD daily-1..daily BEST ACROSS 1 league REPLACE",
];

pub const READS: [&str; 24] = [
    "LB.RANK game ann PERIOD season SHARED",
    "LB.SCORE game ann PERIOD daily-1",
    "LB.GET game bob ACROSS 1 league",
    "LB.TOP crowd 10 WITHTIME",
    "LB.RANGE crowd 60 -100 REV ACROSS 2 plain copied",
    "LB.PAGE crowd 0 7 SHARED",
    "LB.AROUND crowd m198 3 3 FILL",
    "LB.AMONG game PERIOD 2026-W11 MEMBERS 3 ann bob eve",
    "LB.CARD bucket:1 BUCKETS 4",
    "LB.COUNT crowd (10 +inf",
    "LB.RANKOF race 61.5#7 AT 1773057000000 MEMBER cy",
    "LB.STANDINGS game ann",
    "LB.PERIODS game",
    "LB.HIDDEN game 0 1",
    "LB.INFO game",
    "LB.OFFSET game kafka",
    "LB.EXPORT game 0",
    "LB.HISTORY arena ann daily 9 SHARED",
    "LB.GET arena cy WITHMOVE WITHDATA",
    "LB.TOP arena 10 WITHTIME WITHMOVE WITHDATA JSON",
    "LB.RANGE arena (2 +inf BYSCORE LIMIT 1 5 PERIOD last:3d DENSE",
    "LB.RANGE crowd 1% 12.5% LOCAL",
    "LB.AROUND arena cy 1 1 PERIOD last:60m:best WITHDATA",
    "LB.RANKOF arena 8 DENSE",
];

/// In this order, they make a bucket set and use it. A set has a random id, so two servers that have
/// each made one never have the same digest. That keeps it out of the data set.
pub const SET_CALLS: [&str; 16] = [
    "LB.CREATE set:0 BUCKETS 2 SEASONS 2 ROLLING 2d MOVEMENT daily FORCE",
    "LB.SEASON set:1 first",
    "LB.ALTER set:1 WEEKLY 2",
    "LB.INCRBY set:1 5 ann DATA fr",
    "LB.INCRBY set:0 7 bob LOCAL",
    "LB.CLEAR set:0 weekly",
    "LB.BUCKET set:0 ann",
    "LB.TOP set:0 10 WITHMOVE WITHDATA",
    "LB.RANK set:1 bob PERIOD last:2d BUCKETS 2",
    "LB.GET set:1 ann ESTIMATE",
    "LB.STANDINGS set:0 ann",
    "LB.HISTORY set:0 ann daily 2",
    "LB.PERIODS set:1 LOCAL",
    "LB.HIDDEN set:1 0 9",
    "LB.STORE new set:0 REPLACE",
    "LB.REMRANGE set:1 2 -1 LOCAL",
];

#[test]
fn there_is_a_valid_call_of_every_command() {
    let mut server = super::server(&[]);
    let calls = READS.into_iter().chain(WRITES).chain(SET_CALLS);
    server.all_ok(calls.clone());
    let calls = calls.chain(["LB.IMPORT", "LB.APPLY", "LB.RENDER", "LB.SPLIT", "LB.FILL"]);
    let called: BTreeSet<_> = calls.map(|line| line.split(' ').next().unwrap().into()).collect();
    let listed = server.ok("COMMAND LIST FILTERBY MODULE rankboard");
    assert_eq!(called, listed.items().iter().map(|name| name.text().to_uppercase()).collect());
}
