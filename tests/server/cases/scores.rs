//! Scores are exact, whatever their size, sign or number of columns.

use crate::support::Server;

#[test]
fn time_and_score_take_no_digits_from_each_other() {
    Server::start().session(
        "
        CLOCK 2026-08-22T12:00Z
        LB.SET k 100 today   -> [1, '100']
        LB.SCORE k today     -> '100'
        LB.SET k 10000000 z
        CLOCK 2026-08-22T12:00:00.001Z
        LB.SET k 10000000 a  -> [2, '10000000']
        LB.SET k 9223372036854775807 late AT 1700000000000.002
        LB.SET k 9223372036854775807 soon AT 1700000000000.001
        LB.TOP k 2 WITHTIME
            -> [[1, 'soon', '9223372036854775807', '1700000000000.001'], [2, 'late', '9223372036854775807', '1700000000000.002']]
        ",
    );
}

#[test]
fn large_integers_are_exact() {
    Server::start().session(
        "
        LB.MSET k 9007199254740992 a 9007199254740992 b
        LB.INCRBY k 1 b                          -> [1, '9007199254740993']
        LB.COUNT k (9007199254740992 +inf        -> 1
        LB.INCRBY k 0.000000001 a                -> [2, '9007199254740992.000000001']
        LB.SET k 9223372036854775806 top
        LB.INCRBY k 1 top                        -> [1, '9223372036854775807']
        LB.INCRBY k 1 top                        -> ERR ...range...
        LB.SET k -9223372036854775808 bottom     -> [4, '-9223372036854775808']
        LB.INCRBY k -1 bottom                    -> ERR ...range...
        LB.INCRBY k 9223372036854775807 bottom   -> [4, '-1']
        LB.SET k 9223372036854775808 over        -> ERR ...range...
        LB.SET k 1e19 over                       -> ERR ...range...
        LB.CARD k                                -> 4
        ",
    );
}

#[test]
fn decimals_are_exact() {
    let mut server = Server::start();
    server.session(
        "
        LB.SET k 0.30 a
        LB.INCRBY k 0.10 b
        LB.INCRBY k 0.20 b               -> [2, '0.3']
        LB.SET k 0.30000000000000004 c   -> [3, '0.3']
        LB.TOP k 3 SHARED                -> [[1, 'a', '0.3'], [1, 'b', '0.3'], [1, 'c', '0.3']]
        ",
    );
    server.ok(format!("LB.MINCRBY k {}", "0.01 cents ".repeat(1000)));
    server.resp3().check("LB.SCORE k cents", "'10'");
    for (input, output) in [
        ("+7", "7"),
        ("-2.50", "-2.5"),
        (".5", "0.5"),
        ("1.0E7", "10000000"),
        ("25e-2", "0.25"),
        ("0.0000000005", "0"),
        ("0.0000000015", "0.000000002"),
        ("0.0000000025", "0.000000002"),
        ("0.00000000250000001", "0.000000003"),
        ("-0.9999999995", "-1"),
    ] {
        server.check(format!("LB.SET one {input} m"), &format!("[1, '{output}']"));
    }
    for input in ["nan", "inf", "-inf", "1,5", "''", "' 1'", "0x10", "1e", ".", "--1"] {
        server.check(format!("LB.SET none {input} m"), "ERR ...");
    }
    server.check("EXISTS none", "0");
}

#[test]
fn zero_is_a_score() {
    Server::start().session(
        "
        LB.MSET k 0 a 0 b -5 c     -> 3
        LB.TOP k 9 SHARED          -> [[1, 'a', '0'], [1, 'b', '0'], [3, 'c', '-5']]
        LB.RANK k b SHARED         -> 1
        LB.RANGE k 2 3 SHARED      -> [[1, 'b', '0'], [3, 'c', '-5']]
        LB.SCORE k a               -> '0'
        LB.RANK k ghost            -> nil
        LB.SCORE k ghost           -> nil
        LB.GET k ghost             -> nil
        LB.INCRBY k 5 c WITHPREV   -> [3, '0', 3, '-5']
        LB.INCRBY k 0 d WITHPREV   -> [4, '0', nil, nil]
        LB.SET k -0.0 e            -> [5, '0']
        LB.COUNT k 0 0             -> 5
        LB.SET k -1 f BEST         -> [6, '-1']
        ",
    );
}

#[test]
fn each_column_has_its_own_direction() {
    Server::start().session(
        "
        LB.CREATE k ORDER desc#asc
        LB.MSET k 100#50 a 100#40 b 90#10 c
        LB.TOP k 3              -> [[1, 'b', '100#40'], [2, 'a', '100#50'], [3, 'c', '90#10']]
        LB.INCRBY k 0#-60.5 a   -> [1, '100#-10.5']
        LB.COUNT k 100 100      -> 2
        LB.RANKOF k 100#0       -> 2
        LB.SET k 100 d          -> ERR ...
        LB.SET k 1#2#3 d        -> ERR ...

        LB.CREATE wide ORDER asc#asc#asc#asc#asc#asc#asc#desc
        LB.SET wide 1#1#1#1#1#1#1#1 a
        LB.SET wide 1#1#1#1#1#1#1#2 b   -> [1, '1#1#1#1#1#1#1#2']
        LB.SET wide 1#1#1#1#1#1#2#9 c   -> [3, '1#1#1#1#1#1#2#9']
        LB.CREATE wider ORDER asc#asc#asc#asc#asc#asc#asc#asc#asc   -> ERR ...
        ",
    );
}

#[test]
fn best_is_one_run() {
    Server::start().session(
        "
        CLOCK 2026-08-22T12:00Z
        LB.CREATE k ORDER desc#desc DAILY 2
        LB.SET k 100#1 a BEST               -> [1, '100#1']
        LB.SET k 50#9 a BEST                -> [1, '100#1']
        LB.MSET k BEST 100#2 a 99#99 a      -> 0
        LB.SCORE k a                        -> '100#2'
        CLOCK 2026-08-23T12:00Z
        LB.SET k 50#9 a BEST WITHPERIODS    -> [['total', 1, '100#2'], ['2026-08-23', 1, '50#9']]

        LB.CREATE laps ORDER asc
        LB.MSET laps BEST 61.5 a 59.9 a 60 a
        LB.SCORE laps a                     -> '59.9'
        ",
    );
}
