//! `COPY`, `DUMP` and `LB.EXPORT`.

use super::fill_large;
use crate::showcase;
use crate::support::{Client, Server, cmd};

/// Replaces every board by a copy of itself.
fn copies_keep_every_feature(copy: fn(&mut Client, &str, &str)) {
    let mut master = showcase::server(&[]);
    let mut replica = master.replica();
    let digest = master.digest();
    for key in showcase::BOARDS {
        copy(&mut master, key, "copy");
        master.ok(cmd("RENAME copy").arg(key));
    }
    master.session("PEXPIREAT plain @2200-01-01T00:00Z");
    assert_eq!(master.digest(), digest);
    showcase::check_and_write(&mut master);
    replica.assert_mirrors(&mut master);
}

#[test]
fn copy_keeps_every_feature() {
    copies_keep_every_feature(|client, from, to| client.check(cmd("COPY").arg(from).arg(to), "1"));
}

#[test]
fn dump_keeps_every_feature() {
    copies_keep_every_feature(Client::dump_and_restore);
}

#[test]
fn export_keeps_every_feature() {
    copies_keep_every_feature(|client, from, to| {
        let chunks = client.export(from);
        client.import(to, &chunks);
    });
}

#[test]
fn a_copy_shares_nothing_with_its_original() {
    let mut server = showcase::server(&[]);
    server.all_ok(showcase::BOARDS.map(|key| format!("COPY {key} {key} DB 1")));
    let digests = cmd("DEBUG DIGEST-VALUE").arg(&showcase::BOARDS);
    let before = server.ok(&digests);
    server.all_ok(showcase::WRITES.into_iter().chain(["FLUSHDB", "SELECT 1"]));
    assert_eq!(server.ok(digests), before);
}

#[test]
fn an_import_takes_chunks_only_in_order_and_an_export_notices_a_write() {
    let mut server = Server::start();
    server.session("CLOCK 2026-03-09T12:00Z");
    fill_large(&mut server, "game");
    let chunks = server.export("game");
    let import = |index: usize| cmd("LB.IMPORT copy").arg(&chunks[index]);
    server.check(import(1), "ERR ...out of order...");
    server.check(import(0), "OK");
    server.check(import(0), "ERR ...new key...");
    server.check(import(2), "ERR ...out of order...");
    server.check("LB.TOP copy 1", "ERR ...partly imported...");
    server.check("LB.SET copy 1 ann", "ERR ...partly imported...");
    server.import("copy", &chunks[1..]);
    server.check(import(chunks.len() - 1), "ERR ...out of order...");

    let cursor = server.ok("LB.EXPORT game 0")[0].text();
    server.ok("LB.INCRBY game 1 ann");
    server.check(cmd("LB.EXPORT game").arg(cursor), "ERR ...written during the export...");
}
