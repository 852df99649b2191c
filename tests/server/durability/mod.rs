//! Nothing that was acknowledged is lost or counted twice.

mod clocks;
mod copies;
mod digest;
mod exactly_once;
mod files;
mod fixtures;
mod leaps;
mod replicas;

use crate::support::{Client, Command, cmd};

/// Fills a board that needs several chunks.
fn fill_large(client: &mut Client, key: &str) {
    let entry = |all: Command, n| all.arg(n % 97).arg(format!("{n:060}"));
    client.ok(cmd("LB.CREATE").arg(key).words("YEARLY 100"));
    client.ok((0..2000).fold(cmd("LB.MINCRBY").arg(key), entry));
}
