//! Reads answer for the whole set, and writes go to the member's bucket.

use super::{FILL, both, three_masters};
use crate::cluster::messages_sent;

#[test]
fn any_bucket_answers_for_the_set() {
    for mut servers in both() {
        servers.session(FILL);
        for key in ["g:0", "g:1", "g:2", "g:3"] {
            servers.session(&format!(
                "
                LB.BUCKET {key} eve                   -> 'g:2'
                LB.RANK {key} eve                     -> 3
                LB.RANK {key} eve BUCKETS 4           -> 3
                LB.RANK {key} zoe                     -> nil
                LB.SCORE {key} amy PERIOD season      -> '10'
                LB.SCORE {key} zoe                    -> nil
                LB.GET {key} ivy                      -> ['rank', 2, 'score', '30', ...'count', 4, ...]
                LB.CARD {key} PERIOD daily            -> 4
                LB.COUNT {key} 15 35                  -> 2
                LB.RANKOF {key} 25                    -> 3
                LB.TOP {key} 2                        -> [[1, 'bob', '40'], [2, 'ivy', '30']]
                LB.RANGE {key} -1 -1                  -> [[4, 'amy', '10']]
                LB.PAGE {key} 0 1                     -> ['...', [[1, 'bob', '40']]]
                LB.AROUND {key} amy 1 1               -> [[3, 'eve', '20'], [4, 'amy', '10']]
                LB.AROUND {key} zoe 1 1               -> []
                LB.AMONG {key} MEMBERS 3 amy zoe ivy  -> [[2, 'ivy', '30', 1], [4, 'amy', '10', 2]]
                LB.CARD {key} LOCAL                   -> 1
                "
            ));
        }
        servers.session(
            "
            LB.RANK g:2 eve LOCAL   -> 1
            LB.SCORE g:2 amy LOCAL  -> nil
            LB.HIDE g:2 eve         -> 1
            LB.SCORE g:0 eve        -> '20'
            LB.RANK g:0 eve         -> nil
            LB.RANK g:0 amy         -> 3
            LB.INFO g:2             -> [...'buckets', 4, 'bucket', 2...]
            ",
        );
    }
}

#[test]
fn earlier_ranks_are_those_of_the_set() {
    for mut servers in both() {
        servers.session(FILL);
        servers.session(
            "
            LB.ALTER g:0 MOVEMENT daily DENSE
            CLOCK 2026-08-23T12:00Z
            LB.INCRBY g:3 25 amy
            LB.RANGE g:1 2 3 WITHMOVE  -> [[2, 'amy', '35', 4], [3, 'ivy', '30', 2]]
            LB.RANK g:3 amy DENSE      -> ERR ...
            LB.RANK g:3 amy DENSE LOCAL -> 1
            ",
        );
    }
}

#[test]
fn a_misrouted_write_names_the_right_bucket_and_changes_nothing() {
    for mut servers in both() {
        servers.session(FILL);
        servers.session(
            "
            LB.INCRBY g:0 1 amy                   -> WRONGBUCKET g:3 4
            LB.MINCRBY g:2 1 eve 1 amy            -> WRONGBUCKET g:3 4
            LB.FEED g:2 queue 1 * 1 eve 2 * 1 bob -> WRONGBUCKET g:0 4
            LB.REM g:2 eve ivy                    -> WRONGBUCKET g:1 4
            LB.SCORE g:2 eve                      -> '20'
            LB.OFFSET g:2 queue                   -> nil
            LB.INCRBY g:2 1 fay                   -> [nil, '1']
            LB.INCRBY g:2 1 fay LOCAL             -> [2, '2']
            ",
        );
    }
}

#[test]
fn a_stale_count_is_an_error() {
    for mut servers in both() {
        servers.session(
            "
            LB.CREATE g:0 BUCKETS 64        -> 1
            LB.INCRBY g:0 1 bob
            LB.RANK g:0 bob BUCKETS 64      -> 1
            LB.RANK g:0 bob BUCKETS 32      -> ERR the set of 'g:0' has 64 buckets, not 32...
            LB.SCORE g:0 bob BUCKETS 128    -> ERR the set of 'g:0' has 64 buckets, not 128...
            LB.CARD g:70 BUCKETS 128        -> ERR board 'g:...' is a bucket of a set...
            LB.CREATE g:0 BUCKETS 32        -> ERR the set of 'g:0' has 64 buckets, not 32...
            LB.CREATE g:0 BUCKETS 32 FORCE  -> ERR the set of 'g:0' has 64 buckets, not 32...
            LB.CREATE g:99 BUCKETS 128      -> ERR ... has 64 buckets, not 128...
            EXISTS g:99                     -> 0
            LB.CARD g:63                    -> 1
            ",
        );
    }
}

#[test]
fn a_set_is_never_mixed_with_other_boards() {
    for mut servers in both() {
        servers.session(FILL);
        servers.session(
            "
            LB.SET other 5 bob
            LB.CARD g:0 ACROSS 1 other         -> ERR board 'g:0' is a bucket of a set, which is never...
            LB.CARD other ACROSS 1 g:2         -> ERR board 'g:2' is a bucket of a set, but...
            LB.SCORE other bob ACROSS 1 g:2    -> ERR board 'g:2' is a bucket of a set, but...
            LB.CARD nothing ACROSS 1 g:2       -> ERR board 'g:2' is a bucket of a set, but...
            LB.CARD g:0 LOCAL BUCKETS 4        -> ERR LOCAL and ...
            LB.CARD other LOCAL                -> 1
            LB.BUCKET other bob                -> ERR board 'other' is not a bucket of a set
            ",
        );
    }
}

#[test]
fn a_lookup_asks_only_the_members_own_bucket() {
    let mut cluster = three_masters(0, &[]);
    cluster.session(FILL);
    let before = messages_sent(&mut cluster, 0);
    cluster.nodes[0].session(
        "
        LB.SCORE g:0 bob -> '40'
        LB.SCORE g:0 ivy -> '30'
        ",
    );
    assert_eq!(messages_sent(&mut cluster, 0), before);

    cluster.nodes[2].pause();
    cluster.nodes[0].session(
        "
        LB.SCORE g:0 eve       -> '20'
        LB.RANK g:0 fay        -> nil
        LB.AROUND g:0 fay 1 1  -> []
        ",
    );
    cluster.nodes[2].resume();
}

#[test]
fn store_reads_the_whole_set_if_it_can_open_every_bucket() {
    for mut servers in both() {
        servers.session(
            "
            LB.CREATE {t}:0 BUCKETS 4
            LB.SET {t}:0 40 bob
            LB.SET {t}:3 50 amy
            LB.STORE {t}all {t}:1                       -> 2
            LB.TOP {t}all 9                             -> [[1, 'amy', '50'], [2, 'bob', '40']]
            LB.STORE {t}one {t}:0 LOCAL                 -> 1
            LB.STORE {t}new {t}:0 ACROSS 1 {t}all       -> ERR board '{t}:0' is a bucket of a set...
            LB.STORE {t}new {t}all ACROSS 1 {t}:0       -> ERR board '{t}:0' is a bucket of a set...
            LB.STORE {t}:1 {t}all REPLACE               -> ERR the destination is a bucket of a set
            DEL {t}:2
            LB.STORE {t}new {t}:0                       -> ERR bucket '{t}:2' of the set is missing...
            LB.STORE {t}new {t}:2                       -> ERR bucket '{t}:2' of the set is missing...
            EXISTS {t}new                               -> 0
            ",
        );
        if servers.nodes.len() > 1 {
            servers.session(FILL);
            servers.session("LB.STORE {g:0}all g:0 -> ERR the set has buckets in other slots...");
        }
    }
}
