//! `rankboard reshard`: grows a set, or makes one from boards that are in none.
//!
//! The tool keeps no state. Each attempt reads from the buckets how far the last one got. It completes
//! a switch that has begun, and otherwise copies everything afresh.

mod copy;
mod grow;
mod into;
mod layout;
mod overlap;

use std::ffi::OsString;
use std::time::Duration;

use anyhow::{Context, Result};

use crate::connection::{CallError, Connection};
use crate::terminal::note;
pub use layout::holdings;

/// How often the copy may be lost, as to a failover, before the tool gives up.
const ATTEMPTS: u32 = 8;

/// Gives a set more buckets while it is read and written, or makes a set from other boards
///
/// Everything moves: periods, times, data, earlier ranks, bans, ids, offsets, seasons and seals. The
/// servers need memory for a second copy meanwhile. If it is interrupted, run it again.
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Reshard {
    /// Any bucket of the set, or with --into the board to copy
    key: OsString,
    /// The new number of buckets. A set grows to a multiple of its count
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(2..=1024))]
    buckets: u16,
    /// Make the new set PREFIX0, PREFIX1 and so on, and leave KEY as it is
    #[arg(long, value_name = "PREFIX")]
    into: Option<OsString>,
    /// KEY is one of N boards in no set, numbered from 0 to N-1. Stop their writers first
    #[arg(long, value_name = "N", requires = "into", value_parser = clap::value_parser!(u16).range(2..=1024))]
    from_buckets: Option<u16>,
    /// Open the new set once KEY has had no write for this long
    #[arg(long, value_name = "SECONDS", requires = "into", default_value_t = 5)]
    quiet: u32,
}

const EXAMPLES: &str = "\
Examples:
  rankboard reshard game:0 --buckets 32
  rankboard reshard game --into game: --buckets 16
  rankboard reshard old:0 --from-buckets 8 --into game: --buckets 16";

impl Reshard {
    pub fn run(self, connection: &mut Connection) -> Result<()> {
        let (key, count) = (self.key.as_encoded_bytes(), usize::from(self.buckets));
        match &self.into {
            None => grow::run(connection, key, count),
            Some(prefix) => {
                let sources = into::sources(connection, key, self.from_buckets)?;
                let quiet = Duration::from_secs(self.quiet.into());
                into::run(connection, &sources, prefix.as_encoded_bytes(), count, quiet)
            }
        }
    }
}

/// A reason to start the copy again that the server has not given as `COPYLOST`.
#[derive(Debug)]
struct Setback(&'static str);

impl std::fmt::Display for Setback {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.write_str(self.0)
    }
}

impl std::error::Error for Setback {}

fn with_attempts<T>(mut attempt: impl FnMut() -> Result<T>) -> Result<T> {
    let is_setback = |error: &anyhow::Error| {
        error.is::<Setback>() || CallError::code_of(error) == Some("COPYLOST")
    };
    let mut result = attempt();
    for _ in 1..ATTEMPTS {
        match &result {
            Err(error) if is_setback(error) => note(format!("Starting again: {error}")),
            _ => break,
        }
        result = attempt();
    }
    result.context("the reshard has not finished; mend the cause, and run the same command again")
}
