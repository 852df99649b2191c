//! The ratios that rankboard is held to, everyday sizes first. `rows` lists those of CPU, and
//! `memory` those of bytes.

mod memory;
mod rows;

use std::path::Path;
use std::time::Instant;
use std::{fs, thread};

use crate::options::{Options, Variant};
use crate::report::{Row, Table, Target, chart};
use crate::servers::{Instance, Testbed};
use crate::workload::Size;
use rows::{COLUMNS, Data, Measure, ROWS, TargetRow};

/// A variant needs its own load, so its largest board is one that loads in seconds.
const VARIANT_SIZES: [Size; 4] = [COLUMNS[0], COLUMNS[1], COLUMNS[2], Size::MILLION];

pub fn run(options: &Options, server: &str) {
    let mut charted = Vec::new();
    for &variant in options.variants() {
        if variant == Variant::Plain {
            charted.extend(options.sizes(&COLUMNS).into_iter().map(|s| cpu(options, variant, s)));
            charted.push(memory::measure(options));
        } else {
            for size in options.sizes(&VARIANT_SIZES) {
                cpu(options, variant, size);
            }
        }
    }
    if let Some(folder) = &options.charts {
        write_chart(folder, server, &charted);
    }
}

fn cpu(options: &Options, variant: Variant, size: Size) -> Table<'_> {
    let title = match variant {
        Variant::Plain => size.to_string(),
        Variant::MixedIds => format!("{size}, with ids of 6 to 20 bytes"),
        Variant::Replica => format!("{size}, with a replica and the AOF"),
    };
    let mut table = Table::new(options, title);
    let wanted = |row: &&TargetRow| row.applies_to(variant, size) && options.wants(row.name());
    let rows: Vec<_> = ROWS.iter().filter(wanted).collect();
    if rows.is_empty() {
        return table;
    }

    let start = Instant::now();
    let mut testbeds: Vec<_> = Data::ALL
        .into_iter()
        .filter(|&data| rows.iter().any(|row| row.data == data))
        .map(|data| (data, Testbed::empty(options, data.dataset(variant, size))))
        .collect();
    // A load that is timed has the machine to itself. All the others then run at once.
    let timed = rows.iter().find(|row| matches!(row.measure, Measure::Load(_))).map(|row| row.data);
    let timed_testbed = testbeds.iter_mut().find(|(data, _)| Some(*data) == timed);
    let load_cost = timed_testbed.map_or([None; 2], |(_, testbed)| testbed.timed_load());
    thread::scope(|scope| {
        for (_, testbed) in testbeds.iter_mut().filter(|(data, _)| Some(*data) != timed) {
            scope.spawn(|| {
                testbed.load();
                if variant == Variant::Replica {
                    testbed.in_parallel(Instance::add_replica_and_aof);
                }
            });
        }
    });
    let loading = start.elapsed();

    for row in rows {
        let (_, testbed) = testbeds.iter_mut().find(|(data, _)| *data == row.data).expect("loaded");
        let measured = match row.measure {
            Measure::Commands(work) => testbed.time(&work),
            Measure::Load(name) => Row::new(name, "ZADD", load_cost, "µs").per(size.members),
            Measure::Job(name, job) => {
                // At ten million members one run takes seconds, which evens out noise by itself.
                let rounds = (Size::TEN_MILLION.members / size.members).max(1) as u32;
                let cost = testbed.medians(name, options.rounds.min(rounds), |on| Some(job(on)));
                Row::new(name, "ZSET", cost, "µs").per(size.members)
            }
        };
        // The targets are set for a server that neither replicates nor logs.
        let target = row.target(size).filter(|_| variant != Variant::Replica);
        table.add(measured.target(target.map_or(Target::None, Target::TimesLess)));
    }
    eprintln!("took {:.0?}, of which {loading:.0?} to load", start.elapsed());
    table
}

fn write_chart(folder: &Path, server: &str, tables: &[Table]) {
    let Some(svg) = chart::draw(&format!("rankboard on {server}"), tables) else {
        return eprintln!("no chart, since no plain row has both a ratio and a target");
    };
    let path = folder.join(format!("targets-{}.svg", server.to_lowercase().replace(' ', "-")));
    fs::create_dir_all(folder).expect("create the folder for charts");
    fs::write(&path, svg).expect("write the chart");
    eprintln!("wrote {}", path.display());
}
