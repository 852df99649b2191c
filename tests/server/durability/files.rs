//! Restarts from an RDB or an AOF.

use super::{AOF, fill_large};
use crate::showcase;
use crate::support::{Server, cmd};

fn with_aof(preamble: &str) -> Server {
    Server::with(&[&AOF[..], &[&format!("aof-use-rdb-preamble {preamble}")]].concat())
}

#[track_caller]
fn kill_and_compare(server: &mut Server) {
    let digest = server.digest();
    server.relaunch();
    assert_eq!(server.digest(), digest);
}

#[test]
fn an_rdb_keeps_every_feature() {
    let mut server = showcase::server(&[]);
    server.ok("SAVE");
    kill_and_compare(&mut server);
    showcase::check_and_write(&mut server);
}

#[test]
fn an_aof_keeps_every_feature_through_a_kill() {
    let mut server = showcase::server(&AOF);
    kill_and_compare(&mut server);
    showcase::check_and_write(&mut server);
    for write in showcase::WRITES {
        server.ok(write);
    }
    kill_and_compare(&mut server);
}

#[test]
fn a_rewritten_aof_keeps_every_feature() {
    for preamble in ["yes", "no"] {
        let mut server = with_aof(preamble);
        showcase::fill(&mut server);
        server.rewrite_aof();
        kill_and_compare(&mut server);
        showcase::check_and_write(&mut server);
        kill_and_compare(&mut server);
    }
}

#[test]
fn writes_during_a_rewrite_count_once() {
    for preamble in ["yes", "no"] {
        let mut server = with_aof(preamble);
        showcase::fill(&mut server);
        fill_large(&mut server, "large");
        server.all_ok(["BGREWRITEAOF"].into_iter().chain(showcase::WRITES));
        server.wait_for_saves();
        assert_eq!(server.stat("aof_rewrites"), 1);
        kill_and_compare(&mut server);
    }
}

#[test]
fn an_import_goes_on_after_a_rewrite_and_a_kill() {
    for preamble in ["yes", "no"] {
        let mut server = with_aof(preamble);
        server.session("CLOCK 2026-03-09T12:00Z");
        fill_large(&mut server, "original");
        let chunks = server.export("original");
        assert!(chunks.len() > 3);
        for chunk in chunks.chunks(1) {
            server.import("copy", chunk);
            server.rewrite_aof();
            kill_and_compare(&mut server);
        }
        let digests = server.ok("DEBUG DIGEST-VALUE original copy");
        assert_eq!(digests[0], digests[1]);
        server.check("LB.CARD copy PERIOD yearly", "2000");
    }
}

#[test]
fn a_write_to_several_boards_is_lost_whole_if_the_aof_is_cut() {
    let mut server = Server::with(&AOF);
    server.ok("LB.INCRBYALL a 2 b c 1 ann");
    let digest = server.digest();
    server.ok("LB.INCRBYALL a 2 b c 1 ann");
    server.kill();
    let path = server.aof("incr");
    let log = std::fs::read(&path).unwrap();
    std::fs::write(path, &log[..log.len() - 30]).unwrap();
    server.relaunch();
    assert_eq!(server.digest(), digest);
}

#[test]
fn a_server_without_the_module_reads_an_rdb_that_has_no_boards() {
    let mut server = showcase::server(&[]);
    server.all_ok([cmd("DEL pending").arg(&showcase::BOARDS), cmd("SAVE")]);
    let mut stock = Server::without_module(&[]);
    std::fs::copy(server.dir().join("dump.rdb"), stock.dir().join("dump.rdb")).unwrap();
    stock.relaunch();
    stock.check("KEYS *", "['zset']");
}
