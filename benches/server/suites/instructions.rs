//! Instructions per pipelined command, counted by callgrind. Unlike times, the counts hardly depend
//! on what else the machine is doing.

use std::fs;

use crate::callgrind::{Callgrind, Instructions, read_profile};
use crate::data::{Data, Layout, PLAIN, Shape};
use crate::host::Side;
use crate::options::Options;
use crate::report::count;
use crate::support::cmd;
use crate::template::{Pick, Template};
use crate::work::{AROUND, INCREMENT, RANK, Work, work};

/// How many commands, events or members a row counts, after as many to warm up.
const COUNTED: u64 = 2000;

const MIXED: Shape = Shape { member: "{name}", ..PLAIN };
const FOUR_PERIODS: Shape = Shape {
    create: ["", "LB.CREATE {key} MONTHLY 2 WEEKLY 2 DAILY 2"],
    load: ["", "LB.MSET {key} PERIOD all ( {score} {member} )x100"],
    ..MIXED
};
const THIRTIES: Shape = Shape {
    load: ["ZADD {key} ( {score} {member} )x30", "LB.MSET {key} ( {score} {member} )x30"],
    layout: Layout::BoardsOf(30),
    ..MIXED
};

/// Each with its budget for the module's own instructions.
#[rustfmt::skip]
const ROWS: &[(Work, Shape, Option<u32>)] = &[
    (INCREMENT, MIXED, Some(2500)),
    (work("Increment of four periods", "", INCREMENT.requests[1]), FOUR_PERIODS, Some(7500)),
    (RANK, MIXED, Some(900)),
    (work("Rank in PERIOD daily", "", "LB.RANK {key} {member} PERIOD daily"), FOUR_PERIODS, Some(1200)),
    (work("Score", "ZSCORE {key} {member}", "LB.SCORE {key} {member}"), MIXED, Some(700)),
    (work("25 rows", "ZREVRANGE {key} {start} {stop25} WITHSCORES", "LB.RANGE {key} {from} {to25}").long_reply(), MIXED, Some(4000)),
    (work("LB.FEED, per event of 100", "( ZINCRBY {key} {delta} {member} ; )x100", "LB.FEED {key} queue ( {item} * {delta} {member} )x100").per(100), MIXED, None),
    (work("LB.MSET, per member of 100", PLAIN.load[0], PLAIN.load[1]).per(100), MIXED, None),
    (AROUND, MIXED, None),
    (work("Top 100 under writes", "( ZREVRANGE {key} 0 99 WITHSCORES ; )x9 ZINCRBY {key} {delta} {member}", "( LB.TOP {key} 100 ; )x9 LB.INCRBY {key} {delta} {member}").per(10).long_reply(), MIXED, None),
    (INCREMENT.named("Increment on boards of 30"), THIRTIES, None),
    (RANK.named("Rank on boards of 30"), THIRTIES, None),
];

pub fn run(options: &Options) {
    let members = options.members.unwrap_or(1000);
    let sides = options.sides().into_iter();
    let mut servers: Vec<_> = sides.map(|side| (side, Callgrind::start(side))).collect();
    println!("\n### Instructions, {} members\n", count(members));
    println!("| Command | Sorted set, in all | rankboard, in all | Own | Budget for own | Met |");
    println!("|---|--:|--:|--:|--:|---|");
    for &(work, shape, budget) in ROWS.iter().filter(|row| options.wants(row.0.name)) {
        let mut counts = [None; 2];
        for (side, server) in &mut servers {
            if !work.requests[*side as usize].is_empty() {
                let data = Data { shape, members };
                counts[*side as usize] = Some(measure(options, server, *side, &work, &data));
            }
        }
        let own = counts[1].map(|counts| counts.own);
        let met = match own.zip(budget) {
            Some((own, budget)) if own <= budget.into() => "yes",
            Some(_) => "**no**",
            None => "",
        };
        let [peer, all] = counts.map(|counts| Some(counts?.all));
        let [peer, all, own, budget] = [peer, all, own, budget.map(f64::from)]
            .map(|count| count.map_or(String::new(), |count| format!("{count:.0}")));
        println!("| {} | {peer} | {all} | {own} | {budget} | {met} |", work.name);
    }
}

fn measure(
    options: &Options,
    server: &mut Callgrind,
    side: Side,
    work: &Work,
    data: &Data,
) -> Instructions {
    let parse = |text: &str| Template::parse(text, data, side as usize);
    server.client.ok("FLUSHALL SYNC");
    for (texts, members) in [(data.shape.create, 1), (data.shape.load, data.members)] {
        let template = parse(texts[side as usize]);
        let items = (0..members).step_by(template.width as usize);
        server.wire.pipeline(&template.encode(data, Pick::InOrder, items), 100);
    }
    let hash = server.client.ok(cmd("SCRIPT LOAD").arg(work.lua)).text();
    let template = parse(&work.requests[side as usize].replace("{lua}", &hash));
    let uses = COUNTED / u64::from(work.per);
    let [warm_up, counted] = [0, uses].map(|first| {
        let items = (first..first + uses).map(|n| data.members + n * template.width);
        template.encode(data, Pick::AtRandom, items)
    });
    server.wire.pipeline(&warm_up, work.pipeline);
    let profile = server.profile(|wire| wire.pipeline(&counted, work.pipeline));
    if let Some(folder) = &options.profiles {
        let name = format!("{} {side:?}", work.name).to_lowercase();
        let words = name.split(|letter: char| !letter.is_alphanumeric());
        let words: Vec<_> = words.filter(|word| !word.is_empty()).collect();
        let path = folder.join(words.join("-") + ".callgrind");
        fs::create_dir_all(folder).expect("create the folder for profiles");
        fs::write(&path, &profile).expect("keep the profile");
        eprintln!("wrote {}, which counts {COUNTED} of them", path.display());
    }
    let Instructions { all, own } = read_profile(&profile);
    assert!(side == Side::Peer || own > 0.0, "the profile does not name the module");
    Instructions { all: all / COUNTED as f64, own: own / COUNTED as f64 }
}
