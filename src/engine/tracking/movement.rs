//! The ranks that members had when the current hour, day or week began.
//!
//! A copy of the ranking at that instant would take as much memory as the ranking. Instead, only the
//! members written since are noted, with their old and their present entries. The old ranking is the
//! live one, without their present entries and with their old ones.

use std::ops::RangeInclusive;

use crate::engine::Trash;
use crate::engine::by_period::Rankings;
use crate::engine::ranking::Ranking;
use crate::engine::schedule::Period;
use crate::engine::value::{Entry, Words};

#[derive(Clone, Copy, PartialEq, serde::Serialize, serde::Deserialize)]
pub enum Part {
    /// The entries that the members written since had before. Newcomers have none.
    Old,
    /// The entries that they have now.
    Present,
    /// The old entries of members hidden since, which count again if they are unhidden.
    Hidden,
}

#[derive(Clone)]
pub struct Movement {
    /// The index of the hour, day or week at whose start the old entries held.
    pub since: i32,
    parts: [Rankings; 3],
}

impl Movement {
    pub fn since(index: i32) -> Self {
        Self { since: index, parts: Default::default() }
    }

    pub fn part(&self, part: Part) -> &Rankings {
        &self.parts[part as usize]
    }

    pub fn is_empty(&self) -> bool {
        self.parts.iter().all(|part| part.len() == 0)
    }

    pub fn bytes(&self) -> usize {
        self.parts.iter().map(Rankings::bytes).sum()
    }

    pub fn has(&self, part: Part, period: Period, member: &[u8]) -> bool {
        self.part(part).get(period).is_some_and(|ranking| ranking.find(member).is_some())
    }

    /// The periods in which `member` has an entry in `part`.
    pub fn periods_of(&self, part: Part, member: &[u8]) -> Vec<Period> {
        let rankings = self.part(part).range(..).iter();
        rankings.filter_map(|(period, ranking)| ranking.find(member).map(|_| *period)).collect()
    }

    pub fn set(
        &mut self,
        part: Part,
        period: Period,
        words: &[u64],
        member: &[u8],
        trash: &mut Trash,
    ) {
        let entry = Entry::new(Words::from(words), member);
        self.parts[part as usize].edit(period, |ranking| ranking.set(&entry, trash));
    }

    fn take(
        &mut self,
        part: Part,
        period: Period,
        member: &[u8],
        trash: &mut Trash,
    ) -> Option<Words> {
        self.has(part, period, member).then_some(())?;
        self.parts[part as usize].edit(period, |ranking| ranking.take(member, trash))
    }

    /// Follows a change of one ranked entry. An entry that has left keeps its old rank, as one that
    /// a cap has dropped should, unless [`Movement::forget`] follows.
    pub fn follow(&mut self, period: Period, [old, new]: [Option<&Entry>; 2], trash: &mut Trash) {
        if old == new {
            return;
        }
        if let Some(old) = old.filter(|old| !self.has(Part::Present, period, &old.member)) {
            self.set(Part::Old, period, &old.words, &old.member, trash);
        }
        match (old, new) {
            (_, Some(new)) => self.set(Part::Present, period, &new.words, &new.member, trash),
            (Some(old), None) => _ = self.take(Part::Present, period, &old.member, trash),
            (None, None) => {}
        }
    }

    /// Takes a member who has been removed out of the old ranking too.
    pub fn forget(&mut self, period: Period, member: &[u8], trash: &mut Trash) {
        for part in [Part::Old, Part::Hidden] {
            self.take(part, period, member, trash);
        }
    }

    /// Moves all of a member's old entries from one part to another.
    pub fn transfer(&mut self, member: &[u8], from: Part, to: Part, trash: &mut Trash) {
        for period in self.periods_of(from, member) {
            let words = self.take(from, period, member, trash).expect("it was just found");
            self.set(to, period, &words, member, trash);
        }
    }

    pub fn drop_periods(&mut self, periods: RangeInclusive<Period>, trash: &mut Trash) {
        let dropped = self.parts.each_mut().map(|part| part.remove_range(periods.clone()));
        trash.push(Box::new(dropped));
    }
}

/// One period's ranking as it was.
#[derive(Clone, Copy)]
pub struct Past<'a> {
    live: Option<&'a Ranking>,
    old: Option<&'a Ranking>,
    present: Option<&'a Ranking>,
}

impl<'a> Past<'a> {
    /// Without `movement`, nobody has been written since.
    pub fn new(live: Option<&'a Ranking>, movement: Option<&'a Movement>, period: Period) -> Self {
        let part = |part| movement.and_then(|movement| movement.part(part).get(period));
        Self { live, old: part(Part::Old), present: part(Part::Present) }
    }

    /// The words that a ranked member had, given those that it has. `None` for a newcomer.
    pub fn words_of(&self, words: &[u64], member: &[u8]) -> Option<Words> {
        match self.old.and_then(|old| Some(old.words(old.find(member)?))) {
            None if self.present.is_some_and(|present| present.find(member).is_some()) => None,
            None => Some(Words::from(words)),
            old => old,
        }
    }

    /// How many entries preceded `key`. These counts add up over buckets.
    pub fn count_before(&self, key: &Entry) -> u64 {
        self.count_before_given(self.live.map_or(0, |live| live.count_before(key)), key)
    }

    /// As [`Past::count_before`], if it is known how many live entries precede `key`.
    pub fn count_before_given(&self, live: u64, key: &Entry) -> u64 {
        let count = |part: Option<&Ranking>| part.map_or(0, |part| part.count_before(key));
        (live + count(self.old)).saturating_sub(count(self.present))
    }
}
