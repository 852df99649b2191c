//! What an average hides: the slowest command, memory that stays behind, and pages copied for a fork.

use std::cmp::Reverse;
use std::iter::once;
use std::mem::replace;

use crate::options::Options;
use crate::report::{Row, Table, Target};
use crate::servers::instance::main_thread_cpu;
use crate::servers::{Instance, Testbed};
use crate::workload::data::{Dataset, PLAIN, Shape};
use crate::workload::work::{INCREMENT, PIPELINE, REMOVE_HUNDRED};
use crate::workload::{Pick, Size, Template};

/// Microseconds. Quicker commands are not logged, so no figure is lower.
const LOGGED_FROM: i64 = 100;
const LIMIT: i64 = 2000;

struct Phase {
    name: &'static str,
    shape: Shape,
    starts_full: bool,
    /// Runs once, with the log already on.
    opening: [&'static str; 2],
    /// Runs for every member in turn.
    sweep: [&'static str; 2],
}

impl Phase {
    fn labels(&self) -> [String; 2] {
        ["SLOWLOG", "CPU of a batch of 100"].map(|measure| format!("{}: {measure}", self.name))
    }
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
    Phase { name: "Growing 100 at a time", sweep: PLAIN.load, ..GROW },
    SHRINK,
    Phase { name: "Shrinking 100 at a time", sweep: REMOVE_HUNDRED, ..SHRINK },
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
        opening: ["UNLINK {key}", "CONFIG SET rankboard.test-clock 1800086400000000"],
        ..GROW
    },
    Phase {
        name: "The board is unlinked, and fills again",
        starts_full: true,
        opening: ["UNLINK {key}"; 2],
        ..GROW
    },
];

/// The number says that one member in so many gets an increment.
const COPIED: [(&str, u64); 2] = [
    ("Copied during BGSAVE, with increments to 0.1% of members", 1000),
    ("Copied during BGSAVE, with increments to 1% of members", 100),
];

/// The number says that one member in so many is left.
const REMOVED: [(&str, u64); 2] = [("90% removed", 10), ("99% removed", 100)];

pub fn run(options: &Options) {
    for size in options.one_board_sizes(&[Size::TEN_MILLION]) {
        slowest_commands(options, size);
        memory(options, size);
    }
}

fn slowest_commands(options: &Options, size: Size) {
    let mut table = Table::new(options, format!("The slowest command, {size}"));
    let one_side = options.one_side();
    for phase in PHASES.iter().filter(|phase| options.wants_any(phase.labels())) {
        for row in slowest(&one_side, phase, size) {
            table.add(row);
        }
    }
}

fn memory(options: &Options, size: Size) {
    let members = size.members;
    let labels =
        |stage| ["bytes", "resident bytes"].map(|of| format!("{stage}: {of} per member left"));
    let after_removal = options.wants_any(REMOVED.iter().flat_map(|&(stage, _)| labels(stage)));
    if !after_removal && !options.wants_any(COPIED.map(|(name, _)| name)) {
        return;
    }
    let mut table = Table::new(options, format!("Memory, {size}"));
    let mut testbed = Testbed::loaded(options, PLAIN.sized(size));
    for (name, share) in COPIED.into_iter().filter(|(name, _)| options.wants(name)) {
        table.add(copy_on_write(&mut testbed, name, members / share));
    }
    for (stage, share) in REMOVED.into_iter().filter(|_| after_removal) {
        testbed.shrink_to(members / share);
        let [used, resident] = labels(stage);
        for row in testbed.memory([&used, &resident]) {
            table.add(row.per(testbed.data.size.members));
        }
    }
}

/// The log measures elapsed time, so on a busy machine it also counts waiting for a core. The CPU of
/// a whole batch does not, and bounds that of any command in it.
fn slowest(options: &Options, phase: &Phase, size: Size) -> [Row; 2] {
    let mut testbed = Testbed::empty(options, phase.shape.sized(size));
    if phase.starts_full {
        testbed.load();
    }
    let data = testbed.data;
    let cpu = testbed.in_turn(|instance| {
        let log = format!("slowlog-log-slower-than {LOGGED_FROM} slowlog-max-len {}", size.members);
        instance.server.ok(format!("CONFIG SET {log}"));
        instance.server.ok("SLOWLOG RESET");
        Some(costliest_batch(instance, data, phase))
    });
    let logged = testbed.in_turn(|instance| Some(worst_logged(instance) as f64));
    let [first, second] = phase.labels();
    [(first, logged), (second, cpu)].map(|(name, worst)| {
        Row::new(&name, "ZSET", worst, "µs").target(Target::AtMost(LIMIT as f64))
    })
}

fn costliest_batch(instance: &mut Instance, data: Dataset, phase: &Phase) -> f64 {
    let side = instance.side;
    let [opening, sweep] =
        [phase.opening, phase.sweep].map(|texts| Template::parse(texts[side], data, side));
    let firsts = (0..data.size.members).step_by(sweep.width as usize);
    let batches = once((&opening, 0)).chain(firsts.map(|first| (&sweep, first)));
    let mut clock = main_thread_cpu(&mut instance.server);
    let costs = batches.map(|(template, first)| {
        let requests = template.encode_each(Pick::InOrder, once(first));
        instance.wire.pipeline(&requests, PIPELINE);
        let before = replace(&mut clock, main_thread_cpu(&mut instance.server));
        clock - before
    });
    costs.fold(0.0, f64::max)
}

fn worst_logged(instance: &mut Instance) -> i64 {
    let log = instance.server.ok("SLOWLOG GET -1");
    let entries = log.items().iter();
    let mut entries: Vec<_> = entries
        .map(|entry| (entry[2].int(), entry[3][0].text()))
        .filter(|(_, command)| command != "INFO")
        .collect();
    entries.sort_by_key(|&(micros, _)| Reverse(micros));
    let over = entries.partition_point(|&(micros, _)| micros > LIMIT);
    entries.truncate(5);
    eprintln!("{over} commands over {LIMIT} µs; the slowest: {entries:?}");
    entries.first().map_or(LOGGED_FROM, |&(micros, _)| micros)
}

/// The saving process is made to pause, so that all the writes land while it is still running.
fn copy_on_write(testbed: &mut Testbed, name: &str, writes: u64) -> Row {
    let linger = 1_000_000 + 30 * writes;
    let requests =
        testbed.parse(INCREMENT.requests).map(|each| each.encode(Pick::AtRandom, 0..writes));
    let copied = testbed.in_turn(|instance| {
        instance.server.ok(format!("CONFIG SET rdb-key-save-delay {linger}"));
        instance.server.ok("BGSAVE");
        instance.time(&requests[instance.side], PIPELINE);
        assert!(instance.is_saving(), "the save ended before the writes");
        instance.server.wait_for_saves();
        Some(instance.server.stat("rdb_last_cow_size") as f64)
    });
    Row::new(name, "ZINCRBY", copied, "MB").per(1_000_000)
}
