//! The same few jobs on other ids, scores, sizes and clients.

use crate::options::Options;
use crate::report::{Row, Table};
use crate::servers::Testbed;
use crate::workload::Size;
use crate::workload::data::{Dataset, PLAIN, Shape};
use crate::workload::work::{INCREMENT, RANGE, RANK, Work};

#[derive(Clone, Copy, PartialEq)]
enum Condition {
    Usual,
    NineTenthsRemoved,
    Unpipelined,
}

#[rustfmt::skip]
const CASES: &[(&str, Shape, Condition)] = &[
    ("13-byte ids", PLAIN, Condition::Usual),
    ("Numeric ids", Shape { member: "{member-number+1000000}", ..PLAIN }, Condition::Usual),
    ("UUIDs", Shape { member: "{uuid}", ..PLAIN }, Condition::Usual),
    ("Long names", Shape { member: "tenant:eu-west:player:{uuid}:{id}@players.example.com", ..PLAIN }, Condition::Usual),
    ("Decimal scores", Shape { score: ["{points}.{cents}"; 2], delta: ["{gain}.{cents}"; 2], ..PLAIN }, Condition::Usual),
    // The peer packs the columns into the digits of one number.
    ("Three columns", Shape {
        create: ["", "LB.CREATE {key} ORDER desc#desc#desc"],
        score: ["{points}00{cents}00{cents}", "{points}#{cents}#{cents}"],
        delta: ["{gain}00010001", "{gain}#1#1"],
        ..PLAIN
    }, Condition::Usual),
    ("Every score equal", Shape { score: ["100"; 2], ..PLAIN }, Condition::Usual),
    // Each new member, and each increment, goes to the top or near it.
    ("Rising scores", Shape { score: ["{item}"; 2], delta: ["{item}"; 2], ..PLAIN }, Condition::Usual),
    ("Ten hot members", Shape { hot: true, ..PLAIN }, Condition::Usual),
    ("After removing 90%", PLAIN, Condition::NineTenthsRemoved),
    ("Unpipelined", PLAIN, Condition::Unpipelined),
];

/// Increments come last, since they change the scores that a case is about.
const WORKS: [Work; 3] = [RANK, RANGE.named("100 rows"), INCREMENT];
const BYTES: [&str; 2] = ["Bytes per member", "Resident bytes per member"];

pub fn run(options: &Options) {
    for size in options.one_board_sizes(&[Size::MILLION]) {
        let mut table = Table::new(options, format!("Shapes, {size}"));
        for &(case, shape, condition) in CASES {
            measure(options, case, shape.sized(size), condition, &mut table);
        }
    }
}

pub fn scale(options: &Options) {
    let mut table = Table::new(options, "Scale".to_owned());
    let usual = [Size::MILLION, Size::TEN_MILLION, Size::one_board(100_000_000)];
    for size in options.one_board_sizes(&usual) {
        measure(options, &size.to_string(), PLAIN.sized(size), Condition::Usual, &mut table);
    }
}

fn measure(options: &Options, case: &str, data: Dataset, condition: Condition, table: &mut Table) {
    let label = |row: &str| format!("{case}: {}", row.to_lowercase());
    let rows = WORKS.iter().map(|work| work.name).chain(BYTES);
    if !options.wants_any(rows.map(label)) {
        return;
    }
    let mut testbed = Testbed::loaded(options, data);
    if condition == Condition::NineTenthsRemoved {
        testbed.shrink_to(data.size.members / 10);
    }
    for work in WORKS.iter().filter(|work| options.wants(&label(work.name))) {
        let depth = if condition == Condition::Unpipelined { 1 } else { work.pipeline };
        table.add(Row { name: label(work.name), ..testbed.time(&work.pipeline(depth)) });
    }
    let [used, resident] = BYTES.map(label);
    if options.wants_any([&used, &resident]) && condition != Condition::Unpipelined {
        for row in testbed.memory([&used, &resident]) {
            table.add(row.per(testbed.data.size.members));
        }
    }
}
