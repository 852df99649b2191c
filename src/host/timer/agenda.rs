//! The names of the boards that follow the clock, in the order of their next visits.
//!
//! The queues are [`Ranking`]s, which are compact, find an entry by name, count those that are due,
//! and grow without a stall.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet};
use std::sync::LazyLock;
use std::time::Instant;

use crate::engine::Trash;
use crate::engine::board::IdHash;
use crate::engine::ranking::{MAX_MEMBER_BYTES, Ranking};
use crate::engine::value::{Entry, Time, Words};
use crate::host::{alloc, clock, config, lasting};

/// How long a tick that could not be written waits for its next try.
const RETRY_MILLIS: u64 = 250;
/// A smaller step back of the real clock delays no visit by enough to matter.
const JITTER_MICROS: i64 = 50_000;

lasting!(pub static AGENDA: Agenda);

#[derive(Default)]
pub struct Agenda {
    databases: BTreeMap<i32, Queues>,
    /// The databases take turns, so that a backlog in one does not hold up the others.
    last_database: i32,
    /// Rises when the clock has made all plans wrong. Visits planned in an earlier epoch are due.
    epoch: u64,
    /// The latest time of this epoch, and by how much the settled time last lagged.
    latest: Time,
    lag: i64,
    /// The large boards with windows or dense ranks that the server has just loaded.
    pub loaded: BTreeSet<(i32, Box<[u8]>)>,
}

#[derive(Default)]
struct Queues {
    /// Every board. The words are the epoch, the time of the next visit and that of the last.
    visits: Ranking,
    /// The boards whose ticks could not be written. The word is the [`uptime_millis`] of the next try.
    ticks: Ranking,
    /// The names that are too long to be members, by the members that stand for them.
    long_names: BTreeMap<Box<[u8]>, Box<[u8]>>,
}

/// A name to visit.
pub struct Due {
    pub database: i32,
    pub name: Box<[u8]>,
    /// What clients have cached of the board is no older than this.
    pub last_seen: Time,
}

/// What a visit leaves to do.
pub struct Plan {
    pub visit: Time,
    /// Whether a tick is due that could not be written: on a replica, in a pause, or in another's slot.
    pub awaits_tick: bool,
}

fn uptime_millis() -> u64 {
    static START: LazyLock<Instant> = LazyLock::new(Instant::now);
    START.elapsed().as_millis() as u64
}

/// The name itself, unless it is too long. Then it is cut to the longest member, and ends in its hash.
fn member_of(name: &[u8]) -> Cow<'_, [u8]> {
    if name.len() < MAX_MEMBER_BYTES {
        return name.into();
    }
    let IdHash(hash) = IdHash::of(&[], name);
    [&name[..MAX_MEMBER_BYTES - hash.len()], &hash].concat().into()
}

impl Queues {
    /// The first entry that is due, given the words from which on a visit is not.
    fn first_due(&self, later: &Words, may_write: bool) -> Option<Entry<'_>> {
        let tick = || self.ticks.at(0).filter(|tick| may_write && tick.words[0] <= uptime_millis());
        self.visits.at(0).filter(|visit| visit.words < *later).or_else(tick)
    }
}

impl Agenda {
    pub fn is_empty(&self) -> bool {
        self.databases.is_empty()
    }

    pub fn make_due(&mut self, database: i32, name: &[u8], now: Time) {
        self.plan(database, name, Some(Plan { visit: Time(0), awaits_tick: false }), now);
    }

    pub fn add_if_missing(&mut self, database: i32, name: &[u8], now: Time) {
        let queues = self.databases.get(&database);
        if queues.and_then(|queues| queues.visits.find(&member_of(name))).is_none() {
            self.make_due(database, name, now);
        }
    }

    /// Without a plan, the name is forgotten.
    pub fn plan(&mut self, database: i32, name: &[u8], plan: Option<Plan>, now: Time) {
        self.follow_clock(now);
        let (member, trash) = (member_of(name), &mut Trash::new());
        let queues = self.databases.entry(database).or_default();
        if plan.as_ref().is_some_and(|plan| plan.awaits_tick) {
            let retry = Words::inline([uptime_millis() + RETRY_MILLIS]);
            queues.ticks.set(&Entry::new(retry, &member), trash);
        } else {
            queues.ticks.take(&member, trash);
        }
        if let Some(Plan { visit, .. }) = plan {
            let words = Words::from([self.epoch, visit.0 as u64, now.0 as u64]);
            queues.visits.set(&Entry::new(words, &member), trash);
            if let Cow::Owned(member) = member {
                queues.long_names.insert(member.into(), name.into());
            }
        } else {
            queues.visits.take(&member, trash);
            queues.long_names.remove(&*member);
            if queues.visits.is_empty() {
                self.databases.remove(&database);
            }
        }
        alloc::dispose(std::mem::take(trash));
    }

    pub fn has_due(&mut self, now: Time, may_write: bool) -> bool {
        let later = self.follow_clock(now);
        self.databases.values().any(|queues| queues.first_due(&later, may_write).is_some())
    }

    /// The name stays due until it is given a plan.
    pub fn next_due(&mut self, now: Time, may_write: bool) -> Option<Due> {
        let (later, last) = (self.follow_clock(now), self.last_database);
        let mut in_turn = self.databases.range(last + 1..).chain(self.databases.range(..=last));
        let due = in_turn.find_map(|(&database, queues)| {
            let member = queues.first_due(&later, may_write)?.member;
            let last_seen = Time(queues.visits.words(queues.visits.find(&member)?)[2] as i64);
            let name = queues.long_names.get(&*member).cloned().unwrap_or_else(|| member.into());
            Some(Due { database, name, last_seen })
        })?;
        self.last_database = due.database;
        Some(due)
    }

    pub fn count_due(&mut self, now: Time, with_ticks: bool) -> u64 {
        let later = Entry::new(self.follow_clock(now), &[]);
        let count = |queues: &Queues| {
            let ticks = if with_ticks { queues.ticks.len() } else { 0 };
            (queues.visits.count_before(&later) + ticks).min(queues.visits.len())
        };
        self.databases.values().map(count).sum()
    }

    /// Starts a new epoch if the clock has stepped back, or the settled time has caught up with it.
    /// Returns the words from which on a visit is not yet due.
    fn follow_clock(&mut self, now: Time) -> Words {
        let jitter = if config::TEST_CLOCK.get() == 0 { JITTER_MICROS } else { 0 };
        let lag = now.0 - clock::settled(now).0;
        if now.0 + jitter < self.latest.0 || lag + jitter < self.lag {
            (self.epoch, self.latest) = (self.epoch + 1, now);
        }
        (self.latest, self.lag) = (self.latest.max(now), lag);
        Words::from([self.epoch, now.0 as u64 + 1, 0])
    }

    /// `None` stands for all databases.
    pub fn flush(&mut self, database: Option<i32>) {
        let is_flushed =
            |&number: &i32, _: &mut _| database.is_none_or(|flushed| flushed == number);
        let flushed = self.databases.extract_if(.., is_flushed);
        alloc::dispose(flushed.map(|queues| Box::new(queues) as _).collect());
    }

    pub fn swap(&mut self, one: i32, other: i32) {
        let swapped = [(other, self.databases.remove(&one)), (one, self.databases.remove(&other))];
        self.databases
            .extend(swapped.into_iter().filter_map(|(number, queues)| Some((number, queues?))));
    }
}
