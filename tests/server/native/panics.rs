//! A panic is a clean error, unless it leaves a board changed and not committed.

use crate::support::{Server, wait_until};

const FAULT: &str = "ERR rankboard has met a fault...";

fn server_that_panics_at(point: &str) -> Server {
    let mut server = Server::with(&["appendonly yes", "appendfsync always"]);
    server.ok("LB.MSET game 2 ann 1 bob");
    server.ok(format!("CONFIG SET rankboard.test-panic {point}"));
    server
}

#[test]
fn a_panic_before_any_change_is_an_error_that_changes_nothing() {
    for point in ["parse", "validate"] {
        let mut server = server_that_panics_at(point);
        let digest = server.digest();
        for write in ["LB.INCRBY game 1 ann", "LB.SET new 1 ann", "LB.INCRBYALL game 1 new 1 ann"] {
            server.check(write, FAULT);
        }
        assert_eq!(server.digest(), digest);
        assert_eq!(server.stat("rankboard_panics"), 3);
        server.ok("CONFIG SET rankboard.test-panic no");
        server.check("LB.INCRBY game 1 ann", "[1, '3']");
    }
}

#[test]
fn a_reply_that_breaks_off_is_finished_with_errors() {
    let mut server = server_that_panics_at("reply");
    for mut client in [server.client(), server.resp3()] {
        client.check("LB.CARD game", FAULT);
        // Often enough for the reply cache to try to keep it.
        for _ in 0..10 {
            client.check("LB.TOP game 2", &format!("[[{FAULT}, {FAULT}, {FAULT}], {FAULT}]"));
        }
        client.check("LB.GET game ann", &format!("...'rank'...{FAULT}"));
        client.check("PING", "PONG");
    }
    server.ok("CONFIG SET rankboard.test-panic no");
    server.check("LB.TOP game 2", "[[1, 'ann', '2'], [2, 'bob', '1']]");
}

#[test]
fn a_panic_in_the_reply_to_a_write_leaves_the_write_whole() {
    let mut server = server_that_panics_at("reply");
    server.check("LB.INCRBY game 1 ann", &format!("[{FAULT}, {FAULT}]"));
    server.relaunch();
    server.check("LB.SCORE game ann", "'3'");
}

#[test]
fn a_panic_in_the_middle_of_a_write_stops_the_server() {
    let mut server = server_that_panics_at("write");
    server.send(["LB.INCRBY game 1 ann"]);
    wait_until("the server aborts", || server.log().contains("crashed by signal: 6"));
    server.relaunch();
    server.check("LB.SCORE game ann", "'2'");
}
