//! The commands that work on a key of any type.

use crate::showcase;
use crate::support::{Server, micros, wait_until};

#[test]
fn boards_are_renamed_moved_and_swapped_whole() {
    let mut master = showcase::server(&[]);
    let mut replica = master.replica();
    master.session(
        "
        TYPE game                       -> rankboard
        SCAN 0 MATCH ga* COUNT 100 TYPE rankboard -> ['0', ['game']]
        GET game                        -> WRONGTYPE ...
        ZADD game 1 ann                 -> WRONGTYPE ...
        RENAME game elsewhere
        MOVE elsewhere 1                -> 1
        LB.CARD game                    -> 0
        SELECT 1
        RENAME elsewhere game
        LB.CARD game ACROSS 1 league    -> 3
        MOVE game 0                     -> 1
        SWAPDB 0 1
        ",
    );
    showcase::check_and_write(&mut master);
    replica.assert_mirrors(&mut master);
}

#[test]
fn a_write_keeps_the_ttl_and_an_emptied_board_loses_it() {
    Server::start().session(
        "
        LB.SET game 1 ann
        PEXPIREAT game @2200-01-01T00:00Z
        LB.INCRBY game 1 ann
        LB.HIDE game ann
        LB.UNHIDE game ann
        PEXPIRETIME game    -> @2200-01-01T00:00Z
        LB.REM game ann
        EXISTS game         -> 0
        LB.SET game 1 ann
        TTL game            -> -1
        ",
    );
}

#[test]
fn an_expired_board_is_missing_to_whichever_command_meets_it_first() {
    let mut master = Server::with(&["appendonly yes", "appendfsync always"]);
    master.session("CLOCK 2026-03-09T12:00Z \n DEBUG SET-ACTIVE-EXPIRE 0");
    let mut replica = master.replica();
    let (plain, created) = ("LB.HIDE old bob", "LB.CREATE old DAILY 2");
    for (board, call, expected) in [
        (created, "LB.CARD old", "0"),
        (created, "LB.CARD other ACROSS 1 old", "0"),
        (created, "LB.MOVE old other ann", "0"),
        (created, "LB.REMFROM old daily ann", "0"),
        (created, "LB.CLEAR old all", "OK"),
        (plain, "LB.INCRBY old 1 ann", "[1, '1']"),
        (plain, "LB.INCRBYALL other 1 old 1 ann", "[[1, '1'], [1, '1']]"),
        (created, "LB.INCRBYALL other 1 old 1 ann", "ERR ...LB.CREATE..."),
        (created, "LB.CREATE old ORDER asc", "1"),
    ] {
        master.all_ok(["FLUSHALL", board, "LB.INCRBY old 5 ann"]);
        // A visit of the timer would be the first to meet it.
        master.settle();
        let expired = master.stat("expired_keys");
        master.ok("PEXPIRE old 100");
        std::thread::sleep(std::time::Duration::from_millis(110));
        master.check(call, expected);
        assert_eq!(master.stat("expired_keys"), expired + 1);
        replica.assert_mirrors(&mut master);
    }
    master.relaunch();
    assert_eq!(master.digest(), replica.digest());
}

#[test]
fn a_write_pause_holds_writes_and_lets_reads_through() {
    let mut master = showcase::server(&[]);
    let mut replica = master.replica();
    // Work that is due, which neither a read nor the timer may do during the pause.
    master.session("PEXPIRE bans 1 \n CLIENT PAUSE 600000 WRITE");
    master.set_clock_unsettled(micros("2026-03-10T12:00Z"));
    let mut writer = master.client();
    writer.send(["LB.INCRBY game 1 ann"]);
    wait_until("the write is held", || master.stat("blocked_clients") == 1);
    for _ in 0..5 {
        master.all_ok(showcase::READS.into_iter().chain(["LB.INFO bans"]));
    }
    master.check("LB.SCORE game ann", "'9'");
    master.ok("CLIENT UNPAUSE");
    assert!(writer.receive().matches("[1, '10']"));
    // Otherwise the server might expire it between the two digests.
    master.check("EXISTS bans", "0");
    replica.assert_mirrors(&mut master);
}
