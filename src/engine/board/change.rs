//! The changes that a board can undergo, and the check that makes untrusted ones safe to apply.
//!
//! Snapshots, the AOF and the replication stream all hold these values, so the order of variants
//! and of fields is the stored format. Add variants at the end, and change none.

use std::borrow::Cow;

use serde::{Deserialize, Serialize};

use super::Board;
use super::delivery::ID_KEY_BYTES;
use crate::engine::limits;
use crate::engine::ranking::CheckedLeaf;
use crate::engine::schedule::{Kind, Marks, Period, Schedule, Settings};
use crate::engine::value::{Entry, Offset, Order, Time};
use crate::error::{Error, Result};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Change<'a> {
    /// Gives a member this entry, subject to hiding and the cap.
    Put(Period, #[serde(borrow)] Entry<'a>),
    /// Puts every entry of a stored leaf.
    Leaf(Period, #[serde(with = "serde_bytes")] &'a [u8]),
    /// Removes a member from one period.
    Take(Period, #[serde(with = "serde_bytes")] &'a [u8]),
    /// Removes a member from every period.
    Remove(#[serde(with = "serde_bytes")] &'a [u8]),
    Hide(#[serde(with = "serde_bytes")] &'a [u8]),
    Unhide(#[serde(with = "serde_bytes")] &'a [u8]),
    /// Notes that a cap has dropped this entry.
    Floor(Period, #[serde(borrow)] Entry<'a>),
    /// Frees all that is stored for a period.
    Drop(Period),
    Configure(Box<Settings>),
    /// Adds a season, or moves its start.
    Season(#[serde(with = "serde_bytes")] &'a [u8], Time),
    /// Notes an event in the season with this index.
    Counted(i32, Time),
    Mark(Kind, Marks),
    Remember(#[serde(borrow)] Entry<'a>),
    /// Forgets this many of the oldest ids.
    Forget(u32),
    Offset(#[serde(with = "serde_bytes")] &'a [u8], Option<Offset>),
    Stamp(Time),
    Importing(Option<u32>),
}

/// What made a write's changes. It names the keyspace event, on replicas too.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub enum Action {
    Create,
    Alter,
    Season,
    Set,
    IncrBy,
    Feed,
    SetOffset,
    Rem,
    Hide,
    Unhide,
    Move,
    FromZset,
    Import,
}

/// Splits `bytes` into changes, which are yet to be checked.
pub fn decode(mut bytes: &[u8]) -> Result<Vec<Change<'_>>> {
    let mut changes = Vec::new();
    while !bytes.is_empty() {
        let (change, rest) = postcard::take_from_bytes(bytes)
            .map_err(|_| Error::Damaged("a change cannot be read"))?;
        changes.push(change);
        bytes = rest;
    }
    Ok(changes)
}

fn is_valid_entry(order: Order, entry: &Entry) -> bool {
    order.admits(&entry.words) && entry.member.len() <= limits::NAME_BYTES
}

pub fn parse_leaf(order: Order, bytes: &[u8]) -> Result<CheckedLeaf<'_>> {
    CheckedLeaf::parse(bytes, |entry| is_valid_entry(order, entry))
        .ok_or(Error::Damaged("a leaf is unsound"))
}

/// As much of a board as decides whether the next change is valid.
struct Rehearsal<'b> {
    schedule: Cow<'b, Schedule>,
    has_entries: bool,
    rankings: usize,
    lookups: usize,
}

impl Board {
    /// Checks that all of `changes` can be applied in turn, so that none is applied in vain.
    pub(super) fn check(&self, changes: &[Change]) -> Result<()> {
        let mut rehearsal = Rehearsal {
            schedule: Cow::Borrowed(self.schedule()),
            has_entries: self.entries() > 0,
            rankings: self.ranking_count(),
            lookups: 0,
        };
        changes.iter().try_for_each(|change| rehearsal.admit(change))
    }
}

impl Rehearsal<'_> {
    fn admit(&mut self, change: &Change) -> Result<()> {
        let schedule = &*self.schedule;
        let Settings { order, cap, .. } = schedule.settings;
        let is_name = |name: &[u8]| name.len() <= limits::NAME_BYTES;
        let valid = match *change {
            Change::Put(period, ref entry) => schedule.has(period) && is_valid_entry(order, entry),
            Change::Leaf(period, bytes) => {
                parse_leaf(order, bytes).map(|_| schedule.has(period))?
            }
            Change::Floor(period, ref entry) => {
                cap.is_some() && schedule.has(period) && is_valid_entry(order, entry)
            }
            Change::Take(period, _) | Change::Drop(period) => schedule.has(period),
            Change::Remove(member) | Change::Hide(member) | Change::Unhide(member) => {
                self.lookups += self.rankings;
                is_name(member) && self.lookups <= limits::LOOKUPS.max(self.rankings)
            }
            Change::Configure(ref settings) => settings.is_valid() && self.may_become(settings),
            Change::Season(name, start) => {
                schedule.settings.has(Kind::Season) && schedule.seasons.admits(name, start)
            }
            Change::Counted(season, time) => {
                schedule.seasons.get(season).is_some() && time.is_valid()
            }
            Change::Mark(kind, _) => kind != Kind::Total && schedule.settings.has(kind),
            Change::Remember(ref id) => {
                id.words.len() == 1 && id.time().is_valid() && id.member.len() <= ID_KEY_BYTES
            }
            Change::Offset(source, _) => is_name(source),
            Change::Stamp(time) => time.is_valid(),
            Change::Forget(_) | Change::Importing(_) => true,
        };
        if !valid {
            return Err(Error::Damaged("a change does not fit the board"));
        }
        match *change {
            Change::Put(..) | Change::Leaf(..) | Change::Floor(..) => {
                self.has_entries = true;
                self.rankings += 1;
            }
            Change::Configure(ref settings) => {
                self.schedule.to_mut().configure((**settings).clone())
            }
            Change::Season(name, start) => self.schedule.to_mut().seasons.start(name, start),
            _ => {}
        }
        Ok(())
    }

    fn may_become(&self, new: &Settings) -> bool {
        let old = &self.schedule.settings;
        let keeps_kinds = old.kinds().all(|kind| new.has(kind));
        if self.schedule.configured {
            keeps_kinds && old.fixed_difference(new).is_none()
        } else {
            !self.has_entries || keeps_kinds && old.order == new.order
        }
    }
}
