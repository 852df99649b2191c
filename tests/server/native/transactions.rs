//! `MULTI` and scripts.

use crate::showcase::{self, READS, WRITES};
use crate::support::{Command, Reply, Server, cmd};

/// Runs every command through `run`, and expects what running them one by one gives.
fn is_like_plain_calls(run: fn(&mut Server, Vec<Command>) -> Vec<Reply>) {
    let calls: Vec<_> = READS.into_iter().chain(WRITES).map(cmd).collect();
    let mut plain = showcase::server(&[]);
    let mut master = showcase::server(&["appendonly yes", "appendfsync always"]);
    let mut replica = master.replica();
    assert_eq!(run(&mut master, calls.clone()), plain.all_ok(calls));
    assert_eq!(master.digest(), plain.digest());
    replica.assert_mirrors(&mut master);
    master.relaunch();
    assert_eq!(master.digest(), plain.digest());
}

#[test]
fn every_command_works_in_a_transaction() {
    is_like_plain_calls(|server, calls| {
        server.all_ok([cmd("MULTI")].into_iter().chain(calls));
        server.ok("EXEC").items().into()
    });
}

#[test]
fn every_command_works_in_a_script() {
    is_like_plain_calls(|server, calls| {
        let script = |call: Command| cmd("EVAL 'return redis.call(unpack(ARGV))' 0").arg(call.0);
        server.all_ok(calls.into_iter().map(script))
    });
}

#[test]
fn a_read_only_script_can_only_read() {
    let mut server = showcase::server(&[]);
    let script = |call| cmd("EVAL_RO 'return redis.call(unpack(ARGV))' 0").words(call);
    server.all_ok(READS.map(script));
    for write in WRITES {
        server.check(script(write), "ERR ...not allowed from read-only scripts...");
    }
}

#[test]
fn an_error_in_a_transaction_or_a_script_spares_the_other_writes() {
    let mut master = Server::start();
    let mut replica = master.replica();
    master.session(
        r#"
        MULTI
        LB.INCRBY game 1 ann
        LB.MINCRBY game 1 bob 9223372036854775807 ann
        LB.INCRBY game 2 ann
        EXEC            -> [[1, '1'], ERR ...overflow..., [1, '3']]
        EVAL 'redis.call("LB.INCRBY", KEYS[1], 4, "ann") redis.call("LB.SET", KEYS[1], "x", "bob")' 1 game
            -> ERR ...not a number...
        LB.TOP game 9   -> [[1, 'ann', '7']]
        "#,
    );
    replica.assert_mirrors(&mut master);
}
