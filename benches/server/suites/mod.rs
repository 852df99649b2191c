//! What is measured.

mod cluster;
mod commands;
mod instructions;
mod shapes;
mod stalls;
mod targets;

use clap::ValueEnum;

use crate::options::Options;

#[derive(Clone, Copy, ValueEnum)]
pub enum Suite {
    /// The headline ratios at 10 million members, with a chart
    Targets,
    /// Instructions per command at 1,000 members, counted by callgrind, beside their budgets
    Instructions,
    /// Every command at 100, 100 thousand and 10 million members
    Commands,
    /// rankboard alone at 1, 10 and 100 million members
    Scale,
    /// Other inputs, clients and server settings, at 1 million members
    Shapes,
    /// The slowest commands, memory after removal and copy-on-write, at 10 million members
    Stalls,
    /// Global rank on three masters, at 10 million members
    Cluster,
}

impl Suite {
    pub fn run(self, options: &Options, server: &str) {
        match self {
            Self::Targets => targets::run(options, server),
            Self::Instructions => instructions::run(options),
            Self::Commands => commands::run(options),
            Self::Scale => shapes::scale(&options.one_side()),
            Self::Shapes => shapes::run(options),
            Self::Stalls => stalls::run(options),
            Self::Cluster => cluster::run(options),
        }
    }
}
