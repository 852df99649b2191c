//! Measures rankboard beside sorted sets on real servers, and prints Markdown tables.
//!
//! Each side gets its own process of the same server binary, so that CPU, resident size, snapshots
//! and forks belong to one side alone. Both get the same members and requests, in short alternating
//! rounds, so that a noisy machine slows both alike. Run it through `scripts/bench`.

mod arena;
mod callgrind;
mod chart;
mod data;
mod host;
mod options;
mod report;
mod suites;
#[path = "../../tests/support/mod.rs"]
mod support;
mod template;
mod wire;
mod work;

use clap::Parser;

use options::Options;
use support::Server;

fn main() {
    let options = Options::parse();
    let server = server_name();
    println!("\n## {server}");
    for suite in &options.suites {
        suite.run(&options, &server);
    }
}

fn server_name() -> String {
    let mut server = Server::without_module(&[]);
    let version = |name: &str| {
        let field = format!("{}_version", name.to_lowercase());
        Some(format!("{name} {}", server.info("INFO server", &field)?))
    };
    let name = ["Valkey", "Redis"].into_iter().find_map(version);
    name.expect("a version in INFO")
}
