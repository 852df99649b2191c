//! What a cluster refuses for good: boards that do not fit, callers who may not read or cannot wait,
//! and writes across slots.

use super::ladder::{BUCKETS, Ladder, global};
use super::{key_on, messages_sent, start};
use crate::support::{Server, cmd, micros};

#[test]
fn a_board_that_does_not_fit_is_an_error_on_any_node() {
    let mut cluster = start(0, &[]);
    let [home, near] = ["home", "near"].map(|prefix| key_on(&mut cluster, 0, prefix));
    let [far, fit] = [1, 2].map(|node| key_on(&mut cluster, node, "far"));
    cluster.set_clock(micros("2026-08-22T12:00Z"));
    for key in [&home, &fit] {
        cluster.call(format!("LB.CREATE {key} DAILY 7"));
        assert!(cluster.call(format!("LB.INCRBY {key} 5 m2000")).matches("[1, '5']"));
    }
    for (create, args, period, error) in [
        ("LB.CREATE", "DAILY 7 ORDER asc", "total", "ERR ...differ in ORDER..."),
        ("LB.CREATE", "DAILY 7 ORDER desc#desc", "total", "ERR ...differ in ORDER..."),
        ("LB.CREATE", "DAILY 7 TZ Asia/Tokyo", "total", "ERR ...differ in TZ..."),
        ("LB.CREATE", "DAILY 7 DAYSTART 04:00", "total", "ERR ...differ in DAYSTART..."),
        ("LB.CREATE", "DAILY 7 WEEKSTART sunday", "total", "ERR ...differ in WEEKSTART..."),
        ("LB.CREATE", "DAILY 7 CAP 5", "total", "ERR a capped board ..."),
        ("LB.CREATE", "WEEKLY 7", "daily", "ERR the board has no daily period..."),
        ("LB.CREATE", "DAILY 2", "daily-3", "ERR ...no longer kept..."),
        ("ZADD", "1 ann", "total", "WRONGTYPE ..."),
    ] {
        for odd in [&near, &far] {
            assert!(cluster.call(format!("{create} {odd} {args}")).matches("1"));
            let scope = format!("PERIOD {period} ACROSS 2 {odd} {fit}");
            let rowless = [("TOP", "0"), ("RANGE", "5 2"), ("AMONG", "MEMBERS 0")];
            let rowless = rowless.map(|(name, args)| global(name, &home, args));
            for read in Ladder::reads(&home).into_iter().map(|(read, _)| read).chain(rowless) {
                let read = read.replace(&format!("BUCKETS {BUCKETS}"), &scope);
                cluster.nodes[0].check(read, &format!("{error} (board '{odd}')"));
            }
            cluster.call(cmd("DEL").arg(odd));
        }
    }

    // The key says which season is the current one, and the other boards must have it.
    for (key, season) in [(&home, "spring"), (&fit, "summer")] {
        cluster.call(format!("LB.ALTER {key} SEASONS 2"));
        assert!(cluster.call(format!("LB.SEASON {key} {season}")).matches("OK"));
    }
    cluster.nodes[0].session(&format!(
        "
        LB.CARD {home} PERIOD season ACROSS 1 {fit}  -> ERR ...no season 'spring'...
        CONFIG SET rankboard.max-reply-rows 1
        LB.TOP {home} 5 ACROSS 1 {fit}               -> ERR ...max-reply-rows...LB.PAGE
        "
    ));
}

#[test]
fn transactions_scripts_and_writes_keep_to_one_slot() {
    let mut cluster = start(0, &[]);
    let home = Ladder::SPREAD.fill(&mut cluster).key_on(&mut cluster, 0);
    let neighbour = key_on(&mut cluster, 0, "neighbour");
    cluster.nodes[0].ok(format!("LB.SET {neighbour} 9999 leader"));
    let script = "EVAL 'return redis.pcall(unpack(ARGV))' 1";

    // Another slot of the same node is the trap: inside a command, its keys look missing.
    let nearby = format!("LB.RANK {home} leader ACROSS 1 {neighbour}");
    cluster.nodes[0].check(&*nearby, "1");
    for read in [global("CARD", &home, ""), nearby] {
        cluster.nodes[0].session(&format!(
            "
            MULTI
            {read}
            PING
            EXEC                    -> [ERR ...other slots...MULTI..., PONG]
            {script} {home} {read}  -> ERR ...other slots...script...
            "
        ));
    }

    let tagged = Ladder::ONE_SLOT.fill(&mut cluster);
    let (first, second) = (tagged.key(0), tagged.key(1));
    let owner = cluster.owner(&first);
    for (read, expected) in Ladder::reads(&first) {
        cluster.nodes[owner].session(&format!(
            "
            MULTI
            {read}
            EXEC                     -> [{expected}]
            {script} {first} {read}  -> {expected}
            "
        ));
    }

    cluster.nodes[owner].ok("ZADD {c}zset 1 ann");
    for (write, other, reply) in [
        ("LB.INCRBYALL KEY 1 OTHER 9999 new", &*second, "[[1, '9999'], [1, '9999']]"),
        ("LB.MOVE KEY OTHER m24", &*second, "1"),
        ("LB.FROMZSET KEY OTHER", "{c}zset", "1"),
    ] {
        let with = |other| write.replace("KEY", &first).replace("OTHER", other);
        cluster.nodes[owner].check(with(&home), "CROSSSLOT ...");
        cluster.nodes[(owner + 1) % 3].check(with(other), "MOVED ...");
        cluster.nodes[owner].check(with(other), reply);
    }
    cluster.nodes[1].check(global("CARD", &home, ""), "MOVED ...");
}

#[test]
fn the_caller_needs_every_board_before_anything_is_sent() {
    let mut cluster = start(0, &[]);
    let home = Ladder::SPREAD.fill(&mut cluster).key_on(&mut cluster, 0);
    let mut client = cluster.nodes[0].client();
    client.session("ACL SETUSER reader on nopass +@all\nAUTH reader any");

    // The user exists on the asking node alone.
    let mut allow = |patterns: &str| {
        cluster.nodes[0].ok(format!("ACL SETUSER reader resetkeys {patterns}"));
    };
    let keys: Vec<_> = (0..BUCKETS).map(|bucket| Ladder::SPREAD.key(bucket)).collect();
    for denied in keys.iter().filter(|&key| *key != home) {
        let others = keys.iter().filter(|&key| key != denied).map(|key| format!("~{key} "));
        allow(&format!("{} %W~{denied}", others.collect::<String>()));
        let error = format!("NOPERM ...'{denied}'...");
        for (read, _) in Ladder::reads(&home) {
            client.check(read, &error);
        }
        client.check(format!("LB.CARD {home} ACROSS 2 {home} {denied}"), &error);
    }
    // A selector grants its keys to its own commands only.
    allow(&format!("~{home} '(+exists ~game:*)'"));
    client.check(global("CARD", &home, ""), "NOPERM ...");
    assert_eq!(messages_sent(&mut cluster, 0), 0);

    cluster.nodes[0].ok("ACL SETUSER reader resetkeys %R~game:*");
    assert_eq!(Ladder::refusals(&home, |read| client.call(read)), 0);
    assert!(messages_sent(&mut cluster, 0) > 0);
}

#[test]
fn a_read_stays_in_the_callers_database() {
    let setting = Server::without_module(&[]).ok("CONFIG GET cluster-databases");
    let has_several = !setting.items().is_empty();
    let mut cluster = start(0, if has_several { &["cluster-databases 4"] } else { &[] });
    let home = Ladder::SPREAD.fill(&mut cluster).key_on(&mut cluster, 0);
    let mut first_database = cluster.nodes[0].client();
    if has_several {
        for node in 0..3 {
            let key = Ladder::SPREAD.key_on(&mut cluster, node);
            cluster.nodes[node].session(&format!("SELECT 3\nLB.SET {key} {node} n{node}"));
        }
        let top = "[[1, 'n2', '2'], [2, 'n1', '1'], [3, 'n0', '0']]";
        cluster.nodes[0].check(global("TOP", &home, "5"), top);
    } else {
        cluster.nodes[0].check("SELECT 3", "ERR ...cluster mode");
    }
    assert_eq!(Ladder::refusals(&home, |read| first_database.call(read)), 0);
}
