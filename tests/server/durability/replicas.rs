//! Every way in which a replica gets its data. A replica that meets an error in the stream crashes.

use super::{AOF, decode, fill_large};
use crate::showcase;
use crate::support::{Server, cmd, micros, wait_until};

#[test]
fn the_stream_carries_every_feature_down_a_chain_and_into_its_aof() {
    let mut master = Server::start();
    let mut middle = master.replica();
    let mut last = middle.replica_with(&["appendonly yes", "appendfsync always"]);
    last.wait_for_saves();
    showcase::fill(&mut master);
    middle.assert_mirrors(&mut master);
    last.assert_mirrors(&mut middle);
    showcase::check(&mut last);
    // It comes back as a master, with only its own AOF to go by.
    last.relaunch();
    assert_eq!(last.digest(), master.digest());
    showcase::check_and_write(&mut last);
}

#[test]
fn a_full_resync_carries_every_feature() {
    for (diskless_sync, load) in [("no", "disabled"), ("yes", "on-empty-db"), ("yes", "swapdb")] {
        let mut master = showcase::server(&[&format!("repl-diskless-sync {diskless_sync}")]);
        let mut replica = master.replica_with(&[&format!("repl-diskless-load {load}")]);
        replica.assert_mirrors(&mut master);
        assert_eq!(replica.log().contains("to parser"), load != "disabled");
        replica.take_over(&mut master);
        showcase::check_and_write(&mut replica);
    }
}

/// Cuts the link, and has `master` write while `replica` cannot connect again.
fn write_behind_its_back(master: &mut Server, replica: &mut Server, write: fn(&mut Server)) {
    replica.pause();
    master.check("CLIENT KILL TYPE replica", "1");
    write(master);
    replica.resume();
    replica.assert_mirrors(master);
}

#[test]
fn a_partial_resync_carries_every_write() {
    let mut master = showcase::server(&[]);
    let mut replica = master.replica();
    write_behind_its_back(&mut master, &mut replica, |master| {
        drop(master.all_ok(showcase::WRITES))
    });
    assert_eq!([master.stat("sync_full"), master.stat("sync_partial_ok")], [1, 1]);
}

#[test]
fn a_replica_that_fell_too_far_behind_swaps_in_a_new_data_set() {
    let mut master = showcase::server(&["repl-backlog-size 16kb"]);
    let mut replica = master.replica_with(&["repl-diskless-load swapdb"]);
    write_behind_its_back(&mut master, &mut replica, |master| {
        fill_large(master, "large");
        master.all_ok(showcase::WRITES);
        master.all_ok((0..2000).map(|n| format!("LB.INCRBY game 1 m{n}")));
    });
    assert_eq!(master.stat("sync_full"), 2);
    wait_until("the old boards are freed", || {
        replica.stat("rankboard_entries") == master.stat("rankboard_entries")
    });
}

#[test]
fn a_replica_needs_neither_its_masters_clock_nor_its_settings() {
    let mut master = Server::start();
    let config = ["rankboard.max-reply-rows 1", "rankboard.reply-cache-bytes 0", "maxmemory 1"];
    let mut replicas = ["1990-01-01T00:00Z", "2090-01-01T00:00Z"].map(|instant| {
        let mut replica = master.replica_with(&config);
        replica.set_clock(micros(instant));
        replica
    });
    showcase::fill(&mut master);
    master.all_ok(showcase::WRITES);
    for replica in &mut replicas {
        replica.assert_mirrors(&mut master);
        // Reads judge periods by this clock, but must drop none.
        replica.pipeline(showcase::READS);
        replica.assert_mirrors(&mut master);
    }
}

#[test]
fn a_replica_answers_every_read_and_refuses_every_write() {
    let mut master = showcase::server(&[]);
    let mut replica = master.replica();
    // A board's size, and how its export is cut into leaves, depend on how it was built.
    let is_logical = |read: &&str| !read.starts_with("LB.INFO") && !read.starts_with("LB.EXPORT");
    for read in showcase::READS.into_iter().filter(is_logical) {
        assert_eq!(replica.ok(read), master.ok(read), "{read}");
    }
    for write in showcase::WRITES.into_iter().chain(["LB.IMPORT k x", "LB.APPLY k x"]) {
        replica.check(write, "READONLY ...");
    }
}

/// A replica that counts its memory, and is over the limit.
fn full_replica(master: &mut Server) -> Server {
    let mut replica = master.replica_with(&["replica-ignore-maxmemory no", "replica-read-only no"]);
    replica.ok("CONFIG SET maxmemory 1");
    replica.check("SET k v", "OOM ...");
    replica
}

#[test]
fn a_full_replica_applies_every_write() {
    let mut master = showcase::server(&[]);
    let mut replica = full_replica(&mut master);
    // A write to several boards is replicated as a transaction. At its limit, Redis 7.0 queues no
    // command of any kind, so the module never sees that write.
    let takes_transactions = !replica.pipeline(["MULTI", "ZREM k m", "DISCARD"])[1].is_error();
    let is_transaction =
        |write: &str| write.starts_with("LB.INCRBYALL") || write.starts_with("LB.MOVE");
    for write in
        showcase::WRITES.into_iter().filter(|write| takes_transactions || !is_transaction(write))
    {
        master.ok(write);
        replica.assert_mirrors(&mut master);
    }
    fill_large(&mut master, "large");
    let chunks = master.export("large");
    master.import("imported", &chunks);
    replica.assert_mirrors(&mut master);
}

#[test]
fn a_full_server_takes_no_ready_made_changes_from_a_client() {
    let mut master = Server::with(&AOF);
    let mut replica = full_replica(&mut master);
    master.ok("LB.SET game 1 ann");
    let journal = decode(&std::fs::read(master.aof("incr")).unwrap()).pop().unwrap().0.remove(2);
    let calls = [
        cmd("LB.APPLY applied").arg(journal),
        cmd("LB.IMPORT imported").arg(master.export("game")),
    ];
    master.ok("CONFIG SET maxmemory 1");
    for server in [&mut master, &mut replica] {
        calls.iter().for_each(|call| server.check(call, "OOM ..."));
        server.check("EXISTS applied imported", "0");
    }
    master.ok("CONFIG SET maxmemory 0");
    master.all_ok(calls);
}

#[test]
fn a_full_server_replays_its_aof() {
    let mut server =
        Server::with(&[&AOF[..], &["maxmemory 1", "aof-use-rdb-preamble no"]].concat());
    server.ok("CONFIG SET maxmemory 0");
    showcase::fill(&mut server);
    server.rewrite_aof();
    server.all_ok(showcase::WRITES);
    let digest = server.digest();
    server.relaunch();
    server.check("SET k v", "OOM ...");
    assert_eq!(server.digest(), digest);
}
