//! Which commands may wait for other nodes, and which are refused at once.
//!
//! Commands of like cost form a class. Classes share memory here and take turns on each link, so a
//! flood of costly reads cannot starve cheap ones.
//!
//! A burst of reads arrives before any of them can be answered, however quick they are. So reads
//! that find their class full may borrow memory for a moment.

use std::any::TypeId;
use std::collections::BTreeMap;
use std::hash::BuildHasher;
use std::time::{Duration, Instant};

use foldhash::HashMap;

use crate::error::{Error, Result};
use crate::host::{Ctx, config, info};

/// The server makes two clients of its own, with a 16 KB buffer each, for every one that it blocks.
const BLOCKED_CLIENT_BYTES: usize = 36 << 10;
/// A class may hold this many times the memory that is free, which leaves some for the next class.
const GREED: usize = 7;
/// So few commands are no backlog, however long they have waited.
const FEW: usize = 16;
/// All loans together may be this many times `rankboard.cluster-memory`.
const MOST_LENT: usize = 2;
const LEND_FOR: Duration = Duration::from_millis(100);
/// So long after a refusal, more reads are taken for overload and not for a burst.
const NO_LOANS_FOR: Duration = Duration::from_secs(1);
pub const OVERLOADED: Error = Error::TryAgain(
    "too many reads are waiting for other nodes; wait before trying again, or see rankboard.cluster-memory",
);

#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Class {
    id: u64,
    /// Only a read can be refused after it has begun, so only a read may borrow.
    is_read: bool,
}

impl Class {
    /// Commands of one type whose `lookups` are within a factor of four, and that need the same
    /// `nodes`. So a slow node holds up no command that can do without it.
    pub fn of<T: 'static>(lookups: usize, nodes: u64) -> Self {
        let traits = (TypeId::of::<T>(), lookups.max(1).ilog(4), nodes);
        Self { id: foldhash::quality::FixedState::default().hash_one(traits), is_read: false }
    }

    /// As [`Class::of`], for commands that change nothing.
    pub fn of_read<T: 'static>(lookups: usize, nodes: u64) -> Self {
        Self { is_read: true, ..Self::of::<T>(lookups, nodes) }
    }

    /// A point in the order of classes just after this one.
    pub fn next(self) -> Self {
        Self { id: self.id.wrapping_add(1), is_read: false }
    }
}

/// Where the memory of a command comes from.
#[derive(PartialEq)]
pub enum Room {
    Share,
    Loan,
}

#[derive(Default)]
struct Waiting {
    /// Without what is borrowed.
    bytes: usize,
    /// When each command came, by its number.
    arrivals: BTreeMap<u64, Instant>,
}

impl Waiting {
    fn is_few(&self) -> bool {
        self.arrivals.len() < FEW
    }

    fn is_behind(&self) -> bool {
        !self.is_few()
            && self.arrivals.values().next().is_some_and(|at| at.elapsed() > timeout() / 4)
    }
}

struct Loan {
    class: Class,
    bytes: usize,
    at: Instant,
}

#[derive(Default)]
pub struct Admission {
    classes: HashMap<Class, Waiting>,
    /// By the number of the read.
    loans: BTreeMap<u64, Loan>,
    lent: usize,
    last_refusal: Option<Instant>,
}

pub fn timeout() -> Duration {
    Duration::from_millis(config::CLUSTER_TIMEOUT_MS.get())
}

fn memory_limit() -> usize {
    config::CLUSTER_MEMORY.get() as usize
}

impl Admission {
    /// What is left of `rankboard.cluster-memory`.
    pub fn free_memory(&self) -> usize {
        (memory_limit() + self.lent).saturating_sub(info::CLUSTER_MEMORY.get() as usize)
    }

    /// Refuses a command if there is no memory for it, or if its class is so far behind that it
    /// would be likely to time out.
    pub fn find_room(&mut self, class: Class, client: Option<Ctx>) -> Result<Room> {
        let room = match self.classes.get(&class) {
            // Answers to costly reads can fill the memory, which must not shut out all other classes.
            waiting if self.classes.len() < FEW && waiting.is_none_or(Waiting::is_few) => {
                Some(Room::Share)
            }
            None => (self.free_memory() > 0).then_some(Room::Share),
            Some(waiting) if waiting.is_behind() => None,
            Some(waiting) if self.is_within_share(waiting) => Some(Room::Share),
            Some(_) => {
                client.filter(|&ctx| class.is_read && self.may_lend(ctx)).map(|_| Room::Loan)
            }
        };
        if room.is_none() {
            self.count_refusal();
        }
        room.ok_or(OVERLOADED)
    }

    /// The number of the command of `class` that has waited longest.
    pub fn oldest_of(&self, class: Class) -> Option<u64> {
        self.classes.get(&class)?.arrivals.keys().next().copied()
    }

    fn is_within_share(&self, class: &Waiting) -> bool {
        class.bytes < GREED * self.free_memory()
    }

    fn may_lend(&self, ctx: Ctx) -> bool {
        self.last_refusal.is_none_or(|at| at.elapsed() > NO_LOANS_FOR)
            && self.lent < MOST_LENT * memory_limit()
            && !ctx.flags().is_short_of_memory()
    }

    fn count_refusal(&mut self) {
        self.last_refusal = Some(Instant::now());
        info::CLUSTER_REFUSALS.add(1);
    }

    /// Counts a command that holds `bytes` as waiting.
    pub fn enter(&mut self, class: Class, number: u64, bytes: usize, at: Instant, room: Room) {
        let (waiting, bytes) =
            (self.classes.entry(class).or_default(), BLOCKED_CLIENT_BYTES + bytes);
        waiting.arrivals.insert(number, at);
        if room == Room::Loan {
            self.loans.insert(number, Loan { class, bytes, at });
            self.lent += bytes;
        } else {
            waiting.bytes += bytes;
        }
        info::CLUSTER_MEMORY.add(bytes as i64);
        info::CLUSTER_READS.add(1);
        info::CLUSTER_READS_WAITING.add(1);
    }

    pub fn leave(&mut self, class: Class, number: u64, bytes: usize) {
        let waiting = self.classes.get_mut(&class).expect("the command has entered");
        let bytes = BLOCKED_CLIENT_BYTES + bytes;
        match self.loans.remove(&number) {
            Some(_) => self.lent -= bytes,
            None => waiting.bytes -= bytes,
        }
        waiting.arrivals.remove(&number);
        if waiting.arrivals.is_empty() {
            self.classes.remove(&class);
        }
        info::CLUSTER_MEMORY.add(-(bytes as i64));
        info::CLUSTER_READS_WAITING.add(-1);
    }

    /// Moves loans that are due into the share of their class. Stops at a read for which there is no
    /// room, and returns its number. That read must be refused.
    pub fn recall_loans(&mut self) -> Option<u64> {
        while let Some((&number, &Loan { class, bytes, at })) = self.loans.first_key_value()
            && at.elapsed() > LEND_FOR
        {
            if !self.is_within_share(&self.classes[&class]) {
                self.count_refusal();
                return Some(number);
            }
            self.loans.remove(&number);
            self.lent -= bytes;
            self.classes.entry(class).or_default().bytes += bytes;
        }
        None
    }
}
