//! The rankings of many periods.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;
use std::ops::RangeBounds;

use crate::engine::ranking::Ranking;
use crate::engine::schedule::Period;

/// Holds no empty ranking, and keeps running totals so that a board's size is known at once.
#[derive(Default)]
pub struct Shelf {
    rankings: BTreeMap<Period, Ranking>,
    entries: u64,
    bytes: usize,
}

impl Clone for Shelf {
    /// A copy of a ranking has less spare room, so the bytes are counted afresh.
    fn clone(&self) -> Self {
        let rankings = self.rankings.clone();
        Self { entries: self.entries, bytes: rankings.values().map(Ranking::bytes).sum(), rankings }
    }
}

impl Shelf {
    pub fn len(&self) -> usize {
        self.rankings.len()
    }

    pub fn entries(&self) -> u64 {
        self.entries
    }

    pub fn bytes(&self) -> usize {
        // The map's nodes are about half full.
        self.bytes + 2 * self.len() * size_of::<(Period, Ranking)>()
    }

    pub fn get(&self, period: Period) -> Option<&Ranking> {
        self.rankings.get(&period)
    }

    pub fn range(
        &self,
        range: impl RangeBounds<Period>,
    ) -> impl DoubleEndedIterator<Item = (Period, &Ranking)> {
        self.rankings.range(range).map(|(&period, ranking)| (period, ranking))
    }

    pub fn edit<T>(&mut self, period: Period, edit: impl FnOnce(&mut Ranking) -> T) -> T {
        let mut slot = match self.rankings.entry(period) {
            Entry::Occupied(slot) => slot,
            vacant => vacant.insert_entry(Ranking::default()),
        };
        let ranking = slot.get_mut();
        self.entries -= ranking.len();
        self.bytes -= ranking.bytes();
        let result = edit(ranking);
        self.entries += ranking.len();
        self.bytes += ranking.bytes();
        if ranking.is_empty() {
            slot.remove();
        }
        result
    }
}
