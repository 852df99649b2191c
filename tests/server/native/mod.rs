//! A board behaves as a value of a built-in type does.

mod acl;
mod introspection;
mod keyspace;
mod memory;
mod observers;
mod panics;
mod reply_cache;
mod transactions;

use crate::support::{Client, Command, cmd};

/// Gives `key` these members, each with its own number as its score, padded to `width` bytes.
fn load(client: &mut Client, key: &str, members: std::ops::Range<usize>, width: usize) {
    let entry = |all: Command, &n: &usize| all.arg(n).arg(format!("{n:0width$}"));
    let members: Vec<_> = members.collect();
    let batch = |batch: &[usize]| batch.iter().fold(cmd("LB.MSET").arg(key), entry);
    client.all_ok(members.chunks(1000).map(batch));
}
