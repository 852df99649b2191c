//! What is measured.

mod cluster;
mod commands;
mod features;
mod instructions;
mod overload;
mod shapes;
mod stalls;
mod targets;
mod timer;

use clap::ValueEnum;

use crate::options::Options;

#[derive(Clone, Copy, ValueEnum)]
pub enum Suite {
    /// CPU and memory beside their targets, from boards of 30 to 10 million members
    Targets,
    /// Instructions per command beside their budgets, counted by callgrind at 1,000 members
    Instructions,
    /// The commands that `targets` leaves out, at 1,000, 100,000 and 10 million members
    Commands,
    /// rankboard alone at 1, 10 and 100 million members
    Scale,
    /// Other ids, scores and clients, at 1 million members
    Shapes,
    /// The slowest commands, memory after removal and copy-on-write, at 10 million members
    Stalls,
    /// What windows, movement and data cost, at 100,000 and 1 million members
    Features,
    /// Steps in the background, for a window of 5 million members and for a million idle boards
    Timer,
    /// Global rank on three masters, at 10 million members
    Cluster,
    /// Global reads on three masters, from 40 times the clients that saturate them
    Overload,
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
            Self::Features => features::run(options),
            Self::Timer => timer::run(options),
            Self::Cluster => cluster::run(options),
            Self::Overload => overload::run(options),
        }
    }
}
