//! Removing and hiding members, and emptying periods.

use std::ops::{Range, RangeInclusive};

use super::writer::Writer;
use crate::engine::board::{Change, Side};
use crate::engine::ranking::Ranking;
use crate::engine::schedule::{Bucket, Period, PeriodArg};
use crate::engine::value::Order;
use crate::error::{Error, Result};
use crate::limits;

impl Writer<'_> {
    /// Each member is looked for in so many periods, so the limits are on the product. One member
    /// alone always passes, or nobody could be erased from a board with many periods.
    fn require_few(members: &[&[u8]], periods: usize) -> Result<()> {
        let most = (limits::LOOKUPS / periods).max(1);
        match members.len() {
            0 | 1 => Ok(()),
            count if count > most => {
                Err(Error::TooMany("members at once for a board with so many periods", most))
            }
            _ => Self::require_few_bytes(members.iter().map(|member| member.len()).sum(), periods),
        }
    }

    /// Erases `members` from every period. Returns how many were on the board.
    pub fn remove(&mut self, members: &[&[u8]]) -> Result<u64> {
        Self::require_few(members, self.board.lookups_per_member())?;
        self.require_own(members)?;
        Ok(members.iter().filter(|member| self.erase(member)).count() as u64)
    }

    fn require_own(&self, members: &[&[u8]]) -> Result<()> {
        members.iter().try_for_each(|member| self.board.require_own(member))
    }

    /// Leaves no trace of a member, but that it is hidden. Returns whether it was on the board.
    pub(super) fn erase(&mut self, member: &[u8]) -> bool {
        let (schedule, periods) = (self.board.schedule(), self.board.periods_of(member));
        let was_there = periods.iter().any(|&period| schedule.is_kept(period, self.now));
        if !periods.is_empty() || !self.board.periods_with_past_of(member).is_empty() {
            self.change(Change::Remove(member));
        }
        for period in self.board.floors_of(member) {
            self.change(Change::EraseFloor(period));
        }
        was_there
    }

    /// The period that `arg` names. A missing board has none, and reads as empty in any.
    pub(super) fn period_named(&self, arg: &PeriodArg) -> Result<Option<Period>> {
        (!self.board.is_void()).then(|| self.board.schedule().resolve(arg, self.now)).transpose()
    }

    /// Erases `members` from one period. Returns how many were in it.
    pub fn remove_from(&mut self, period: &PeriodArg, members: &[&[u8]]) -> Result<u64> {
        Self::require_few(members, 1)?;
        self.require_few_window_lookups(members.len())?;
        self.require_own(members)?;
        let Some(period) = self.period_named(period)? else { return Ok(0) };
        let mut removed = 0;
        for &member in members {
            let was_there = self.board.find(period, self.board.side_of(member), member).is_some();
            if was_there || self.board.has_past_of(period, member) {
                self.change(Change::RemoveFrom(period, member));
            }
            removed += u64::from(was_there);
            if self.board.floor(period).is_some_and(|floor| floor.member.as_deref() == Some(member))
            {
                self.change(Change::EraseFloor(period));
            }
        }
        Ok(removed)
    }

    /// Removes the ranked entries of a period at the positions that `pick` gives. Returns how many.
    pub fn remove_range(
        &mut self,
        period: &PeriodArg,
        pick: impl FnOnce(Order, &Ranking) -> Range<u64>,
    ) -> Result<u64> {
        self.board.bucket().map_or(Ok(()), Bucket::require_open)?;
        let Some(period) = self.period_named(period)? else { return Ok(0) };
        let Some(ranking) = self.board.ranking(period) else { return Ok(0) };
        let positions = pick(self.board.settings().order, ranking);
        let count = positions.end.saturating_sub(positions.start);
        if count > limits::RANGE_REMOVALS {
            return Err(Error::TooMany(
                "entries to remove at once",
                limits::RANGE_REMOVALS as usize,
            ));
        } else if count > 0 {
            Self::require_few_bytes(ranking.members(positions.clone()).map(<[u8]>::len).sum(), 1)?;
            self.require_few_window_lookups(count as usize)?;
            self.change(Change::RemoveRange(period, positions.start, count as u32));
        }
        Ok(count)
    }

    /// Empties one period, or all of them.
    pub fn clear(&mut self, period: Option<&PeriodArg>) -> Result<()> {
        match period {
            None => self.clear_within(Period::TOTAL..=Period::LAST),
            Some(period) => {
                _ = self.period_named(period)?.map(|only| self.clear_within(only..=only))
            }
        }
        Ok(())
    }

    pub(super) fn clear_within(&mut self, periods: RangeInclusive<Period>) {
        if let Some([first, last]) = self.board.stored_within(periods) {
            self.change(Change::Drop(first, last));
        }
    }

    /// Hides or unhides `members`. Returns how many of them changed sides.
    pub fn set_side(&mut self, members: &[&[u8]], side: Side) -> Result<u64> {
        Self::require_few(members, self.board.lookups_per_member())?;
        self.require_own(members)?;
        if side == Side::Hidden {
            self.require_growth()?;
        }
        let mut changed = 0;
        for &member in members {
            if self.board.side_of(member) != side {
                self.change(if side == Side::Hidden {
                    Change::Hide(member)
                } else {
                    Change::Unhide(member)
                });
                changed += 1;
            }
        }
        Ok(changed)
    }
}
