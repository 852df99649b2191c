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

/// The bytes that `command` gives back. In a transaction, no client's buffer can shrink meanwhile.
fn freed_by(client: &mut Client, command: &str) -> i64 {
    let replies = client.all_ok(["MULTI", "INFO memory", command, "INFO memory", "EXEC"]);
    let [before, after] = [0, 2].map(|index| {
        let info = replies[4][index].text();
        let used = info.lines().find_map(|line| line.strip_prefix("used_memory:"));
        used.unwrap().parse::<i64>().unwrap()
    });
    before - after
}
