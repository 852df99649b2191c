//! Instructions per pipelined command, counted by callgrind. Unlike times, the counts hardly depend
//! on what else the machine is doing.

use std::fs;
use std::path::Path;

use crate::options::Options;
use crate::servers::callgrind::{Callgrind, Instructions, count};
use crate::support::cmd;
use crate::workload::data::{Dataset, FOUR_PERIODS, PLAIN, Shape};
use crate::workload::work::{
    AROUND, FEED, FIRST_PAGE_UNDER_WRITES, INCREMENT, MSET, RANK, SCORE, TOP_UNDER_WRITES, Work,
    work,
};
use crate::workload::{Pick, Side, Size, Template};

/// How many commands, events or members a row counts, after as many to warm up.
const COUNTED: u64 = 2000;

#[derive(Clone, Copy)]
enum Data {
    OneBoard,
    FourPeriods,
    /// A total, a day and a window of 7 days, on which a write should cost no more than on four periods.
    Window,
    BoardsOf30,
}

impl Data {
    fn dataset(self, size: Size) -> Dataset {
        let (shape, size) = match self {
            Self::OneBoard => (PLAIN, size),
            Self::FourPeriods => (FOUR_PERIODS, size),
            Self::Window => {
                let create = ["", "LB.CREATE {key} DAILY 7 ROLLING 7d"];
                (Shape { create, ..FOUR_PERIODS }, size)
            }
            Self::BoardsOf30 => (PLAIN, Size::boards_of(size.members / 30, 30)),
        };
        shape.with_mixed_ids().with_lognormal_scores().sized(size)
    }
}

/// Each with its budget for the module's own instructions, at 1,000 members.
#[rustfmt::skip]
const ROWS: &[(Work, Data, Option<f64>)] = &[
    (INCREMENT, Data::OneBoard, Some(2500.0)),
    (work("Increment of four periods", "", INCREMENT.requests[1]), Data::FourPeriods, Some(7500.0)),
    (work("Increment of total, day and window", "", INCREMENT.requests[1]), Data::Window, None),
    (RANK, Data::OneBoard, Some(900.0)),
    (work("Rank in PERIOD daily", "", "LB.RANK {key} {member} PERIOD daily"), Data::FourPeriods, Some(1200.0)),
    (work("Rank in a window", "", "LB.RANK {key} {member} PERIOD last:7d"), Data::Window, None),
    (SCORE, Data::OneBoard, Some(700.0)),
    (ROWS_25, Data::OneBoard, Some(4000.0)),
    (ROWS_100_JSON, Data::OneBoard, None),
    (FEED, Data::OneBoard, None),
    (MSET, Data::OneBoard, None),
    (AROUND, Data::OneBoard, None),
    (TOP_UNDER_WRITES, Data::OneBoard, None),
    (FIRST_PAGE_UNDER_WRITES, Data::OneBoard, None),
    (INCREMENT.named("Increment on boards of 30"), Data::BoardsOf30, None),
    (RANK.named("Rank on boards of 30"), Data::BoardsOf30, None),
];

/// They start at a random depth, so the reply cache seldom has them.
const ROWS_25: Work = work(
    "25 rows",
    "ZREVRANGE {key} {depth} {depth+24} WITHSCORES",
    "LB.RANGE {key} {depth+1} {depth+25}",
)
.long_reply();

const ROWS_100_JSON: Work = work(
    "100 rows as JSON",
    "ZREVRANGE {key} {depth} {depth+99} WITHSCORES",
    "LB.RANGE {key} {depth+1} {depth+100} JSON",
)
.long_reply();

pub fn run(options: &Options) {
    let sizes = options.one_board_sizes(&[Size::THOUSAND]);
    let sides = options.sides().into_iter();
    let mut servers: Vec<_> = sides.map(|side| (side, Callgrind::start(side))).collect();
    for size in sizes {
        println!("\n### Instructions, {size}\n");
        println!(
            "| Command | Sorted set, in all | rankboard, in all | Own | Budget for own | Met |"
        );
        println!("|---|--:|--:|--:|--:|---|");
        for &(work, data, budget) in ROWS.iter().filter(|row| options.wants(row.0.name)) {
            let mut counts = [None; 2];
            for (side, server) in servers.iter_mut().filter(|(side, _)| work.is_done_by(*side)) {
                let profile = profile(server, *side, &work, data.dataset(size));
                if let Some(folder) = &options.profiles {
                    keep(folder, &format!("{} {side:?}", work.name), &profile);
                }
                counts[*side] = Some(count(&profile));
            }
            print_row(work.name, counts, budget.filter(|_| size == Size::THOUSAND));
        }
    }
}

fn print_row(name: &str, counts: [Option<Instructions>; 2], budget: Option<f64>) {
    let [peer, all] = counts.map(|counts| Some(counts?.all / COUNTED as f64));
    let own = counts[Side::Rankboard].map(|counts| counts.own / COUNTED as f64);
    assert!(own != Some(0.0), "the profile does not name the module");
    let met =
        own.zip(budget).map_or("", |(own, budget)| if own <= budget { "yes" } else { "**no**" });
    let [peer, all, own, budget] =
        [peer, all, own, budget].map(|count| count.map_or(String::new(), |n| format!("{n:.0}")));
    println!("| {name} | {peer} | {all} | {own} | {budget} | {met} |");
}

/// Each row gets fresh data, so that its count does not depend on which rows ran before it.
fn profile(server: &mut Callgrind, side: Side, work: &Work, data: Dataset) -> String {
    let members = data.size.members;
    server.client.ok("FLUSHALL SYNC");
    for (texts, items) in [(data.shape.create, 0..1), (data.shape.load, 0..members)] {
        server.wire.run(&Template::parse(texts[side], data, side), Pick::InOrder, items);
    }
    if side == Side::Rankboard {
        server.client.settle();
    }
    let hash = server.client.ok(cmd("SCRIPT LOAD").arg(work.lua)).text();
    let template = work.template(data, side, &hash);
    let items = COUNTED / work.per * template.width;
    let [warm_up, counted] = [members, members + items]
        .map(|first| template.encode(Pick::AtRandom, first..first + items));
    server.wire.pipeline(&warm_up, work.pipeline);
    server.profile(|wire| wire.pipeline(&counted, work.pipeline))
}

fn keep(folder: &Path, name: &str, profile: &str) {
    let words = name.split(|letter: char| !letter.is_alphanumeric());
    let words: Vec<_> = words.filter(|word| !word.is_empty()).collect();
    let path = folder.join(words.join("-").to_lowercase() + ".callgrind");
    fs::create_dir_all(folder).expect("create the folder for profiles");
    fs::write(&path, profile).expect("keep the profile");
    eprintln!("wrote {}; divide its counts by {COUNTED}", path.display());
}
