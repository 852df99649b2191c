//! Who hears of a write: `WATCH`, client-side caches, keyspace events, replicas and the save timer.

use crate::showcase::{self, READS, WRITES};
use crate::support::{Client, Command, Reply, Server, cmd};

/// Writes that change nothing, or fail.
const IDLE_WRITES: [&str; 31] = [
    "LB.CREATE race ORDER asc#desc CAP 2",
    "LB.ALTER game DAILY 30",
    "LB.SEASON game spring",
    "LB.SET plain 10 ann",
    "LB.SET plain 1 ann BEST",
    "LB.SET race 99#0 slow",
    "LB.INCRBY plain 0 ann",
    "LB.INCRBY game 3 ann ID order-1",
    "LB.MSET plain 10 ann 10 bob",
    "LB.INCRBYALL PERIOD 1 AT 4 BEST ID ID",
    "LB.FEED game kafka 42 * 1 bob",
    "LB.SETOFFSET game kafka 42",
    "LB.SETOFFSET new queue -",
    "LB.REM new nobody",
    "LB.REM game ann PERIOD daily",
    "LB.REMFROM game hourly-1 ann",
    "LB.REMFROM new total nobody",
    "LB.CLEAR game daily-2",
    "LB.CLEAR empty all",
    "LB.CLEAR new all",
    "LB.CREATE empty DAILY 9 GRACE 0",
    "LB.ALTER game DAILY 1",
    "LB.FEED game kafka AFTER 43 44 * 1 bob",
    "LB.SET plain 10 ann PERIOD total FORCE",
    "LB.SET plain 10 bob AT 1772452800000",
    "LB.HIDE game eve",
    "LB.UNHIDE game ann",
    "LB.MOVE game new nobody",
    "LB.FROMZSET new missing",
    "LB.MINCRBY plain 1 ann 1 '\\x00\\xff'",
    "LB.INCRBYALL new 1 race 1 ann",
];

/// What came of one command.
#[derive(Debug, Default, PartialEq)]
struct Echo {
    aborted_watch: bool,
    invalidated: Vec<String>,
    /// As `event key`.
    events: Vec<String>,
    is_logged: bool,
}

fn echo_of(server: &mut Server, command: impl Into<Command>) -> Echo {
    let keys = [&showcase::BOARDS[..], &["new"]].concat();
    let (mut watcher, mut cache, mut subscriber) =
        (server.client(), server.resp3(), server.subscriber());
    watcher.all_ok([cmd("WATCH").arg(&keys), cmd("MULTI")]);
    cache.ok("CLIENT TRACKING on");
    cache.all_ok(keys.iter().map(|key| cmd("LB.CARD").arg(key)));
    let logged = |server: &mut Server| {
        ["aof_current_size", "rdb_changes_since_last_save"].map(|field| server.stat(field))
    };
    let before = logged(server);

    server.call(command);
    server.settle();
    let after = logged(server);
    assert_eq!(after[0] > before[0], after[1] > before[1]);
    Echo {
        aborted_watch: watcher.ok("EXEC") == Reply::Nil,
        invalidated: cache.invalidations(),
        events: subscriber.events(),
        is_logged: after != before,
    }
}

fn observed_server() -> Server {
    showcase::server(&["notify-keyspace-events Edg", "appendonly yes", "appendfsync always"])
}

#[test]
fn a_change_reaches_every_observer_of_every_board_it_touches() {
    let mut server = observed_server();
    let import = cmd("LB.IMPORT new").arg(server.export("race"));
    for write in WRITES.map(cmd).into_iter().chain([import]) {
        let name = String::from_utf8_lossy(&write.0[0]).to_lowercase();
        let (event, keys) = match name.as_str() {
            "lb.mset" => ("lb.set", vec!["race"]),
            "lb.mincrby" => ("lb.incrby", vec!["crowd"]),
            "lb.incrbyall" => ("lb.incrby", vec!["game", "league", "plain"]),
            "lb.move" => ("lb.move", vec!["game", "league"]),
            name => (name, vec![str::from_utf8(&write.0[1]).unwrap()]),
        };
        let expected = Echo {
            aborted_watch: true,
            invalidated: keys.iter().map(|&key| key.into()).collect(),
            events: keys.iter().map(|key| format!("{event} {key}")).collect(),
            is_logged: true,
        };
        server.ok("DEL new");
        assert_eq!(echo_of(&mut server, &write), expected, "{write}");
    }
}

#[test]
fn a_change_that_no_read_shows_reaches_every_observer_too() {
    let mut server = observed_server();
    for (write, event, key) in [
        ("LB.SET plain 10 bob AT 1773057000000", "lb.set", "plain"),
        ("LB.CREATE empty WEEKLY 1", "lb.create", "empty"),
        // The member is only the cap's floor.
        ("LB.REM race cy", "lb.rem", "race"),
    ] {
        let expected = Echo {
            aborted_watch: true,
            invalidated: vec![key.into()],
            events: vec![format!("{event} {key}")],
            is_logged: true,
        };
        assert_eq!(echo_of(&mut server, write), expected, "{write}");
    }
}

#[test]
fn what_changes_nothing_reaches_nobody() {
    let mut server = observed_server();
    let import = cmd("LB.IMPORT new").arg(server.export("missing"));
    for call in READS.into_iter().chain(IDLE_WRITES).map(cmd).chain([import]) {
        assert_eq!(echo_of(&mut server, &call), Echo::default(), "{call}");
    }
}

#[test]
fn a_replica_sends_the_same_events_and_an_emptied_board_sends_del() {
    let config = ["notify-keyspace-events Edg"];
    let mut master = showcase::server(&config);
    let mut replica = master.replica_with(&config);
    let mut subscribers = [master.subscriber(), replica.subscriber()];
    master.all_ok(WRITES.into_iter().chain(["LB.REM copied a b c", "LB.CLEAR crowd all"]));
    master.settle();
    replica.catch_up(&mut master);
    let [on_master, on_replica] = subscribers.each_mut().map(Client::events);
    assert_eq!(
        on_master[on_master.len() - 4..],
        ["lb.rem copied", "del copied", "lb.clear crowd", "del crowd"]
    );
    assert_eq!(on_replica, on_master);
}

#[test]
fn tracking_covers_only_the_first_board_of_a_global_read_unless_it_is_by_prefix() {
    let mut server = Server::start();
    let (mut by_key, mut by_prefix) = (server.resp3(), server.resp3());
    by_key.all_ok(["CLIENT TRACKING on", "LB.TOP game:0 10 BUCKETS 4"]);
    by_prefix.ok("CLIENT TRACKING on BCAST PREFIX game:");
    server.ok("LB.SET game:3 1 ann");
    assert!(by_prefix.receive().matches("(push) ['invalidate', ['game:3']]"));
    assert_eq!(by_key.messages(), []);
}
