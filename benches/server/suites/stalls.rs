//! What an average hides: the slowest command, memory that stays behind, and pages copied for a fork.

use std::cmp::Reverse;

use crate::arena::Arena;
use crate::data::{PLAIN, Shape};
use crate::host::Host;
use crate::options::Options;
use crate::report::{Row, Table, Target, count};
use crate::work::{INCREMENT, REMOVE_HUNDRED};

/// Microseconds. Quicker commands are not logged, so no figure is lower.
const LOGGED_FROM: i64 = 100;
const LIMIT: i64 = 2000;

struct Phase {
    name: &'static str,
    shape: Shape,
    starts_full: bool,
    /// Run once, with the log already on.
    opening: [&'static str; 2],
    /// Run for every member in turn.
    sweep: [&'static str; 2],
}

const GROW: Phase = Phase {
    name: "Growing one at a time, with 100-row reads",
    shape: PLAIN,
    starts_full: false,
    opening: [""; 2],
    sweep: [
        "( ZADD {key} {score} {member} ; )x100 ZREVRANGE {key} 0 99 WITHSCORES",
        "( LB.SET {key} {score} {member} ; )x100 LB.AROUND {key} {member} 50 49",
    ],
};

const SHRINK: Phase = Phase {
    name: "Shrinking one at a time, with 100-row reads",
    starts_full: true,
    sweep: [
        "ZREVRANGE {key} 0 99 WITHSCORES ; ( ZREM {key} {member} ; )x100",
        "LB.AROUND {key} {member} 50 49 ; ( LB.REM {key} {member} ; )x100",
    ],
    ..GROW
};

const PHASES: &[Phase] = &[
    GROW,
    Phase {
        name: "Growing 100 at a time",
        sweep: PLAIN.load,
        ..GROW
    },
    SHRINK,
    Phase {
        name: "Shrinking 100 at a time",
        sweep: REMOVE_HUNDRED,
        ..SHRINK
    },
    Phase {
        name: "A day is dropped, and the next one fills",
        shape: Shape {
            create: [
                "",
                "CONFIG SET rankboard.test-clock 1800000000000000 ; LB.CREATE {key} DAILY 1 NOTOTAL",
            ],
            ..PLAIN
        },
        starts_full: true,
        opening: [
            "UNLINK {key}",
            "CONFIG SET rankboard.test-clock 1800086400000000",
        ],
        ..GROW
    },
    Phase {
        name: "The board is unlinked, and fills again",
        starts_full: true,
        opening: ["UNLINK {key}"; 2],
        ..GROW
    },
];

/// With the number of members for each write.
const COPIED: [(&str, u64); 2] = [
    (
        "Copied during BGSAVE, with increments to 0.1% of members",
        1000,
    ),
    (
        "Copied during BGSAVE, with increments to 1% of members",
        100,
    ),
];

/// With the number of members for each one left.
const REMOVED: [(&str, u64); 3] = [("Full", 1), ("90% removed", 10), ("99% removed", 100)];

pub fn run(options: &Options) {
    let members = options.members.unwrap_or(10_000_000);
    let size = count(members);
    let mut table = Table::new(options, format!("The slowest command, {size} members"));
    let one_side = options.one_side();
    for phase in PHASES.iter().filter(|phase| options.wants(phase.name)) {
        table.add(slowest(&one_side, phase, members));
    }

    let labels =
        |stage| ["bytes", "resident bytes"].map(|of| format!("{stage}: {of} per member left"));
    let after_removal = options.wants_any(REMOVED.iter().flat_map(|&(stage, _)| labels(stage)));
    if !after_removal && !options.wants_any(COPIED.map(|(name, _)| name)) {
        return;
    }
    let mut table = Table::new(options, format!("Memory, {size} members"));
    let mut arena = Arena::loaded(options, PLAIN, members);
    for (name, share) in COPIED.into_iter().filter(|(name, _)| options.wants(name)) {
        table.add(copy_on_write(&mut arena, name, members / share));
    }
    for (stage, share) in REMOVED.into_iter().filter(|_| after_removal) {
        arena.shrink_to(members / share);
        let [used, resident] = labels(stage);
        for row in arena.memory([&used, &resident]) {
            table.add(row);
        }
    }
}

/// The log measures elapsed time, so on a busy machine it also counts waiting for a core.
fn slowest(options: &Options, phase: &Phase, members: u64) -> Row {
    let mut arena = Arena::empty(options, phase.shape, members);
    if phase.starts_full {
        arena.load();
    }
    let log = format!("CONFIG SET slowlog-log-slower-than {LOGGED_FROM} slowlog-max-len {members}");
    arena.once([&log; 2].map(String::as_str));
    arena.once(phase.opening);
    arena.sweep(phase.sweep, 0..members);
    let worst = arena.each(|host| Some(worst_logged(host) as f64));
    Row::new(phase.name, "ZSET", worst, "µs").target(Target::AtMost(LIMIT as f64))
}

fn worst_logged(host: &mut Host) -> i64 {
    let log = host.server.ok("SLOWLOG GET -1");
    let entries = log.items().iter();
    let mut entries: Vec<_> = entries
        .map(|entry| (entry[2].int(), entry[3][0].text()))
        .filter(|(_, command)| command != "INFO" && command != "CONFIG")
        .collect();
    entries.sort_by_key(|&(micros, _)| Reverse(micros));
    let over = entries.partition_point(|&(micros, _)| micros > LIMIT);
    entries.truncate(5);
    eprintln!("{over} commands over {LIMIT} µs; the slowest: {entries:?}");
    entries.first().map_or(LOGGED_FROM, |&(micros, _)| micros)
}

/// The child lingers, so that all the writes land during the save however soon it is done.
fn copy_on_write(arena: &mut Arena, name: &str, writes: u64) -> Row {
    let linger = 1_000_000 + 30 * writes;
    let requests = arena.at_random(INCREMENT.requests, writes);
    let copied = arena.each(|host| {
        host.server
            .ok(format!("CONFIG SET rdb-key-save-delay {linger}"));
        host.server.ok("BGSAVE");
        host.run(&requests[host.side as usize], INCREMENT.pipeline);
        assert!(host.has_child(), "the save ended before the writes");
        host.wait_for_child();
        Some(host.server.stat("rdb_last_cow_size") as f64)
    });
    Row::new(name, "ZINCRBY", copied, "MB").per(1_000_000)
}
