//! Retries and queues count each event once.

use crate::support::{Server, micros};

#[test]
fn a_retry_after_a_failover_counts_once() {
    let mut master = Server::start();
    master.session("CLOCK 2026-08-22T12:00Z \n LB.INCRBY k 10 a ID e1");
    let mut replica = master.replica();
    master.session("LB.SET k 15 early \n LB.INCRBY k 5 a ID e2 \n LB.SET k 15 late");
    replica.take_over(&mut master);
    replica.restart();
    replica.session(
        "
        LB.INCRBY k 10 a ID e1                -> [2, '15']
        LB.INCRBY k 5 a ID e2 WITHPREV        -> [2, '15', 2, '15']
        LB.INCRBYALL k 1 guild 10 a ID e1     -> [[2, '15'], [1, '10']]
        LB.INCRBY k 10 b ID e1                -> [4, '10']
        CLOCK 2026-08-22T12:59:59.999Z
        LB.INCRBY k 10 a ID e1                -> [2, '15']
        CLOCK 2026-08-22T13:00Z
        LB.INCRBY k 10 a ID e1                -> [1, '25']
        ",
    );
}

#[test]
fn a_poison_event_does_not_block_the_feed() {
    let mut server = Server::start();
    server.set_clock(micros("2026-08-22T12:00Z"));
    for poison in [
        "@2027-08-22T12:00Z 1 b",
        "@2026-08-01T12:00Z 1 b",
        "1787400000 1 b",
        "yesterday 1 b",
        "* nan b",
        "* 1#1 b",
        "* 9223372036854775807 a",
        &format!("* 1 {}", "b".repeat(4097)),
    ] {
        server.session(&format!(
            "
            DEL k
            LB.CREATE k DAILY 2 NOTOTAL
            LB.FEED k queue 1 * 1 a 2 {poison} 3 * 2 c   -> [2, 0, [['2', '...']]]
            LB.OFFSET k queue                            -> '3'
            LB.FEED k queue 2 {poison} 3 * 2 c           -> [0, 2, []]
            LB.FEED k queue 4 {poison}                   -> [0, 0, [['4', '...']]]
            LB.OFFSET k queue                            -> '4'
            LB.TOP k 9                                   -> [[1, 'c', '2'], [2, 'a', '1']]
            "
        ));
    }
}
