//! Every way in which a board gets from one server process to another.

use super::{server, server_with};
use crate::support::{Server, cmd};

/// Fills a server by a script, and gives a master that has got the board `k` from it.
type Transfer = fn(&str) -> Server;

const AOF: [&str; 3] = ["appendonly yes", "appendfsync always", "aof-use-rdb-preamble no"];

const TRANSFERS: [(&str, Transfer); 7] = [
    ("an RDB file", |script| {
        let mut server = filled(&[], script);
        server.restart();
        server
    }),
    ("the AOF", |script| {
        let mut server = filled(&AOF, script);
        server.relaunch();
        server
    }),
    ("a rewritten AOF", |script| {
        let mut server = filled(&AOF, script);
        server.rewrite_aof();
        server.relaunch();
        server
    }),
    ("a full sync", |script| {
        let mut master = filled(&[], script);
        let mut replica = master.replica();
        replica.take_over(&mut master);
        replica
    }),
    ("the replication stream", |script| {
        let mut master = server();
        let mut replica = master.replica();
        master.session(script);
        replica.assert_mirrors(&mut master);
        replica.take_over(&mut master);
        replica
    }),
    ("RESTORE", |script| {
        let mut target = server();
        target.ok(cmd("RESTORE k 0").arg(filled(&[], script).ok("DUMP k").bytes()));
        target
    }),
    ("LB.IMPORT", |script| {
        let mut target = server();
        target.import("k", &filled(&[], script).export("k"));
        target
    }),
];

fn filled(config: &[&str], script: &str) -> Server {
    let mut server = server_with(config);
    server.session(script);
    server
}

/// Runs `before` on one server, and `after` on a server that got the board `k` from it, once for
/// each kind of transfer. If `before` moves the clock, `after` must set it too.
pub fn across_each_transfer(before: &str, after: &str) {
    for (name, transfer) in TRANSFERS {
        println!("through {name}");
        transfer(before).session(after);
    }
}
