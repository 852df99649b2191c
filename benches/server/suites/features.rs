//! What windows, movement and data cost, each beside a board that does without.

use crate::options::Options;
use crate::report::{Row, Table, Target};
use crate::servers::Testbed;
use crate::support::cmd;
use crate::workload::data::{DATA_BYTES, PLAIN, Shape, WEEK, WITH_DATA};
use crate::workload::work::{RANGE, Work, work};
use crate::workload::{Pick, Side, Size};

/// Two boards of the same events. The clock is on a Sunday, so the week has the window's members.
const WINDOW_AND_PERIODS: Shape = Shape {
    create: [
        "",
        "CONFIG SET rankboard.test-clock {sunday} ;
         LB.CREATE window DAILY 7 ROLLING 7d ; LB.CREATE periods DAILY 7 WEEKLY 2 MONTHLY 2",
    ],
    load: [
        "",
        "LB.FEED window queue ( {item} {time-of-day} {score} {member} )x{batch} ;
         LB.FEED periods queue ( {item} {time-of-day} {score} {member} )x{batch}",
    ],
    ..WEEK
};

/// Each has the work with a window, that without, and the most that their ratio may be.
const WINDOW_ROWS: [(&str, [Work; 2], f64); 3] = [
    (
        "Rank, window over week",
        [
            ours("Rank in the window", "LB.RANK window {member} PERIOD last:7d"),
            ours("Rank in the week", "LB.RANK periods {member} PERIOD weekly"),
        ],
        1.2,
    ),
    (
        "Around, window over week",
        [
            ours("Around in the window", "LB.AROUND window {member} 5 5 PERIOD last:7d"),
            ours("Around in the week", "LB.AROUND periods {member} 5 5 PERIOD weekly"),
        ],
        1.2,
    ),
    (
        "Increment, window over two more periods",
        [
            ours("Increment of total, day and window", "LB.INCRBY window {delta} {member}"),
            ours("Increment of total, day, week and month", "LB.INCRBY periods {delta} {member}"),
        ],
        1.0,
    ),
];

const WINDOW_BYTES: &str = "Bytes, window over two more periods";
const MOVEMENT: &str = "WITHMOVE, in ranks a row";
const DATA: &str = "Bytes of data beyond its length";

const fn ours(name: &'static str, requests: &'static str) -> Work {
    work(name, "", requests)
}

fn own_row(name: &str, figure: f64, unit: &'static str) -> Row {
    Row::new(name, "", [None, Some(figure)], unit)
}

pub fn run(options: &Options) {
    let options = &options.rankboard_only();
    for size in options.one_board_sizes(&[Size::HUNDRED_THOUSAND, Size::MILLION]) {
        let mut table = Table::new(options, format!("Windows, movement and data, {size}"));
        if options.wants_any(WINDOW_ROWS.map(|row| row.0)) || options.wants(WINDOW_BYTES) {
            window(options, size, &mut table);
        }
        if options.wants(MOVEMENT) {
            movement(options, size, &mut table);
        }
        if options.wants(DATA) {
            let [with, without] = [WITH_DATA, PLAIN].map(|shape| {
                let mut testbed = Testbed::loaded(options, shape.sized(size));
                // If the load has left the index midway between two sizes, these writes end that.
                testbed.churn(size.members / 20);
                testbed.instances[0].memory().used
            });
            let beyond = (with - without) / size.members as f64 - DATA_BYTES as f64;
            table.add(own_row(DATA, beyond, "B").target(Target::AtMost(6.0)));
        }
    }
}

/// Times the work, shows it, and returns its microseconds.
fn time(testbed: &mut Testbed, table: &mut Table, work: &Work) -> f64 {
    let row = testbed.time(work);
    let micros = row.figures[Side::Rankboard].expect("rankboard's figure");
    table.add(row);
    micros
}

fn window(options: &Options, size: Size, table: &mut Table) {
    let mut testbed = Testbed::loaded(options, WINDOW_AND_PERIODS.sized(size));
    let server = &mut testbed.instances[0].server;
    let [with, without] =
        [("window", "window"), ("periods", "week and month")].map(|(key, has)| {
            let bytes = server.ok(cmd("MEMORY USAGE").arg(key)).int() as f64;
            table.add(
                own_row(&format!("Bytes a member with total, day, {has}"), bytes, "B")
                    .per(size.members),
            );
            bytes
        });
    table.add(own_row(WINDOW_BYTES, with / without, "x").target(Target::AtMost(1.0)));
    for (name, works, most) in WINDOW_ROWS.into_iter().filter(|row| options.wants(row.0)) {
        let [with, without] = works.map(|work| time(&mut testbed, table, &work));
        table.add(own_row(name, with / without, "x").target(Target::AtMost(most)));
    }
}

/// A rank is taken from a list of friends, so that the cost of a command does not count as its own.
fn movement(options: &Options, size: Size, table: &mut Table) {
    let create = "CONFIG SET rankboard.test-clock {sunday} ; LB.CREATE {key} MOVEMENT daily";
    let mut testbed = Testbed::loaded(options, Shape { create: ["", create], ..PLAIN }.sized(size));
    // On the next day, about a fifth of the members are written.
    testbed.run_once(["", "CONFIG SET rankboard.test-clock {sunday+86400000000}"]);
    let increments = ["", "LB.MINCRBY {key} ( {delta} {member} )x100"];
    testbed.run(increments, Pick::AtRandom, 0..size.members / 4);
    let [with, without, rank] = [
        ours("A row with WITHMOVE", "LB.RANGE {key} {depth+1} {depth+100} WITHMOVE"),
        ours("A row without WITHMOVE", RANGE.requests[1]),
        ours("A rank, for WITHMOVE's ratio", "LB.AMONG {key} MEMBERS 100 ( {member} )x100"),
    ]
    .map(|work| time(&mut testbed, table, &work.per(100).long_reply()));
    table.add(own_row(MOVEMENT, (with - without) / rank, "x").target(Target::AtMost(3.0)));
}
