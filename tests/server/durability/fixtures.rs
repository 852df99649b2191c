//! Files that every later version must open. `tests/fixtures/README.md` says how they are made.

use std::fs;
use std::path::{Path, PathBuf};

use super::first_release::{self, LARGE};
use super::ledger::Ledger;
use super::{AOF, decode, encode, second_release};
use crate::showcase;
use crate::support::{Command, Server, cmd};

fn fixture(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures").join(name)
}

/// The test clock is on the files' last day from the start, or the timer would free their periods.
fn start(config: &[&str]) -> Server {
    let mut server = Server::with(config);
    server.session("CLOCK 2026-03-09T12:00Z");
    server
}

fn open(name: &str, config: &[&str], place: fn(&Server) -> PathBuf) -> Server {
    let mut server = start(config);
    server.kill();
    fs::copy(fixture(name), place(&server)).unwrap();
    server.relaunch();
    server
}

fn open_rdb(name: &str) -> Server {
    open(name, &[], |server| server.dir().join("dump.rdb"))
}

fn open_aof(name: &str) -> Server {
    open(name, &AOF, |server| server.aof("incr"))
}

fn commands_in(name: &str) -> Vec<Command> {
    decode(&fs::read(fixture(name)).unwrap())
}

#[test]
fn the_small_files_open() {
    showcase::check_and_write_format_1(&mut open_rdb("format-1/dump.rdb"));
    for name in ["format-1/logged.aof", "format-1/rewritten.aof"] {
        showcase::check_and_write_format_1(&mut open_aof(name));
    }
}

#[test]
fn the_files_of_format_2_open() {
    let aofs = ["format-2/logged.aof", "format-2/rewritten.aof"].into_iter().map(open_aof);
    for mut server in aofs.chain([open_rdb("format-2/dump.rdb")]) {
        second_release::check_and_write(&mut server);
        showcase::check_and_write(&mut server);
    }
}

/// The server has the large data set, takes further writes, and keeps it all in its own format.
fn check_and_write(server: &mut Server, mut ledger: Ledger) {
    first_release::check(&ledger, server);
    first_release::write_more(&mut ledger, server, 0);
    first_release::check(&ledger, server);
    server.restart();
    first_release::write_more(&mut ledger, server, 1);
    first_release::check(&ledger, server);
}

/// The server also has `pending`, an import of the large board that stopped after the first chunk.
fn finish_import_and_write(mut server: Server) {
    server.check("LB.CARD pending", "ERR ...partly imported...");
    server.restart();
    let imports = commands_in("format-1/large/exports.resp").into_iter();
    let chunks =
        imports.filter(|import| import.0[1] == LARGE.as_bytes()).map(|import| import.0[2].clone());
    server.import("pending", &chunks.skip(1).collect::<Vec<_>>());

    let mut ledger = first_release::data_set().played_elsewhere();
    *ledger.board("pending") = ledger.board(LARGE).clone();
    check_and_write(&mut server, ledger);
}

#[test]
fn the_large_rdb_opens() {
    finish_import_and_write(open_rdb("format-1/large/dump.rdb"));
}

#[test]
fn the_large_logged_aof_opens() {
    finish_import_and_write(open_aof("format-1/large/logged.aof"));
}

#[test]
fn the_large_rewritten_aof_opens() {
    finish_import_and_write(open_aof("format-1/large/rewritten.aof"));
}

#[test]
fn the_dump_payloads_are_restored() {
    let mut server = start(&[]);
    server.all_ok(commands_in("format-1/large/dumps.resp"));
    finish_import_and_write(server);
}

#[test]
fn the_export_chunks_are_imported() {
    let mut master = start(&[]);
    let mut replica = master.replica();
    master.all_ok(commands_in("format-1/large/exports.resp"));
    replica.assert_mirrors(&mut master);
    check_and_write(&mut master, first_release::data_set().played_elsewhere());
}

#[test]
#[ignore = "overwrites the large fixtures"]
fn regenerate_format_1() {
    let mut server = Server::released(&[&AOF[..], &["aof-use-rdb-preamble no"]].concat());
    let mut ledger = first_release::data_set();
    ledger.play(&mut server);
    first_release::check(&ledger, &mut server);
    let chunks = server.export(LARGE);
    assert!(chunks.len() > 1);
    server.import("pending", &chunks[..1]);

    let (mut imports, mut restores) = (Vec::new(), Vec::new());
    for key in ledger.boards.keys() {
        imports.extend(server.export(key).iter().map(|chunk| cmd("LB.IMPORT").arg(key).arg(chunk)));
    }
    for key in ledger.boards.keys().chain(&["pending"]) {
        restores.push(cmd("RESTORE").arg(key).arg(0).arg(server.ok(cmd("DUMP").arg(key)).bytes()));
    }
    fs::write(fixture("format-1/large/exports.resp"), encode(&imports)).unwrap();
    fs::write(fixture("format-1/large/dumps.resp"), encode(&restores)).unwrap();
    save_files(server, "format-1/large");
}

#[test]
#[ignore = "overwrites the fixtures of format 2"]
fn regenerate_format_2() {
    let mut server = Server::with(&[&AOF[..], &["aof-use-rdb-preamble no"]].concat());
    showcase::fill(&mut server);
    second_release::fill(&mut server);
    save_files(server, "format-2");
}

fn save_files(mut server: Server, folder: &str) {
    let version = server.info("INFO server", "redis_version").unwrap();
    assert!(version.starts_with("7.0."), "only an RDB of Redis 7.0 opens on every server");
    let folder = fixture(folder);
    fs::copy(server.aof("incr"), folder.join("logged.aof")).unwrap();
    server.rewrite_aof();
    fs::copy(server.aof("base"), folder.join("rewritten.aof")).unwrap();
    server.ok("SAVE");
    fs::copy(server.dir().join("dump.rdb"), folder.join("dump.rdb")).unwrap();
}
