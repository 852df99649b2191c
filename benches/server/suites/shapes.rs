//! The same few jobs on other inputs, sizes, clients and server settings.

use crate::arena::Arena;
use crate::data::{PLAIN, SMALL_BOARDS, Shape};
use crate::options::Options;
use crate::report::{Table, count};
use crate::work::{INCREMENT, PAGE, RANK, Work};

#[derive(Clone, Copy, PartialEq)]
enum Twist {
    None,
    NineTenthsRemoved,
    BoardPerMember,
    Unpipelined,
    ReplicaAndAof,
}

#[rustfmt::skip]
const CASES: &[(&str, Shape, Twist)] = &[
    ("13-byte ids", PLAIN, Twist::None),
    ("Numeric ids", Shape { member: "{number}", ..PLAIN }, Twist::None),
    ("UUIDs", Shape { member: "{uuid}", ..PLAIN }, Twist::None),
    ("Long names", Shape { member: "tenant:eu-west:player:{uuid}:{id}@players.example.com", ..PLAIN }, Twist::None),
    ("Decimal scores", Shape { score: ["{points}.{cents}"; 2], delta: ["{gain}.{cents}"; 2], ..PLAIN }, Twist::None),
    // The peer packs the columns into the digits of one number.
    ("Three columns", Shape {
        create: ["", "LB.CREATE {key} ORDER desc#desc#desc"],
        score: ["{points}00{cents}00{cents}", "{points}#{cents}#{cents}"],
        delta: ["{gain}00010001", "{gain}#1#1"],
        ..PLAIN
    }, Twist::None),
    ("Every score equal", Shape { score: ["100"; 2], ..PLAIN }, Twist::None),
    // Each new member, and each increment, goes to the top or near it.
    ("Rising scores", Shape { score: ["{item}"; 2], delta: ["{item}"; 2], ..PLAIN }, Twist::None),
    ("Ten hot members", Shape { hot: true, ..PLAIN }, Twist::None),
    ("After removing 90%", PLAIN, Twist::NineTenthsRemoved),
    ("That many boards of 10", SMALL_BOARDS, Twist::BoardPerMember),
    ("Unpipelined", PLAIN, Twist::Unpipelined),
    ("Replica and AOF", PLAIN, Twist::ReplicaAndAof),
];

/// Increments come last, since they wear the shape down.
const WORKS: [Work; 3] = [RANK, PAGE.named("Page"), INCREMENT];
const BYTES: [&str; 2] = ["Bytes per member", "Resident bytes per member"];

pub fn run(options: &Options) {
    let members = options.members.unwrap_or(1_000_000);
    let mut table = Table::new(options, format!("Shapes, {} members", count(members)));
    for &(name, shape, twist) in CASES {
        measure(options, name, shape, twist, members, &mut table);
    }
}

pub fn scale(options: &Options) {
    let mut table = Table::new(options, "Scale".to_owned());
    for members in options.sizes(&[1_000_000, 10_000_000, 100_000_000]) {
        let name = format!("{} members", count(members));
        measure(options, &name, PLAIN, Twist::None, members, &mut table);
    }
}

fn measure(
    options: &Options,
    case: &str,
    shape: Shape,
    twist: Twist,
    members: u64,
    table: &mut Table,
) {
    let label = |row: &str| format!("{case}: {}", row.to_lowercase());
    let rows = WORKS.iter().map(|work| work.name).chain(BYTES);
    if !options.wants_any(rows.map(label)) {
        return;
    }
    let factor = if twist == Twist::BoardPerMember { 10 } else { 1 };
    let mut arena = Arena::loaded(options, shape, members * factor);
    match twist {
        Twist::NineTenthsRemoved => arena.shrink_to(members / 10),
        Twist::ReplicaAndAof => arena.hosts.iter_mut().for_each(|host| host.add_replica_and_aof()),
        _ => {}
    }
    for work in WORKS.iter().filter(|work| options.wants(&label(work.name))) {
        let depth = if twist == Twist::Unpipelined { 1 } else { work.pipeline };
        let mut row = arena.time(&work.pipeline(depth));
        row.name = label(work.name);
        table.add(row);
    }
    if options.wants_any(BYTES.map(label))
        && !matches!(twist, Twist::Unpipelined | Twist::ReplicaAndAof)
    {
        for mut row in arena.memory(BYTES) {
            row.name = label(&row.name);
            table.add(row);
        }
    }
}
