//! The ratios that rankboard is held to.

use std::fs;

use crate::arena::Arena;
use crate::chart;
use crate::data::{BUCKETED, PLAIN, SMALL_BOARDS, Shape};
use crate::host::Host;
use crate::options::Options;
use crate::report::{Row, Table, Target, count};
use crate::work::{AROUND, FRIENDS, INCREMENT, INCREMENT_EACH, PAGE, RANK, Work, work};

const ON_ONE_BOARD: &[Work] = &[
    INCREMENT.faster(4.0),
    RANK.faster(4.0),
    AROUND.faster(5.0),
    work(
        "Top 100, with 10% writes mixed in",
        "( ZREVRANGE {key} 0 99 WITHSCORES ; )x9 ZINCRBY {key} {delta} {member}",
        "( LB.TOP {key} 100 ; )x9 LB.INCRBY {key} {delta} {member}",
    )
    .per(10)
    .long_reply()
    .faster(2.0),
    PAGE.faster(1.5),
    FRIENDS.faster(4.0),
];

/// The peer packs a falling clock into the last nine digits of each score.
const PACKED: Shape = Shape { score: ["{points}{countdown}", "{points}"], ..PLAIN };

const ON_PACKED: &[Work] = &[work(
    "Increment, first-come order, rank in the reply",
    "EVALSHA {lua} 1 {key} {delta} {member} {countdown}",
    INCREMENT.requests[1],
)
.lua(
    "local key, member = KEYS[1], ARGV[2]
     local score = math.floor((redis.call('ZSCORE', key, member) or 0) / 1e9) + ARGV[1]
     redis.call('ZADD', key, score * 1e9 + ARGV[3], member)
     return {redis.call('ZREVRANK', key, member) + 1, score}",
)
.faster(8.0)];

const FOUR_PERIODS: Shape = Shape {
    create: ["", "LB.CREATE {key} MONTHLY 2 WEEKLY 2 DAILY 2"],
    load: [
        "ZADD total ( {score} {member} )x100 ; ZADD month ( {score} {member} )x100 ;
         ZADD week ( {score} {member} )x100 ; ZADD day ( {score} {member} )x100",
        "LB.MSET {key} PERIOD all ( {score} {member} )x100",
    ],
    ..PLAIN
};

const ON_FOUR_PERIODS: &[Work] = &[work(
    "Total, month, week and day, a quarter of the size each",
    "EVALSHA {lua} 4 total month week day {delta} {member}",
    INCREMENT.requests[1],
)
.lua(INCREMENT_EACH)
.faster(5.0)];

/// Both scripts cut corners in the peer's favour: the rank ignores ties, and ten rows of each bucket
/// need not hold the true top 100. Sorting plain numbers spares it a comparator.
const ON_BUCKETS: &[Work] = &[
    work(
        "Global rank, 128 buckets",
        "EVALSHA {lua} 129 {key} ( {bucket} )x128 {member}",
        "LB.RANK {key} {member} BUCKETS 128",
    )
    .lua(
        "local call, keys, rank = redis.call, KEYS, 1
         local above = '(' .. call('ZSCORE', keys[1], ARGV[1])
         for i = 2, #keys do rank = rank + call('ZCOUNT', keys[i], above, '+inf') end
         return rank",
    )
    .faster(6.0),
    work(
        "Global top 100, 128 buckets",
        "EVALSHA {lua} 128 ( {bucket} )x128",
        "LB.TOP {key} 100 BUCKETS 128",
    )
    .lua(
        "local call, order, members, n, top = redis.call, {}, {}, 0, {}
         for _, key in ipairs(KEYS) do
           local rows = call('ZREVRANGE', key, '0', '9', 'WITHSCORES')
           for i = 1, #rows, 2 do
             n = n + 1
             order[n], members[n] = rows[i + 1] * 2048 + n, rows[i]
           end
         end
         table.sort(order)
         for i = 1, 100 do
           local packed = order[n + 1 - i]
           top[2 * i - 1], top[2 * i] = members[packed % 2048], math.floor(packed / 2048)
         end
         return top",
    )
    .long_reply()
    .faster(20.0),
];

const BULK_LOAD: &str = "Bulk load, 100 a command, per member";
const BYTES: [&str; 2] = [
    "Bytes per member, after one increment each",
    "Resident bytes per member, after one increment each",
];
const RDB: [&str; 2] = ["RDB save, per member", "RDB load, per member"];
const SMALL_BYTES: [&str; 2] = ["Bytes per 10-member board", "Resident bytes per 10-member board"];

pub fn run(options: &Options, server: &str) {
    let members = options.members.unwrap_or(10_000_000);
    let title = format!("{} members", count(members));
    let mut table = Table::new(options, format!("Targets, {title}"));

    one_board(options, members, &mut table);
    for (shape, members, works) in [
        (PACKED, members, ON_PACKED),
        (FOUR_PERIODS, members / 4, ON_FOUR_PERIODS),
        (BUCKETED, members, ON_BUCKETS),
    ] {
        if options.wants_any(works.iter().map(|work| work.name)) {
            Arena::loaded(options, shape, members).time_all(works, &mut table);
        }
    }
    if options.wants_any(SMALL_BYTES) {
        for mut row in Arena::loaded(options, SMALL_BOARDS, members).memory(SMALL_BYTES) {
            row.figures = row.figures.map(|per_member| Some(per_member? * 10.0));
            table.add(row.target(Target::TimesLess(1.0 / 1.5)));
        }
    }

    if let Some(svg) = chart::draw(&format!("{server}, {title}"), &table.rows) {
        let name = server.to_lowercase().replace(' ', "-");
        let path = options.charts.join(format!("targets-{name}.svg"));
        fs::create_dir_all(&options.charts).expect("create the folder for charts");
        fs::write(&path, svg).expect("write the chart");
        eprintln!("wrote {}", path.display());
    }
}

fn one_board(options: &Options, members: u64, table: &mut Table) {
    let timed = ON_ONE_BOARD.iter().map(|work| work.name);
    if !options.wants_any(timed.chain([BULK_LOAD]).chain(BYTES).chain(RDB)) {
        return;
    }
    let mut arena = Arena::empty(options, PLAIN, members);
    let load = Row::new(BULK_LOAD, "ZADD", arena.load(), "µs");
    table.add(load.per(members).target(Target::TimesLess(3.0)));
    arena.time_all(ON_ONE_BOARD, table);

    if options.wants_any(BYTES) {
        eprintln!("incrementing every member");
        arena.sweep(INCREMENT.requests, 0..members);
        for row in arena.memory(BYTES) {
            table.add(row.target(Target::TimesLess(2.0)));
        }
    }
    if options.wants_any(RDB) {
        let rounds = options.rounds.min(3);
        for (name, job, target) in
            [(RDB[0], save as fn(&mut Host) -> _, 2.0), (RDB[1], reload, 3.0)]
        {
            let cost = arena.medians(name, rounds, |host| Some(job(host)));
            let row = Row::new(name, "ZSET", cost, "µs").per(members);
            table.add(row.target(Target::TimesLess(target)));
        }
    }
}

fn save(host: &mut Host) -> f64 {
    host.cost_of(|host| host.server.check("SAVE", "OK"))
}

/// Empties the server first, so that freeing the old data does not count as loading.
fn reload(host: &mut Host) -> f64 {
    host.server.ok("FLUSHALL SYNC");
    host.server.ok("MEMORY PURGE");
    let cost = host.cost_of(|host| host.server.check("DEBUG RELOAD NOSAVE", "OK"));
    host.server.check("DBSIZE", "1");
    cost
}
