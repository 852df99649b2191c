//! The engine by itself, held to naive models. No server is needed.

mod board;
mod copies;
mod ranking;
mod values;

use proptest::test_runner::{Config, RngSeed};

/// The same cases on every run.
fn seeded(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}
