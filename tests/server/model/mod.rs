//! Random sequences of every command, sent both to a real server and to a naive implementation.
//!
//! `RANKBOARD_SEEDS=100..200` runs other seeds than the usual ones.

mod coverage;
mod generator;
mod naive;
mod run;

use std::{env, thread};

use crate::support::Server;
use coverage::Coverage;
pub use run::Run;

const STEPS: usize = 10_000;

fn agrees_with_the_model(seed: u64) -> Coverage {
    let mut master = Server::start();
    // The replica's own clock is years away from the master's.
    let mut replica = master.replica();
    let mut client = if seed.is_multiple_of(2) { master.client() } else { master.resp3() };
    let mut run = Run::new(seed);

    for step in 1..=STEPS {
        run.step(&mut client);
        if step % 250 == 0 {
            run.settle(&mut client);
            replica.assert_mirrors(&mut master);
        }
    }
    run.audit(&mut client);
    replica.assert_mirrors(&mut master);
    run.coverage
}

#[test]
fn every_reply_is_the_models() {
    let seeds = env::var("RANKBOARD_SEEDS").unwrap_or("0..4".into());
    let (first, end) = seeds.split_once("..").expect("a range of seeds, such as 100..200");
    let seeds: Vec<u64> = (first.parse().unwrap()..end.parse().unwrap()).collect();
    let mut coverage = Coverage::default();
    // This is the longest test, and on one thread it would still run when all others have ended.
    for seeds in seeds.chunks(4) {
        thread::scope(|scope| {
            let runs: Vec<_> = seeds
                .iter()
                .map(|&seed| scope.spawn(move || agrees_with_the_model(seed)))
                .collect();
            runs.into_iter().for_each(|run| coverage.add(run.join().unwrap()));
        });
    }
    coverage.assert_complete();
}
