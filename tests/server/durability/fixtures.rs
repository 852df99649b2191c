//! Files that every later version must open. `tests/fixtures/README.md` says how they are made.

use std::fs;
use std::path::{Path, PathBuf};

use crate::showcase;
use crate::support::Server;

fn fixture(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures/format-1").join(name)
}

fn open(name: &str, config: &[&str], place: fn(&Server) -> PathBuf) {
    let mut server = Server::with(config);
    server.kill();
    fs::copy(fixture(name), place(&server)).unwrap();
    server.relaunch();
    showcase::check_and_write(&mut server);
}

#[test]
fn the_rdb_opens() {
    open("dump.rdb", &[], |server| server.dir().join("dump.rdb"));
}

#[test]
fn the_aofs_open() {
    for name in ["logged.aof", "rewritten.aof"] {
        open(name, &["appendonly yes"], |server| server.aof("incr"));
    }
}

#[test]
#[ignore = "overwrites the fixtures"]
fn regenerate() {
    let mut server =
        showcase::server(&["appendonly yes", "appendfsync always", "aof-use-rdb-preamble no"]);
    let version = server.info("INFO server", "redis_version").unwrap();
    assert!(version.starts_with("7.0."), "only an RDB of Redis 7.0 opens on every server");
    fs::copy(server.aof("incr"), fixture("logged.aof")).unwrap();
    server.rewrite_aof();
    fs::copy(server.aof("base"), fixture("rewritten.aof")).unwrap();
    server.ok("SAVE");
    fs::copy(server.dir().join("dump.rdb"), fixture("dump.rdb")).unwrap();
}
