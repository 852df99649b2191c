//! The test support itself, since a check that cannot fail would void every test that uses it.

use crate::support::{Cluster, Reply, Server, cmd};

#[test]
fn patterns_tell_replies_apart() {
    let reply: Reply = [Reply::Int(1), Reply::bulk("a"), Reply::Nil].into_iter().collect();
    for pattern in ["[1, 'a', nil]", "[1, ...]", "...'a'...", "[...1...a...]"] {
        assert!(reply.matches(pattern), "{pattern}");
    }
    for pattern in
        ["['1', 'a', nil]", "[1, 'a']", "[1", "[2...", "...a...1...", "[1, 'a'...'a', nil]"]
    {
        assert!(!reply.matches(pattern), "{pattern}");
    }
}

#[test]
#[should_panic(expected = "expected: 'b'")]
fn a_wrong_reply_fails_a_session() {
    Server::without_module(&[]).session("ECHO a\n -> 'b'");
}

#[test]
fn sessions_carry_binary_arguments_and_both_protocols() {
    let mut server = Server::without_module(&[]);
    server.session(
        r"
        HSET h '' 'a b\x00\xff\''          -> 1
        HGETALL h                          -> ['', 'a b\x00\xff\'']
        ECHO @2001-09-09T01:46:40.00025Z   -> '1000000000000.25'
        GET h                              -> WRONGTYPE ...
        ",
    );
    server.resp3().check("HGETALL h", r"{'': 'a b\x00\xff\''}");
}

#[test]
fn a_restart_saves_and_a_kill_does_not() {
    let mut server = Server::without_module(&[]);
    server.ok("SET k saved");
    server.restart();
    server.pause();
    server.resume();
    server.ok("SET k lost");
    server.relaunch();
    server.check("GET k", "'saved'");
}

#[test]
fn a_cluster_spreads_keys_and_replicates_them() {
    let nodes = (0..6).map(|_| Server::without_module(&["cluster-enabled yes"]));
    let mut cluster = Cluster::of(nodes.collect(), 3);
    for (node, key) in ["b", "c", "a"].into_iter().enumerate() {
        assert_eq!(cluster.owner(key), node);
        assert!(cluster.call(cmd("SET").arg(key).arg(1)).matches("OK"));
        let [master, replica] = cluster.pair(node, node + 3);
        replica.assert_mirrors(master);
        replica.check("DBSIZE", "1");
    }
}
