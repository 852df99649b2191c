//! The test support itself, since a check that cannot fail would void every test that uses it.

use std::process::{Command, Stdio};

use crate::support::{Cluster, Reply, Server, cmd, wait_until};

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
    let nodes = (0..6).map(|_| Server::without_module(&[Cluster::NODE]));
    let mut cluster = Cluster::of(nodes.collect(), 3);
    for (node, key) in ["b", "c", "a"].into_iter().enumerate() {
        assert_eq!(cluster.owner(key), node);
        assert!(cluster.call(cmd("SET").arg(key).arg(1)).matches("OK"));
        let [master, replica] = cluster.pair(node, node + 3);
        replica.assert_mirrors(master);
        replica.check("DBSIZE", "1");
    }
}

#[test]
fn a_faked_wall_clock_moves_while_the_server_runs_and_stays_through_a_restart() {
    let mut server = Server::with_wall_clock("2001-09-09T01:46:40Z", &[]);
    let hours_on = |server: &mut Server| {
        (server.ok("TIME")[0].text().parse::<i64>().unwrap() - 1_000_000_000).div_euclid(3600)
    };
    assert_eq!(hours_on(&mut server), 0);
    server.move_wall_clock(3600);
    assert_eq!(hours_on(&mut server), 1);
    server.move_wall_clock(-7200);
    server.relaunch();
    assert_eq!(hours_on(&mut server), -1);
}

#[test]
#[ignore = "needs RANKBOARD_IO_THREADS; scripts/test --all-servers runs it"]
fn io_threads_are_in_force() {
    let mut server = Server::start();
    // Only Redis 7 needs a crowd. Elsewhere the threads must serve a lone client, as in most tests.
    let version = server.info("INFO server", "redis_version").unwrap();
    let is_redis_7 = version.starts_with("7.") && server.info("INFO", "valkey_version").is_none();
    let mut clients: Vec<_> =
        (0..if is_redis_7 { 64 } else { 1 }).map(|_| server.client()).collect();
    wait_until("I/O threads have read commands", || {
        clients.iter_mut().for_each(|client| _ = client.send(["LB.INCRBY game 1 ann"]));
        clients.iter_mut().for_each(|client| assert!(!client.receive().is_error()));
        server.stat("io_threaded_reads_processed") >= 100
    });
    if !is_redis_7 {
        let (threaded, all) = ("io_threaded_reads_processed", "total_reads_processed");
        assert!(2 * server.stat(threaded) > server.stat(all), "the main thread does most reads");
    }
}

#[test]
#[ignore = "needs RANKBOARD_TLS; scripts/test --all-servers runs it"]
fn tls_is_in_force() {
    let mut cluster = Cluster::start(2, 1);
    let bus_port = cluster.nodes[0].bus_port();
    let replica = &mut cluster.nodes[2];
    let replication_port = replica.stat("master_port") as u16;
    for port in [bus_port, replication_port] {
        let mut handshake = Command::new("openssl");
        handshake.args(["s_client", "-connect", &format!("127.0.0.1:{port}")]).stdin(Stdio::null());
        let report = String::from_utf8(handshake.output().unwrap().stdout).unwrap();
        assert!(report.contains("rankboard-test"), "port {port} showed no certificate: {report}");
    }
    assert_eq!([cluster.owner("b"), cluster.owner("a")], [0, 1]);
    cluster.call("LB.SET a 1 ann");
    wait_until("a read crosses the bus", || cluster.call("LB.CARD b ACROSS 1 a").matches("1"));
    let [master, replica] = cluster.pair(1, 3);
    replica.assert_mirrors(master);
}
