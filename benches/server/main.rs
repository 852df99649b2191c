//! Measures rankboard beside sorted sets on real servers, and prints Markdown tables.
//!
//! Each side gets its own process of the same server binary, so that CPU, resident size, snapshots
//! and forks belong to one side alone. Both get the same members and requests, in short alternating
//! rounds, so that a noisy machine slows both alike. Run it through `scripts/bench`.
//!
//! Each layer uses only those listed before it:
//!
//! 1. `workload`: the data and the requests, which need no server.
//! 2. `options`: the command line.
//! 3. `report`: tables and charts.
//! 4. `servers`: starting, loading and measuring servers, with the help of the tests' `support`.
//! 5. `suites`: what is measured, and the targets.

mod options;
mod report;
mod servers;
mod suites;
#[path = "../../tests/support/mod.rs"]
mod support;
mod workload;

use clap::Parser;

#[derive(Parser)]
#[command(bin_name = "scripts/bench", about = None)]
struct CommandLine {
    #[arg(default_value = "targets")]
    suites: Vec<suites::Suite>,

    #[command(flatten)]
    options: options::Options,

    /// Cargo passes this
    #[arg(long, hide = true)]
    bench: bool,
}

fn main() {
    let CommandLine { suites, options, .. } = CommandLine::parse();
    let server = servers::name_and_version();
    println!("\n## {server}");
    for suite in suites {
        suite.run(&options, &server);
    }
}
