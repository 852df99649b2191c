//! Who is in each period of a board, and whom its cap drops.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::calendar::{Kind, Period};
use super::numbers::Score;
use super::{Board, Bytes};

/// Sorts best first.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Entry {
    pub score: Score,
    pub time: i64,
    pub member: Bytes,
}

/// An entry, its data, and the time before which a set of it is stale.
#[derive(Clone, PartialEq)]
pub struct Held {
    pub entry: Entry,
    pub data: Option<Bytes>,
    pub as_of: i64,
}

/// The best entry that a cap has dropped.
#[derive(Clone)]
pub struct Floor {
    pub entry: Entry,
    /// Its member has been removed, so only its score and time count.
    erased: bool,
}

#[derive(Clone, Default)]
pub struct Ranking {
    /// Hidden members too.
    pub entries: BTreeMap<Bytes, Held>,
    pub floor: Option<Floor>,
}

impl Board {
    pub fn held(&self, period: &Period, member: &[u8]) -> Option<&Held> {
        self.rankings.get(&period.label)?.entries.get(member)
    }

    pub(super) fn held_mut(&mut self, period: &Period, member: &[u8]) -> Option<&mut Held> {
        self.held(period, member)?;
        self.ranking_mut(period).entries.get_mut(member)
    }

    pub fn entry(&self, period: &Period, member: &[u8]) -> Option<&Entry> {
        self.held(period, member).map(|held| &held.entry)
    }

    /// The entries that are not hidden, in no particular order.
    pub fn ranked(&self, period: &Period) -> impl Iterator<Item = &Entry> + use<'_> {
        self.shown(self.rankings.get(&period.label))
    }

    pub(super) fn shown<'a>(
        &'a self,
        ranking: Option<&'a Arc<Ranking>>,
    ) -> impl Iterator<Item = &'a Entry> {
        let held = ranking.into_iter().flat_map(|ranking| ranking.entries.values());
        held.map(|held| &held.entry).filter(|entry| !self.hidden.contains(&entry.member))
    }

    /// All the entries of a period or a window.
    pub fn ranking(&self, period: &Period) -> Arc<Ranking> {
        match period.kind {
            Kind::Window => Arc::new(self.add_up(period)),
            _ => self.rankings.get(&period.label).cloned().unwrap_or_default(),
        }
    }

    /// Whether `DROPZERO` leaves out this score.
    pub(super) fn drops(&self, score: &Score) -> bool {
        self.settings.drop_zero && score.iter().all(|&column| column == 0)
    }

    fn ranking_mut(&mut self, period: &Period) -> &mut Ranking {
        Arc::make_mut(self.rankings.entry(period.label.clone()).or_default())
    }

    fn floor(&self, period: &Period) -> Option<&Floor> {
        self.rankings.get(&period.label)?.floor.as_ref()
    }

    pub fn is_after_floor(&self, period: &Period, key: &Entry) -> bool {
        let Some(Floor { entry: floor, erased }) = self.floor(period) else {
            return false;
        };
        let ties = |entry: &Entry| (&entry.score, entry.time) == (&floor.score, floor.time);
        if *erased && ties(key) {
            !self.ranked(period).any(|entry| ties(entry) && entry >= key)
        } else {
            key > floor
        }
    }

    /// Stores an entry in place of its member's last one, as far as the cap allows. Returns whether
    /// that changed anything.
    pub fn put(&mut self, period: &Period, held: Held) -> bool {
        let entry = &held.entry;
        let is_floor = self.floor(period).is_some_and(|f| !f.erased && f.entry == *entry);
        if !self.hidden.contains(&entry.member) && (is_floor || self.is_after_floor(period, entry))
        {
            return self.take(period, &entry.member).is_some();
        }
        let old = self.ranking_mut(period).entries.insert(entry.member.clone(), held.clone());
        self.enforce_cap(period);
        old != Some(held)
    }

    pub(super) fn enforce_cap(&mut self, period: &Period) {
        while self.settings.cap.is_some_and(|cap| self.ranked(period).count() > cap) {
            let entry = self.ranked(period).max().unwrap().clone();
            self.take(period, &entry.member);
            self.ranking_mut(period).floor = Some(Floor { entry, erased: false });
        }
    }

    pub fn take(&mut self, period: &Period, member: &[u8]) -> Option<Held> {
        self.held(period, member)?;
        self.ranking_mut(period).entries.remove(member)
    }

    pub fn remove_from(&mut self, period: &Period, member: &[u8]) -> bool {
        if self.floor(period).is_some_and(|floor| floor.entry.member == member) {
            self.ranking_mut(period).floor.as_mut().unwrap().erased = true;
        }
        self.evict(period, member).is_some()
    }

    /// As [`Board::take`], and the member loses its earlier rank.
    pub fn evict(&mut self, period: &Period, member: &[u8]) -> Option<Held> {
        self.forget_past(period, member);
        self.take(period, member)
    }

    pub fn hide(&mut self, member: &[u8]) -> bool {
        self.hidden.insert(member.to_vec())
    }

    pub fn unhide(&mut self, member: &[u8]) -> bool {
        if !self.hidden.remove(member) {
            return false;
        }
        for period in self.periods() {
            if let Some(held) = self.take(&period, member) {
                self.put(&period, held);
            }
        }
        true
    }
}
