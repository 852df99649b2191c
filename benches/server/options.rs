//! The command line.

use std::path::PathBuf;
use std::time::{Duration, Instant};

use clap::Parser;

use crate::host::Side;
use crate::suites::Suite;

#[derive(Clone, Parser)]
#[command(bin_name = "scripts/bench")]
pub struct Options {
    #[arg(default_value = "targets")]
    pub suites: Vec<Suite>,

    /// Only rows whose name contains this text, in any case; may be repeated
    #[arg(long, value_name = "TEXT")]
    row: Vec<String>,

    /// In place of the suite's own sizes: 100, 250k, 10m
    #[arg(long, value_name = "COUNT", value_parser = members)]
    pub members: Option<u64>,

    /// Leave out the other side, and the time that it takes to load
    #[arg(long, value_name = "SIDE")]
    only: Option<Side>,

    /// Timed rounds for each side of a row, of which the median counts
    #[arg(long, default_value_t = 9, value_parser = clap::value_parser!(u32).range(1..))]
    pub rounds: u32,

    /// Commands in flight, in place of each row's own number
    #[arg(long, value_name = "DEPTH")]
    pub pipeline: Option<std::num::NonZeroUsize>,

    /// Print the server's process id and keep each row running this long, for a profiler
    #[arg(long, value_name = "SECONDS")]
    hold: Option<u64>,

    /// Print a request and its reply from each side of each row
    #[arg(long)]
    pub show: bool,

    /// Where `targets` writes its chart
    #[arg(long, value_name = "FOLDER", default_value = "target/bench")]
    pub charts: PathBuf,

    /// Where `instructions` keeps its profiles, for callgrind_annotate
    #[arg(long, value_name = "FOLDER")]
    pub profiles: Option<PathBuf>,

    /// Cargo passes this
    #[arg(long, hide = true)]
    bench: bool,
}

impl Options {
    pub fn wants(&self, name: &str) -> bool {
        let name = name.to_lowercase();
        let matches = |text: &String| name.contains(&text.to_lowercase());
        self.row.is_empty() || self.row.iter().any(matches)
    }

    pub fn wants_any(&self, names: impl IntoIterator<Item: AsRef<str>>) -> bool {
        names.into_iter().any(|name| self.wants(name.as_ref()))
    }

    pub fn sizes(&self, usual: &[u64]) -> Vec<u64> {
        self.members.map_or(usual.to_vec(), |members| vec![members])
    }

    /// For what needs no comparison: rankboard alone, unless the peer alone was asked for.
    pub fn one_side(&self) -> Self {
        let only = self.only.or(Some(Side::Rankboard));
        Self { only, ..self.clone() }
    }

    /// Repeats `round` for as long as was asked, unless it says that it has nothing to do.
    pub fn hold(&self, name: &str, pids: &[u32], mut round: impl FnMut() -> bool) {
        let Some(seconds) = self.hold else { return };
        let pids: Vec<_> = pids.iter().map(u32::to_string).collect();
        eprintln!("holding \"{name}\" for {seconds} s: perf record -p {}", pids.join(","));
        let end = Instant::now() + Duration::from_secs(seconds);
        while Instant::now() < end && round() {}
    }

    pub fn sides(&self) -> Vec<Side> {
        self.only.map_or(vec![Side::Peer, Side::Rankboard], |side| vec![side])
    }
}

fn members(text: &str) -> Result<u64, &'static str> {
    let digits = text.replace(['k', 'K'], "000").replace(['m', 'M'], "000000");
    let count = digits.parse().ok();
    count
        .filter(|&count: &u64| count > 0 && count.is_multiple_of(100))
        .ok_or("expected a multiple of 100, such as 100, 250k or 10m")
}
