//! Which commands may wait for other nodes, and which are refused at once.
//!
//! Commands of like cost form a class. Classes share memory here and take turns on each link, so a
//! flood of costly reads cannot starve cheap ones.

use std::any::TypeId;
use std::collections::BTreeMap;
use std::hash::BuildHasher;
use std::time::{Duration, Instant};

use foldhash::HashMap;

use crate::error::{Error, Result};
use crate::host::{config, info};

/// The server makes two clients of its own, with a 16 KB buffer each, for every one that it blocks.
const BLOCKED_CLIENT_BYTES: usize = 36 << 10;
/// A class may hold this many times the memory that is free, which leaves some for the next class.
const GREED: usize = 7;
/// So few commands are no backlog, however long they have waited.
const FEW: usize = 16;
const OVERLOADED: Error = Error::TryAgain(
    "too many reads are waiting for other nodes; wait before trying again, or see rankboard.cluster-memory",
);

#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Class(pub u64);

impl Class {
    /// Commands of one type whose `lookups` are within a factor of four, and that need the same
    /// `nodes`. So a slow node holds up no command that can do without it.
    pub fn of<T: 'static>(lookups: usize, nodes: u64) -> Self {
        let traits = (TypeId::of::<T>(), lookups.max(1).ilog(4), nodes);
        Self(foldhash::quality::FixedState::default().hash_one(traits))
    }
}

#[derive(Default)]
struct Waiting {
    bytes: usize,
    /// When each command came, by its number.
    arrivals: BTreeMap<u64, Instant>,
}

#[derive(Default)]
pub struct Admission(HashMap<Class, Waiting>);

pub fn timeout() -> Duration {
    Duration::from_millis(config::CLUSTER_TIMEOUT_MS.get())
}

/// What is left of `rankboard.cluster-memory`.
pub fn free_memory() -> usize {
    config::CLUSTER_MEMORY.get().saturating_sub(info::CLUSTER_MEMORY.get() as u64) as usize
}

impl Admission {
    /// Refuses a command if its class has its share of memory, or is so far behind that the command
    /// would be likely to time out.
    pub fn check(&self, class: Class) -> Result<()> {
        let has_room = self.0.get(&class).map_or(self.0.is_empty() || free_memory() > 0, |class| {
            let is_behind = class.arrivals.len() >= FEW
                && class.arrivals.values().next().is_some_and(|at| at.elapsed() > timeout() / 4);
            !is_behind && class.bytes < GREED * free_memory()
        });
        info::CLUSTER_REFUSALS.add((!has_room).into());
        if has_room { Ok(()) } else { Err(OVERLOADED) }
    }

    /// Counts a command that holds `bytes` as waiting.
    pub fn enter(&mut self, class: Class, number: u64, bytes: usize, at: Instant) {
        let waiting = self.0.entry(class).or_default();
        waiting.bytes += BLOCKED_CLIENT_BYTES + bytes;
        waiting.arrivals.insert(number, at);
        info::CLUSTER_MEMORY.add((BLOCKED_CLIENT_BYTES + bytes) as i64);
        info::CLUSTER_READS.add(1);
        info::CLUSTER_READS_WAITING.add(1);
    }

    pub fn leave(&mut self, class: Class, number: u64, bytes: usize) {
        let waiting = self.0.get_mut(&class).expect("the command has entered");
        waiting.bytes -= BLOCKED_CLIENT_BYTES + bytes;
        waiting.arrivals.remove(&number);
        if waiting.arrivals.is_empty() {
            self.0.remove(&class);
        }
        info::CLUSTER_MEMORY.add(-((BLOCKED_CLIENT_BYTES + bytes) as i64));
        info::CLUSTER_READS_WAITING.add(-1);
    }
}
