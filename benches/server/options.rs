//! The options that choose what to measure, and how.

use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use clap::{Args, ValueEnum};

use crate::workload::{Side, Size};

#[derive(Clone, Args)]
pub struct Options {
    /// Only rows whose name contains this text, in any case; may be repeated
    #[arg(long, value_name = "TEXT")]
    row: Vec<String>,

    /// Leave out rows whose name contains this text; may be repeated
    #[arg(long, value_name = "TEXT")]
    skip: Vec<String>,

    /// In place of the suite's own sizes: members of one board, or boards x members, as in
    /// 1k,20kx30,10m
    #[arg(long, alias = "members", value_name = "SIZES", value_delimiter = ',')]
    size: Vec<Size>,

    /// Only these variants of `targets`
    #[arg(long, value_name = "VARIANTS", value_delimiter = ',')]
    variant: Vec<Variant>,

    /// Leave out the other side, and the time that it takes to load
    #[arg(long, value_name = "SIDE")]
    only: Option<Side>,

    /// Timed rounds for each side of a row, of which the median counts
    #[arg(long, default_value_t = 7, value_parser = clap::value_parser!(u32).range(1..))]
    pub rounds: u32,

    /// Commands in flight, in place of each row's own number
    #[arg(long, value_name = "DEPTH")]
    pub pipeline: Option<NonZeroUsize>,

    /// Print the server's process id and keep each row running this long, for a profiler
    #[arg(long, value_name = "SECONDS")]
    hold: Option<u64>,

    /// Print a request and its reply from each side of each timed row
    #[arg(long)]
    pub show: bool,

    /// Have `targets` write a chart for the server into this folder
    #[arg(long, value_name = "FOLDER")]
    pub charts: Option<PathBuf>,

    /// Have `instructions` keep its profiles in this folder, for callgrind_annotate
    #[arg(long, value_name = "FOLDER")]
    pub profiles: Option<PathBuf>,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum Variant {
    /// Ids of 13 bytes, on a server that neither replicates nor logs
    Plain,
    /// Ids of 6 to 20 bytes
    MixedIds,
    /// With a replica and the AOF on
    Replica,
}

impl Options {
    pub fn wants(&self, row: &str) -> bool {
        let row = row.to_lowercase();
        let matches = |text: &String| row.contains(&text.to_lowercase());
        (self.row.is_empty() || self.row.iter().any(matches)) && !self.skip.iter().any(matches)
    }

    pub fn wants_any(&self, rows: impl IntoIterator<Item: AsRef<str>>) -> bool {
        rows.into_iter().any(|row| self.wants(row.as_ref()))
    }

    pub fn sizes(&self, usual: &[Size]) -> Vec<Size> {
        if self.size.is_empty() { usual } else { &self.size }.to_vec()
    }

    /// The sizes for a suite that arranges its members on boards by itself.
    pub fn one_board_sizes(&self, usual: &[Size]) -> Vec<Size> {
        let sizes = self.sizes(usual);
        if sizes.iter().any(|size| size.boards > 1) {
            eprintln!("this suite takes only the size of one board, such as --size 100k");
            std::process::exit(2);
        }
        sizes
    }

    pub fn variants(&self) -> &[Variant] {
        if self.variant.is_empty() { Variant::value_variants() } else { &self.variant }
    }

    pub fn sides(&self) -> Vec<Side> {
        self.only.map_or(Side::BOTH.to_vec(), |side| vec![side])
    }

    /// For what needs no comparison: rankboard alone, unless the peer alone was asked for.
    pub fn one_side(&self) -> Self {
        let only = self.only.or(Some(Side::Rankboard));
        Self { only, ..self.clone() }
    }

    /// For work that sorted sets have no counterpart of.
    pub fn rankboard_only(&self) -> Self {
        Self { only: Some(Side::Rankboard), ..self.clone() }
    }

    /// Repeats `round` for as long as `--hold` asks, or until it returns false.
    pub fn hold(&self, row: &str, pids: &[u32], mut round: impl FnMut() -> bool) {
        let Some(seconds) = self.hold else { return };
        let pids: Vec<_> = pids.iter().map(u32::to_string).collect();
        eprintln!("holding \"{row}\" for {seconds} s: perf record -p {}", pids.join(","));
        let end = Instant::now() + Duration::from_secs(seconds);
        while Instant::now() < end && round() {}
    }
}
