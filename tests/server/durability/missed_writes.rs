//! A board that has missed a write of its master or its AOF answers nothing, and other boards go on.

use std::fs;

use super::{AOF, decode, encode, fill_large};
use crate::showcase;
use crate::support::{Command, Server, cmd};

/// The server's default, under which it only logs a replicated command that fails.
const IGNORE: &str = "propagation-error-behavior ignore";
const MISSED: &str = "ERR ...missed a write...";

/// Every command that names `game` fails, and a copy of it is no better.
#[track_caller]
fn assert_refuses_game(server: &mut Server) {
    let calls = showcase::READS.into_iter().chain(showcase::WRITES).map(cmd);
    let calls: Vec<_> = calls.filter(|call| call.0[1] == b"game").collect();
    assert!(calls.len() > 15);
    calls.iter().for_each(|call| server.check(call, MISSED));
    server.dump_and_restore("game", "copy");
    for call in [
        "LB.CREATE game",
        "LB.CARD other ACROSS 1 game",
        "LB.INCRBYALL other 1 game 1 ann",
        "LB.MOVE other game ann",
        "LB.CARD copy",
    ] {
        server.check(call, MISSED);
    }
    server.ok("DEL copy");
}

#[track_caller]
fn assert_logged_once(server: &Server) {
    assert_eq!(server.log().matches("the board 'game' has missed a write").count(), 1);
}

/// A master, and a replica that could not apply its writes to `game` after `mishap`.
fn diverged(mishap: &[&str], config: &[&str]) -> (Server, Server) {
    let mut master = Server::start();
    master.session("CLOCK 2026-03-09T12:00Z\n LB.MSET game 1 ann 2 bob\n LB.SET other 1 ann");
    let mut replica = master.replica_with(&[&[IGNORE, "replica-read-only no"], config].concat());
    replica.wait_for_saves();
    replica.all_ok(mishap.iter().copied());
    master.all_ok(["LB.INCRBY game 4 ann", "LB.INCRBYALL game 1 other 1 ann"]);
    replica.catch_up(&mut master);
    (master, replica)
}

#[test]
fn a_replica_notices_whatever_was_done_to_its_copy() {
    let mishaps: [&[&str]; 6] = [
        &["LB.INCRBY game 1 cy"],
        &["LB.HIDE game cy", "LB.UNHIDE game cy"],
        &["LB.REM game ann bob"],
        &["DEL game"],
        &["DEL game", "LB.MSET game 1 ann 2 bob"],
        &["COPY other game REPLACE"],
    ];
    for mishap in mishaps {
        let (_master, mut replica) = diverged(mishap, &[]);
        assert_refuses_game(&mut replica);
        assert_logged_once(&replica);
        replica.check("LB.SCORE other ann", "'2'");
    }
}

#[test]
fn a_replica_notices_that_a_new_board_or_an_import_has_met_one_of_its_own() {
    let mut master = Server::start();
    let mut replica = master.replica_with(&[IGNORE, "replica-read-only no"]);
    replica.all_ok(["LB.SET written 1 ann", "LB.SET imported 1 ann"]);
    master.ok("LB.SET written 2 bob");
    let chunks = master.export("written");
    master.import("imported", &chunks);
    replica.catch_up(&mut master);
    replica.check("LB.CARD written", MISSED);
    replica.check("LB.CARD imported", MISSED);
}

#[test]
fn the_mark_outlasts_a_promotion_a_restart_and_a_rewrite() {
    let aof = [&AOF[..], &["aof-use-rdb-preamble no"]].concat();
    for (mishap, config) in
        [("LB.SET game 1 cy", &[][..]), ("LB.SET game 1 cy", &aof), ("DEL game", &aof)]
    {
        let (mut master, mut heir) = diverged(&[mishap], config);
        heir.take_over(&mut master);
        assert_refuses_game(&mut heir);
        heir.restart();
        assert_refuses_game(&mut heir);
        heir.rewrite_aof();
        heir.relaunch();
        assert_refuses_game(&mut heir);
        heir.replica().check("LB.CARD game", MISSED);
        heir.check("LB.INCRBY other 1 ann", "[1, '3']");
    }
}

#[test]
fn deleting_restoring_or_a_full_resync_ends_it() {
    let remedies: [fn(&mut Server, &mut Server); 3] = [
        |master, _| _ = master.all_ok(["DEL game", "LB.SET game 6 ann"]),
        |master, _| master.dump_and_restore("game", "game"),
        |master, replica| {
            replica.ok("REPLICAOF NO ONE");
            replica.follow(master);
        },
    ];
    for remedy in remedies {
        let (mut master, mut replica) = diverged(&["LB.SET game 1 cy"], &[]);
        replica.check("LB.SCORE game ann", MISSED);
        remedy(&mut master, &mut replica);
        master.ok("LB.INCRBY game 1 ann");
        replica.assert_mirrors(&mut master);
        replica.check("LB.SCORE game ann", "'7'");
    }
}

/// Restarts after `harm` has had the commands of one AOF file and the position of one on `game`.
fn harm_aof(server: &mut Server, file: &str, nth: usize, harm: fn(&mut Vec<Command>, usize)) {
    server.kill();
    let path = server.aof(file);
    let mut commands = decode(&fs::read(&path).unwrap());
    let is_on_game = |index: &usize| commands[*index].0.get(1).is_some_and(|key| key == b"game");
    let index = (0..commands.len()).filter(is_on_game).nth(nth).unwrap();
    harm(&mut commands, index);
    fs::write(path, encode(&commands)).unwrap();
    server.relaunch();
}

/// A line is cut out, is repeated, loses its end, or claims an unknown format.
const HARMS: [fn(&mut Vec<Command>, usize); 4] = [
    |commands, index| _ = commands.remove(index),
    |commands, index| commands.insert(index, commands[index].clone()),
    |commands, index| _ = commands[index].0[2].pop(),
    |commands, index| commands[index].0[2][0] = 99,
];

#[test]
fn a_harmed_line_of_the_aof_is_noticed() {
    for (nth, harm) in (0..2).flat_map(|nth| HARMS.map(|harm| (nth, harm))) {
        let mut server = Server::with(&[&AOF[..], &[IGNORE]].concat());
        server.session("CLOCK 2026-03-09T12:00Z");
        server
            .all_ok(["game", "other"].repeat(3).iter().map(|key| format!("LB.INCRBY {key} 1 ann")));
        harm_aof(&mut server, "incr", nth, harm);
        assert_refuses_game(&mut server);
        assert_logged_once(&server);
        server.check("LB.INCRBY other 1 ann", "[1, '4']");

        // The harmed line is still in the file, but so is what mends the board.
        server.all_ok(["DEL game", "LB.SET game 9 ann"]);
        server.relaunch();
        server.check("LB.SCORE game ann", "'9'");
    }
}

#[test]
fn a_harmed_chunk_of_a_rewritten_aof_is_noticed() {
    for (nth, harm) in (0..2).flat_map(|nth| HARMS.map(|harm| (nth, harm))) {
        let mut server = Server::with(&[&AOF[..], &[IGNORE, "aof-use-rdb-preamble no"]].concat());
        server.session("CLOCK 2026-03-09T12:00Z\n LB.SET other 1 ann");
        fill_large(&mut server, "game");
        server.rewrite_aof();
        harm_aof(&mut server, "base", nth, harm);
        assert_refuses_game(&mut server);
        assert_logged_once(&server);
        server.check("LB.SCORE other ann", "'1'");
    }
}

#[test]
fn what_a_client_sends_marks_nothing() {
    let mut master = Server::with(&AOF);
    let mut replica = master.replica_with(&["replica-read-only no"]);
    master.ok("LB.SET game 1 ann");
    replica.catch_up(&mut master);
    let applied = decode(&fs::read(master.aof("incr")).unwrap()).pop().unwrap();
    for server in [&mut master, &mut replica] {
        let digest = server.digest();
        for call in [
            applied.clone(),
            cmd("LB.APPLY game x"),
            cmd("LB.IMPORT game x"),
            cmd("LB.APPLY new x"),
        ] {
            server.check(call, "ERR ...");
        }
        assert_eq!(server.digest(), digest);
        server.check("LB.SCORE game ann", "'1'");
    }
}
