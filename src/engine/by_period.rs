//! Values by period, such as a board's rankings.

use std::cell::Cell;
use std::ops::{Bound, Range, RangeBounds};

use crate::engine::ranking::Ranking;
use crate::engine::schedule::{Kind, Period};

/// A sorted vector. Most boards have a handful of periods, for which a tree map would take several
/// times the memory and the instructions.
#[derive(Clone)]
pub struct ByPeriod<T> {
    values: Vec<(Period, T)>,
    /// Where the last search for each kind ended. Most searches are for the current period again.
    recent: [Cell<u16>; Kind::ALL.len()],
}

impl<T> Default for ByPeriod<T> {
    fn default() -> Self {
        Self { values: Vec::new(), recent: Default::default() }
    }
}

impl<T> ByPeriod<T> {
    pub fn len(&self) -> usize {
        self.values.len()
    }

    /// The memory of the vector, without what the values point to.
    pub fn bytes(&self) -> usize {
        self.values.capacity() * size_of::<(Period, T)>()
    }

    #[inline(always)]
    fn search(&self, period: Period) -> Result<usize, usize> {
        self.recent(period).map_or_else(|| self.search_all(period), |(index, _)| Ok(index))
    }

    /// The place and value of `period`, if it is the last of its kind that was found.
    #[inline(always)]
    fn recent(&self, period: Period) -> Option<(usize, &T)> {
        let index = self.recent[period.kind as usize].get().into();
        let (held, value) = self.values.get(index)?;
        (*held == period).then_some((index, value))
    }

    #[inline(never)]
    fn search_all(&self, period: Period) -> Result<usize, usize> {
        let found = self.values.binary_search_by_key(&period, |&(held, _)| held);
        found.inspect(|&index| self.recent[period.kind as usize].set(index as u16))
    }

    #[inline(always)]
    pub fn get(&self, period: Period) -> Option<&T> {
        match self.recent(period) {
            Some((_, value)) => Some(value),
            None => Some(&self.values[self.search_all(period).ok()?].1),
        }
    }

    /// Returns the value that the period had.
    pub fn insert(&mut self, period: Period, value: T) -> Option<T> {
        match self.search(period) {
            Ok(index) => Some(std::mem::replace(&mut self.values[index].1, value)),
            Err(index) => {
                self.values.insert(index, (period, value));
                None
            }
        }
    }

    fn indexes(&self, periods: impl RangeBounds<Period>) -> Range<usize> {
        let before = |period: &Period| self.values.partition_point(|(held, _)| held < period);
        let through = |period: &Period| self.values.partition_point(|(held, _)| held <= period);
        let start = match periods.start_bound() {
            Bound::Included(period) => before(period),
            Bound::Excluded(period) => through(period),
            Bound::Unbounded => 0,
        };
        let end = match periods.end_bound() {
            Bound::Included(period) => through(period),
            Bound::Excluded(period) => before(period),
            Bound::Unbounded => self.len(),
        };
        start..end.max(start)
    }

    pub fn range(&self, periods: impl RangeBounds<Period>) -> &[(Period, T)] {
        &self.values[self.indexes(periods)]
    }

    pub fn remove_range(&mut self, periods: impl RangeBounds<Period>) -> Vec<(Period, T)> {
        let removed = self.values.drain(self.indexes(periods)).collect();
        self.values.shrink_to(2 * self.len());
        removed
    }
}

/// Holds no empty ranking, and keeps running totals so that a board's size is known at once.
#[derive(Default)]
pub struct Rankings {
    by_period: ByPeriod<Ranking>,
    entries: u64,
    bytes: usize,
}

impl Clone for Rankings {
    /// A copy of a ranking has less spare room, so the bytes are counted afresh.
    fn clone(&self) -> Self {
        let by_period = self.by_period.clone();
        let bytes = by_period.values.iter().map(|(_, ranking)| ranking.bytes()).sum();
        Self { by_period, entries: self.entries, bytes }
    }
}

impl std::ops::Deref for Rankings {
    type Target = ByPeriod<Ranking>;

    fn deref(&self) -> &Self::Target {
        &self.by_period
    }
}

impl Rankings {
    pub fn entries(&self) -> u64 {
        self.entries
    }

    pub fn bytes(&self) -> usize {
        self.bytes + self.by_period.bytes()
    }

    #[inline(always)]
    pub fn edit<T>(&mut self, period: Period, edit: impl FnOnce(&mut Ranking) -> T) -> T {
        let index = self.by_period.search(period).unwrap_or_else(|index| {
            self.by_period.values.insert(index, (period, Ranking::default()));
            index
        });
        let ranking = &mut self.by_period.values[index].1;
        let (entries, bytes) = (self.entries - ranking.len(), self.bytes - ranking.bytes());
        let result = edit(ranking);
        (self.entries, self.bytes) = (entries + ranking.len(), bytes + ranking.bytes());
        if ranking.is_empty() {
            self.remove_range(period..=period);
        }
        result
    }

    pub fn remove_range(&mut self, periods: impl RangeBounds<Period>) -> Vec<(Period, Ranking)> {
        let removed = self.by_period.remove_range(periods);
        for (_, ranking) in &removed {
            self.entries -= ranking.len();
            self.bytes -= ranking.bytes();
        }
        removed
    }
}
