//! The timer finds a board however it has come to its key.

use super::{NONE, create_daily, events_at, noon, start};
use crate::support::{Server, cmd, wait_until};

/// Runs `commands` on a server whose board `game` the timer has seen, and then ends the day.
#[track_caller]
fn assert_ends(config: &[&str], commands: impl FnOnce(&mut Server), keys: &[&str]) {
    let mut server = start(config);
    create_daily(&mut server, "game");
    server.settle();
    commands(&mut server);
    let expected: Vec<_> = keys.iter().map(|key| format!("lb.ended.daily {key}")).collect();
    assert_eq!(events_at(&mut server, noon(3)), expected);
    assert_eq!(events_at(&mut server, noon(4)), NONE);
    // A flush may free its boards on another thread.
    wait_until("no entry is left", || server.stat("rankboard_entries") == 0);
}

#[test]
fn through_the_commands_on_keys() {
    for (script, keys) in [
        ("RENAME game new", &["new"][..]),
        ("RENAMENX game new", &["new"]),
        ("RENAME game game", &["game"]),
        ("MULTI \n RENAME game new \n RENAME new newer \n SET new text \n EXEC", &["newer"]),
        ("EVAL redis.call(ARGV[1],KEYS[1],KEYS[2]) 2 game new RENAME", &["new"]),
        ("LB.CREATE new YEARLY 1 \n RENAME game new", &["new"]),
        ("MOVE game 5", &["game"]),
        ("COPY game new \n COPY game far DB 9", &["far", "game", "new"]),
        ("LB.CREATE new YEARLY 1 \n COPY game new REPLACE", &["game", "new"]),
        ("COPY game new DB 1 \n SWAPDB 0 1 \n SWAPDB 1 2", &["game", "new"]),
        ("COPY game new DB 1 \n FLUSHDB \n SET game text", &["new"]),
        ("FLUSHALL", &[]),
        ("DEL game \n SET old text \n RENAME old game", &[]),
    ] {
        println!("{script}");
        assert_ends(&[], |server| server.session(script), keys);
    }
}

#[test]
fn through_renames_that_lie_far_apart() {
    let rename_twice = |server: &mut Server| {
        server.ok("RENAME game new");
        events_at(server, noon(2) + 1);
        server.ok("RENAME new newer");
    };
    assert_ends(&[], rename_twice, &["newer"]);
}

#[test]
fn among_many_keys() {
    let rename = |server: &mut Server| server.session("DEBUG POPULATE 100000 \n RENAME game new");
    assert_ends(&[], rename, &["new"]);
}

#[test]
fn without_changing_the_database_of_a_client() {
    let mut server = start(&[]);
    create_daily(&mut server, "game");
    server.session(
        "RENAME game new \n SET text x \n COPY text far DB 1 \n MOVE text 2 \n EXISTS new -> 1",
    );
}

#[test]
fn under_names_of_any_length() {
    let long = "x".repeat(20_000);
    let names = [String::new(), long[..8200].into(), format!("{long}a"), format!("{long}b")];
    let copy = |server: &mut Server| {
        server.all_ok(names.iter().map(|name| cmd("COPY game").arg(name)));
        server.ok("DEL game");
    };
    assert_ends(&[], copy, &names.each_ref().map(String::as_str));
}

#[test]
fn through_restore_and_import() {
    let transfer = |server: &mut Server| {
        let (dump, chunk) = (server.ok("DUMP game"), server.export("game"));
        server.ok(cmd("RESTORE restored 0").arg(dump.bytes()));
        server.ok(cmd("RESTORE game 0").arg(dump.bytes()).arg("REPLACE"));
        server.ok(cmd("LB.IMPORT imported").arg(chunk));
    };
    assert_ends(&[], transfer, &["game", "imported", "restored"]);
}

#[test]
fn through_every_kind_of_loading() {
    for config in [&[][..], &["appendonly yes"], &["appendonly yes", "aof-use-rdb-preamble no"]] {
        let reload = |server: &mut Server| {
            server.ok("COPY game far DB 3");
            if !config.is_empty() {
                server.rewrite_aof();
            }
            create_daily(server, "old");
            server.ok("RENAME old new");
            server.restart();
        };
        assert_ends(config, reload, &["far", "game", "new"]);
    }
    assert_ends(&[], |server| server.session("DEBUG RELOAD"), &["game"]);
}
