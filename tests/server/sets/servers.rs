//! A change to a set is a write like any other on each master, though no client sent it there.

use super::{FILL, NOON, both, digests, insist, three_masters};
use crate::support::{Server, cmd, micros};

const CHANGES: &str = "
    CLOCK 2026-08-22T13:00Z
    LB.ALTER g:1 WEEKLY 2 ROLLING 2d
    LB.SEASON g:2 two AT @2026-08-23T00:00Z UNTIL @2026-09-01T00:00Z
    LB.SEASON g:3 two AT @2026-08-24T00:00Z
    LB.CLEAR g:3 daily
    DEL g:1
    LB.CREATE g:1 DAILY 1
        -> ERR bucket 'g:1' of the set is missing...
    LB.CREATE g:0 BUCKETS 4 FORCE
    LB.CREATE wide:0 BUCKETS 32
";

#[test]
fn each_master_replicates_and_persists_its_part() {
    let mut cluster = three_masters(1, &["appendonly yes", "appendfsync always"]);
    cluster.session(FILL);
    cluster.session(CHANGES);
    for node in 0..3 {
        let [master, replica] = cluster.pair(node, node + 3);
        replica.assert_mirrors(master);
        let before = master.digest();
        master.ok("DEBUG LOADAOF");
        assert_eq!(master.digest(), before);
        master.ok("DEBUG RELOAD");
        assert_eq!(master.digest(), before);
    }
    cluster.nodes[4].session(
        "
        READONLY
        LB.TOP g:2 9 -> [[1, 'bob', '40'], [2, 'eve', '20'], [3, 'amy', '10']]
        ",
    );
}

#[test]
fn a_set_stays_in_the_callers_database_and_sends_one_event_for_each_bucket() {
    let mut master = Server::with(&["notify-keyspace-events Ed"]);
    master.set_clock(micros(NOON));
    let mut replica = master.replica();
    master.ok("SELECT 3");
    master.session(FILL);
    let mut subscriber = master.subscriber();
    master.ok("LB.CLEAR g:2 daily");
    assert_eq!(subscriber.events(), [0, 1, 2, 3].map(|number| format!("lb.clear g:{number}")));
    replica.assert_mirrors(&mut master);
    replica.session(
        "
        DBSIZE       -> 0
        SELECT 3
        LB.CARD g:1  -> 4
        ",
    );
}

/// Only Valkey has more than one database in a cluster.
#[test]
fn other_nodes_write_to_the_callers_database() {
    let is_valkey = Server::start().info("INFO server", "valkey_version").is_some();
    let (config, database) = if is_valkey { ("cluster-databases 4", 3) } else { ("", 0) };
    let mut cluster = three_masters(1, &[config]);
    cluster.nodes.iter_mut().for_each(|node| _ = node.ok(cmd("SELECT").arg(database)));
    cluster.session(FILL);
    let [master, replica] = cluster.pair(1, 4);
    replica.assert_mirrors(master);
    replica.check("DBSIZE", "1");
}

#[test]
fn the_caller_needs_every_bucket() {
    for mut servers in both() {
        servers.session(FILL);
        let before = digests(&mut servers);
        let mut client = servers.nodes[0].client();
        client.session(
            "
            ACL SETUSER some on nopass +@all ~g:[012] %R~g:3
            ACL SETUSER few on nopass +@all ~g:[01]
            AUTH some x
            LB.CREATE g:0 WEEKLY 2   -> NOPERM ...'g:3'...
            LB.CREATE g:0 BUCKETS 8  -> NOPERM ...'g:3'...
            LB.ALTER g:0 DAILY 9     -> NOPERM ...'g:3'...
            LB.SEASON g:0 two        -> NOPERM ...'g:3'...
            LB.CLEAR g:0 all         -> NOPERM ...'g:3'...
            LB.CARD g:0              -> 4
            AUTH few x
            LB.CARD g:0              -> NOPERM ...'g:2'...
            LB.SCORE g:0 eve         -> NOPERM ...'g:2'...
            LB.SCORE g:0 ivy         -> '30'
            LB.CARD g:0 LOCAL        -> 1
            ",
        );
        assert_eq!(digests(&mut servers), before);
    }
}

#[test]
fn a_node_that_takes_no_writes_stops_the_change_everywhere() {
    let mut cluster = three_masters(1, &[]);
    cluster.session(FILL);
    for node in 0..3 {
        let [master, replica] = cluster.pair(node, node + 3);
        replica.catch_up(master);
    }
    let before = digests(&mut cluster);
    cluster.nodes[2].ok("CLIENT PAUSE 600000 WRITE");
    cluster.session(
        "
        LB.CLEAR g:0 all  -> TRYAGAIN writes are paused ...'g:3'...
        LB.CARD g:0       -> 4
        ",
    );
    cluster.nodes[2].session("CLIENT UNPAUSE \n CONFIG SET maxmemory 1");
    cluster.session("LB.SEASON g:0 two -> OOM ...'g:3'...");
    assert_eq!(digests(&mut cluster), before);
    assert!(insist(&mut cluster, "LB.CLEAR g:0 all").matches("OK"));
    cluster.session("LB.CARD g:0 -> 0");
}

#[test]
fn a_transaction_or_script_changes_a_set_that_it_can_reach() {
    for mut servers in both() {
        let owner = servers.owner("{t}");
        servers.nodes[owner].session(
            r#"
            MULTI
            LB.CREATE {t}:0 BUCKETS 4 SEASONS 2
            LB.SEASON {t}:1 one
            LB.INCRBY {t}:3 5 amy
            LB.TOP {t}:0 1 PERIOD season
            EXEC -> [1, OK, [nil, '5'], [[1, 'amy', '5']]]
            EVAL 'return redis.call("LB.CLEAR", KEYS[1], "all")' 1 {t}:2 -> OK
            LB.CARD {t}:0 -> 0
            "#,
        );
        if servers.nodes.len() > 1 {
            servers.session(FILL);
            servers.nodes[0].session(
                r#"
                MULTI
                LB.CLEAR g:0 all
                LB.SCORE g:0 bob
                EXEC -> [ERR the set has buckets in other slots..., '40']
                EVAL 'return redis.call("LB.SEASON", KEYS[1], "two")' 1 g:0
                    -> ERR the set has buckets in other slots...
                LB.CARD g:0 -> 4
                "#,
            );
        }
    }
}
