//! Users, categories and key patterns.

use crate::showcase::{self, READS, WRITES};
use crate::support::{Client, Server};

fn user(server: &mut Server, rules: &str) -> Client {
    server.ok(format!("ACL SETUSER user reset on nopass {rules}"));
    let mut client = server.client();
    client.ok("AUTH user any");
    client
}

fn writes() -> impl Iterator<Item = &'static str> {
    WRITES.into_iter().chain(["LB.IMPORT game chunk", "LB.APPLY game changes"])
}

#[track_caller]
fn assert_reads_only(mut client: Client) {
    client.all_ok(READS);
    writes().for_each(|write| client.check(write, "NOPERM ..."));
}

#[test]
fn a_read_only_key_pattern_allows_every_read_and_no_write() {
    assert_reads_only(user(&mut showcase::server(&[]), "+@all %R~*"));
}

#[test]
fn a_write_only_key_pattern_reveals_nothing() {
    let mut server = showcase::server(&[]);
    let mut client = user(&mut server, "+@all %W~*");
    READS.into_iter().chain(writes()).for_each(|call| client.check(call, "NOPERM ..."));
}

#[test]
fn commands_are_in_categories_where_the_server_allows_it() {
    let mut server = showcase::server(&[]);
    if server.info("INFO server", "redis_version").unwrap().starts_with("7.0.") {
        // No category grants a module's commands there.
        user(&mut server, "+@read ~*").check(READS[0], "NOPERM ...");
        return;
    }
    assert_reads_only(user(&mut server, "+@read ~*"));
    if server.ok("ACL CAT").matches("...'rankboard'...") {
        let mut client = user(&mut server, "+@rankboard ~*");
        client.all_ok(READS.into_iter().chain(WRITES));
        client.check("ZCARD zset", "NOPERM ...");
    } else {
        assert_eq!(server.info("INFO server", "redis_version").unwrap()[..4], *"7.2.");
    }
}

#[test]
fn a_forbidden_last_key_stops_a_write() {
    let mut server = Server::start();
    server.all_ok(["LB.SET mine:1 1 ann", "LB.SET theirs 1 bob", "ZADD lent 1 cy", "ZADD z 1 cy"]);
    let digest = server.digest();
    let mut client = user(&mut server, "+@all ~mine:* %R~lent");
    client.session(
        "
        LB.INCRBYALL mine:1 1 theirs 1 ann                -> NOPERM ...
        LB.INCRBYALL mine:1 3 mine:2 mine:3 theirs 1 ann  -> NOPERM ...
        LB.INCRBYALL theirs 0 1 ann                       -> NOPERM ...
        # The server cannot read this count, and the module can.
        LB.INCRBYALL mine:1 02 mine:2 theirs 1 ann        -> NOPERM ...
        LB.MOVE mine:1 theirs ann                         -> NOPERM ...
        LB.MOVE theirs mine:1 bob                         -> NOPERM ...
        LB.FROMZSET mine:1 z                              -> NOPERM ...
        ",
    );
    assert_eq!(server.digest(), digest);
    client.check("LB.FROMZSET mine:1 lent", "1");
    client.check("LB.INCRBYALL mine:1 1 mine:2 1 theirs", "[[3, '1'], [1, '1']]");
}

#[test]
fn a_global_read_needs_every_board_even_in_a_transaction_or_a_script() {
    let mut server = Server::start();
    server.all_ok(["LB.SET b:0 1 ann", "LB.SET b:1 2 bob", "LB.SET b:2 3 cy"]);
    server.ok(r#"FUNCTION LOAD '#!lua name=boards\nredis.register_function("card", function(k, a) return redis.call("LB.CARD", k[1], "BUCKETS", a[1]) end)'"#);
    user(&mut server, "+@all ~b:0 %R~b:1 %W~b:2").session(
        r#"
        LB.CARD b:0 BUCKETS 2           -> 2
        LB.CARD b:0 BUCKETS 3           -> NOPERM ...'b:2'...
        LB.TOP b:0 9 ACROSS 2 b:1 b:2   -> NOPERM ...'b:2'...
        LB.CARD b:0 ACROSS 1 missing    -> NOPERM ...
        MULTI
        LB.CARD b:0 BUCKETS 2
        LB.CARD b:0 BUCKETS 3
        EXEC                            -> [2, NOPERM ...]
        EVAL 'return redis.call("LB.CARD", KEYS[1], "BUCKETS", 2)' 1 b:0 -> 2
        EVAL 'return redis.call("LB.CARD", KEYS[1], "BUCKETS", 3)' 1 b:0 -> NOPERM ...
        FCALL card 1 b:0 2              -> 2
        FCALL card 1 b:0 3              -> NOPERM ...
        "#,
    );
}

#[test]
fn every_global_read_is_checked_against_the_users_patterns() {
    let mut server = Server::start();
    let mut client = user(&mut server, "+@all %R~b:[01]");
    for read in [
        "LB.RANK b:0 ann",
        "LB.SCORE b:0 ann",
        "LB.GET b:0 ann",
        "LB.TOP b:0 1",
        "LB.RANGE b:0 1 1",
        "LB.PAGE b:0 0 1",
        "LB.AROUND b:0 ann 1 1",
        "LB.AMONG b:0 MEMBERS 1 ann",
        "LB.CARD b:0",
        "LB.COUNT b:0 1 2",
        "LB.RANKOF b:0 1",
    ] {
        client.ok(format!("{read} BUCKETS 2"));
        client.check(format!("{read} BUCKETS 3"), "NOPERM ...'b:2'...");
    }
}

#[test]
fn a_selector_for_another_command_opens_no_board() {
    let mut server = Server::start();
    server.ok("LB.SET secret 1 ann");
    user(&mut server, "+lb.top ~public '(+exists ~secret)'")
        .check("LB.TOP public 1 ACROSS 1 secret", "NOPERM ...");
}

#[test]
fn taking_a_category_away_stops_writes_on_every_server() {
    let mut server = showcase::server(&[]);
    let script = r#"EVAL 'return redis.call("LB.INCRBY", KEYS[1], 1, "ann")' 1 fresh"#;
    assert_reads_only(user(&mut server, "+@all -@write ~*"));
    server.check("ACL LOG 1", "...'command'...");
    assert!(user(&mut server, "+@all -@write ~*").call(script).is_error());
    user(&mut server, "+@all -@write ~* '(+@write ~mine)'").check("LB.SET b 1 m", "NOPERM ...");
    server.check("EXISTS fresh b", "0");

    let mut careful = user(&mut server, "+@all -@dangerous ~*");
    careful.ok("LB.INCRBY fresh 1 ann");
    careful.check("LB.APPLY game changes", "NOPERM ...");
    careful.ok(script);
    for rules in ["+lb.incrby ~*", "+@all -@string ~fresh", "+@all -@sortedset ~*"] {
        user(&mut server, rules).ok("LB.INCRBY fresh 1 ann");
    }
}

#[test]
fn a_connection_that_has_written_stops_when_it_loses_the_right() {
    let mut server = Server::start();
    server.ok("ACL SETUSER reader on nopass +@all -@write ~*");
    for change in [
        &["AUTH reader any"][..],
        &["HELLO 2 AUTH reader any"],
        &["ACL SETUSER user -@write"],
        &["MULTI", "LB.SET b 1 m", "ACL SETUSER user -@write", "EXEC"],
    ] {
        let mut client = user(&mut server, "+@all ~*");
        client.ok("LB.SET b 1 m");
        client.all_ok(change.iter().copied());
        client.check("LB.SET b 2 m", "NOPERM ...");
    }
}

#[test]
fn a_read_only_default_user_stops_neither_a_master_nor_the_aof() {
    let config =
        ["appendonly yes", "appendfsync always", "user default on nopass ~* &* +@all -@write"];
    let mut master = Server::with(&config);
    let mut replica = master.replica_with(&config[2..]);
    user(&mut master, "+@all ~*").ok("LB.SET b 1 m");
    replica.catch_up(&mut master);
    replica.check("LB.CARD b", "1");
    master.relaunch();
    master.check("LB.CARD b", "1");
}

#[test]
fn odd_patterns_open_no_other_board_and_the_refusal_is_logged() {
    let mut server = Server::start();
    server.ok("LB.SET secret 1 ann");
    for rules in ["+@all ~? ~", "+@all ~ ~[^s]*", "+@all ~? '(+lb.top ~)'"] {
        server.ok("ACL LOG RESET");
        user(&mut server, rules).check("LB.TOP a 5 ACROSS 1 secret", "NOPERM ...'secret'...");
        server.check("ACL LOG", "...'reason', 'key'...'object', 'secret', 'username', 'user'...");
    }
}

#[test]
fn every_spelling_of_a_count_has_its_keys_checked() {
    let mut server = Server::start();
    for rules in ["+@all ~mine %R~theirs", "+@all ~mine '(+get ~theirs)'"] {
        let mut client = user(&mut server, rules);
        for keys in ["theirs 0", "theirs 00", "theirs 01 mine", "mine 1 theirs", "mine 001 theirs"]
        {
            client.check(format!("LB.INCRBYALL {keys} 1 m"), "NOPERM ...");
        }
        for count in ["+1", "-1", "1.0", "' 1'", "4294967297"] {
            client.check(format!("LB.INCRBYALL mine {count} theirs 1 m"), "ERR ...");
        }
    }
    server.check("DBSIZE", "0");
}

#[test]
fn a_user_of_one_database_makes_global_reads_there() {
    let mut server = Server::start();
    // Only Valkey 9.1 and later have the rule.
    let has_rule = !server.call("ACL SETUSER probe db=1").is_error();
    let database = if has_rule { "db=1" } else { "" };
    server.all_ok(["SELECT 1", "LB.SET b:0 1 ann", "LB.SET b:1 2 bob"]);
    for rules in ["~*", "~b:*", "~b:* '(+get ~other)'"] {
        let mut client = user(&mut server, &format!("+@all {database} {rules}"));
        client.session("SELECT 1\nLB.CARD b:0 BUCKETS 2 -> 2\nLB.INCRBYALL b:0 1 b:9 0 ann");
    }
}
