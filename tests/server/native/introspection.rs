//! `COMMAND`, `INFO` and `CONFIG`.

use crate::showcase::{self, READS, SET_CALLS, WRITES};
use crate::support::{Reply, Server, cmd, wait_until};

/// The keywords among `arguments`, at any depth.
fn tokens(arguments: &Reply) -> Vec<String> {
    let of_one = |argument: &Reply| match argument.field("type").text().as_str() {
        "pure-token" => vec![argument.field("token").text()],
        "block" | "oneof" => tokens(argument.field("arguments")),
        _ => Vec::new(),
    };
    arguments.items().iter().flat_map(of_one).collect()
}

#[test]
fn every_command_is_documented_with_its_keywords() {
    let mut server = Server::start();
    for call in READS.into_iter().chain(WRITES).chain(SET_CALLS) {
        let (name, arguments) = call.split_once(' ').unwrap();
        let docs = server.ok(cmd("COMMAND DOCS").arg(name));
        for field in ["summary", "since", "complexity"] {
            assert!(!docs[1].field(field).text().is_empty(), "{name} has no {field}");
        }
        let hints = docs[1].field("arguments");
        assert_eq!(hints[0].field("type").text(), "key");
        let is_keyword = |word: &&str| word.bytes().all(|byte| byte.is_ascii_uppercase());
        for keyword in arguments.split(' ').filter(is_keyword) {
            assert!(tokens(hints).contains(&keyword.into()), "{name} has no hint for {keyword}");
        }
    }
}

#[test]
fn the_server_knows_each_commands_keys_and_flags() {
    let mut server = Server::start();
    for read in READS {
        let key = read.split(' ').nth(1).unwrap();
        server.check(
            format!("COMMAND GETKEYSANDFLAGS {read}"),
            &format!("[['{key}', [RO, access]]]"),
        );
        server
            .check(cmd("COMMAND INFO").arg(&cmd(read).0[0]), "...[readonly, module], 1, 1, 1,...");
    }
    for write in WRITES {
        let flags = "[[..., [RW, access, update]]...";
        server.check(format!("COMMAND GETKEYSANDFLAGS {write}"), flags);
    }
    server.session(
        "
        COMMAND GETKEYSANDFLAGS LB.MOVE a b m  -> [['a', [RW, access, update]], ['b', [RW, access, update]]]
        COMMAND GETKEYSANDFLAGS LB.FROMZSET a z -> [['a', [RW, access, update]], ['z', [RO, access]]]
        COMMAND GETKEYSANDFLAGS LB.STORE a b   -> [['a', [RW, access, update]], ['b', [RO, access]]]
        COMMAND GETKEYS LB.INCRBYALL a 2 b c 1 m -> ['a']
        COMMAND GETKEYS LB.INCRBYALL a 0 1 m     -> ['a']
        COMMAND INFO LB.MOVE                     -> ...module], 1, 2, 1,...
        LB.RENDER                                -> ERR ...own use
        ",
    );
}

#[test]
fn both_protocols_give_the_same_replies_but_for_maps() {
    fn flatten(reply: Reply) -> Reply {
        match reply {
            Reply::Map(pairs) => pairs.into_iter().flat_map(<[_; 2]>::from).map(flatten).collect(),
            Reply::Array(items) => items.into_iter().map(flatten).collect(),
            other => other,
        }
    }
    let (mut resp2, mut other) = (showcase::server(&[]), showcase::server(&[]));
    let mut resp3 = other.resp3();
    resp3.check("LB.GET race bob", "{'rank': 1, 'score': '61.5#7', ...}");
    resp3.check("LB.INFO game", "{...'offsets': {'kafka': '42', 'stream': '1700000000000-3'}...}");
    for call in READS.into_iter().chain(WRITES).chain(SET_CALLS) {
        assert_eq!(flatten(resp3.ok(call)), resp2.ok(call), "{call}");
        // A tick takes a stamp, so both servers must make theirs at the same point.
        [&mut resp2, &mut other].into_iter().for_each(|server| server.settle());
    }
}

fn totals(server: &mut Server) -> [i64; 3] {
    ["boards", "entries", "bytes"].map(|field| server.stat(&format!("rankboard_{field}")))
}

#[test]
fn info_counts_boards_entries_repeats_and_rejections() {
    let mut server = Server::start();
    server.session(
        "
        CLOCK 2026-03-09T12:00Z
        LB.CREATE game DAILY 2
        LB.INCRBY game 1 ann ID once
        LB.INCRBY game 1 ann ID once
        LB.FEED game queue 1 * 1 bob 2 * oops bob
        LB.FEED game queue 1 * 1 bob 2 * oops bob
        LB.HIDE game bob
        LB.SET plain 1 ann
        INFO rankboard -> '# rankboard\\r\\nrankboard_boards:2\\r\\n...
        ",
    );
    let bytes =
        ["game", "plain"].map(|key| server.ok(cmd("LB.INFO").arg(key)).field("bytes").int());
    assert_eq!(totals(&mut server), [2, 5, bytes[0] + bytes[1]]);
    assert_eq!(
        [server.stat("rankboard_repeats"), server.stat("rankboard_rejected_events")],
        [3, 1]
    );
}

#[test]
fn info_returns_to_zero_however_boards_go() {
    let mut master = Server::start();
    let mut replica = master.replica();
    let on_each = |line: &str| {
        let keys = showcase::BOARDS.into_iter().chain(["pending", "new"]);
        keys.map(|key| line.replace("key", key)).collect::<Vec<_>>()
    };
    let endings = [
        on_each("DEL key"),
        on_each("UNLINK key"),
        on_each("SET key string"),
        on_each("PEXPIRE key 1"),
        [on_each("COPY key last REPLACE"), on_each("RENAME key last"), on_each("DEL last")]
            .concat(),
        vec!["DEBUG RELOAD".into(), "FLUSHALL ASYNC".into()],
    ];
    for ending in endings {
        master.ok("FLUSHALL");
        showcase::fill(&mut master);
        master.all_ok(WRITES);
        assert_eq!(master.stat("rankboard_boards"), 15);
        master.all_ok(ending);
        wait_until("the master counts nothing", || totals(&mut master) == [0; 3]);
        replica.catch_up(&mut master);
        wait_until("the replica counts nothing", || totals(&mut replica) == [0; 3]);
    }
}

#[test]
fn settings_are_checked_applied_and_rewritten() {
    let mut server = Server::with(&["rankboard.cluster-timeout 250"]);
    server.session(
        "
        CONFIG GET rankboard.cluster-timeout    -> [..., '250']
        CONFIG GET rankboard.max-reply-rows     -> [..., '10000']
        CONFIG GET rankboard.reply-cache-bytes  -> [..., '4194304']
        CONFIG SET rankboard.plain-boards maybe       -> ERR ...
        CONFIG SET rankboard.max-reply-rows 0         -> ERR ...
        CONFIG SET rankboard.max-reply-rows 1000001   -> ERR ...
        CONFIG SET rankboard.cluster-timeout 0        -> ERR ...
        CONFIG SET rankboard.reply-cache-bytes 2gb    -> ERR ...
        CONFIG SET rankboard.max-reply-rows 2 rankboard.reply-cache-bytes 1mb
        LB.MSET game 1 a 2 b 3 c
        LB.TOP game 3                           -> ERR ...LB.PAGE
        CONFIG SET rankboard.plain-boards no
        CONFIG REWRITE
        ",
    );
    server.restart();
    server.session(
        "
        CONFIG GET rankboard.cluster-timeout    -> [..., '250']
        CONFIG GET rankboard.reply-cache-bytes  -> [..., '1048576']
        LB.SET new 1 a                          -> ERR ...LB.CREATE...
        LB.TOP game 3                           -> ERR ...LB.PAGE
        LB.TOP game 2                           -> [[1, 'c', '3'], [2, 'b', '2']]
        ",
    );
}

#[test]
fn the_module_loads_once_at_run_time_and_without_the_test_clock() {
    let path = Server::start().ok("MODULE LIST").items().iter().find_map(|module| {
        module.field("name").matches("'rankboard'").then(|| module.field("path").text())
    });
    let load = cmd("MODULE LOAD").arg(path.unwrap());
    let mut server = Server::without_module(&["enable-module-command yes"]);
    server.check(load.clone().arg("nonsense"), "ERR ...");
    server.check(&load, "OK");
    server.check(&load, "ERR ...");
    server.check("MODULE UNLOAD rankboard", "ERR ...data types...");
    server.check("CONFIG SET rankboard.test-clock 1", "ERR ...");
    server.check("LB.SET game 1 ann", "[1, '1']");
}
