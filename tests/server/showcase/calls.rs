//! Valid calls on the data set. With the three commands that take opaque bytes or nothing, they are
//! all the commands there are.

use std::collections::BTreeSet;

/// Each changes the board that it names first, whether run by itself or in this order.
pub const WRITES: [&str; 18] = [
    "LB.CREATE new ORDER desc#asc DAILY 7 SEASONS 2 TZ Europe/Paris DAYSTART 05:00 GRACE 10 CAP 5",
    "LB.ALTER game HOURLY 3 IDWINDOW 5000 FORCE",
    "LB.SEASON game autumn AT 1790000000000",
    "LB.SET game 70 ann BEST AT 1773057000000 PERIOD daily WITHPREV",
    "LB.INCRBY game 1.5 bob ID order-2 WITHPERIODS",
    "LB.MSET race BEST WITHTIME 50#1 ann * 55#2 cy 1773057000000",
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
];

pub const READS: [&str; 17] = [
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
];

#[test]
fn there_is_a_valid_call_of_every_command() {
    let mut server = super::server(&[]);
    server.all_ok(READS.into_iter().chain(WRITES));
    let calls = READS.into_iter().chain(WRITES).chain(["LB.IMPORT", "LB.APPLY", "LB.RENDER"]);
    let called: BTreeSet<_> = calls.map(|line| line.split(' ').next().unwrap().into()).collect();
    let listed = server.ok("COMMAND LIST FILTERBY MODULE rankboard");
    assert_eq!(called, listed.items().iter().map(|name| name.text().to_uppercase()).collect());
}
