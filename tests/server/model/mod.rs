//! Random sequences of every command, sent both to a real server and to a naive implementation.
//!
//! `RANKBOARD_SEEDS=100..200` runs other seeds than the usual ones.

mod coverage;
mod generator;
mod naive;
mod run;

use std::env;

use crate::support::Server;
use coverage::Coverage;
pub use run::Run;

const STEPS: usize = 10_000;

/// Returns `coverage` with what this run adds to it.
fn agrees_with_the_model(seed: u64, coverage: Coverage) -> Coverage {
    let mut master = Server::start();
    // The replica's own clock is years away from the master's.
    let mut replica = master.replica();
    let mut client = if seed.is_multiple_of(2) { master.client() } else { master.resp3() };
    let mut run = Run::new(seed);
    run.coverage = coverage;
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
    let seeds = first.parse().unwrap()..end.parse().unwrap();
    seeds
        .fold(Coverage::default(), |coverage, seed| agrees_with_the_model(seed, coverage))
        .assert_complete();
}
