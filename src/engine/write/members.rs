//! Removing and hiding members, and emptying periods.

use super::writer::Writer;
use crate::engine::board::{Change, Side};
use crate::engine::schedule::{Period, PeriodArg};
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
        let mut removed = 0;
        for &member in members {
            let periods = self.board.periods_of(member);
            if !periods.is_empty() {
                let schedule = self.board.schedule();
                removed +=
                    u64::from(periods.iter().any(|&period| schedule.is_kept(period, self.now)));
                self.change(Change::Remove(member));
            }
            for period in self.board.floors_of(member) {
                self.change(Change::EraseFloor(period));
            }
        }
        Ok(removed)
    }

    /// The period that `arg` names. A missing board has none, and reads as empty in any.
    fn period_named(&self, arg: &PeriodArg) -> Result<Option<Period>> {
        (!self.board.is_void()).then(|| self.board.schedule().resolve(arg, self.now)).transpose()
    }

    /// Erases `members` from one period. Returns how many were in it.
    pub fn remove_from(&mut self, period: &PeriodArg, members: &[&[u8]]) -> Result<u64> {
        Self::require_few(members, 1)?;
        let Some(period) = self.period_named(period)? else { return Ok(0) };
        let mut removed = 0;
        for &member in members {
            if self.board.find(period, self.board.side_of(member), member).is_some() {
                self.change(Change::RemoveFrom(period, member));
                removed += 1;
            }
            if self.board.floor(period).is_some_and(|floor| floor.member.as_deref() == Some(member))
            {
                self.change(Change::EraseFloor(period));
            }
        }
        Ok(removed)
    }

    /// Empties one period, or all of them.
    pub fn clear(&mut self, period: Option<&PeriodArg>) -> Result<()> {
        let periods = match period {
            None => Some(Period::TOTAL..=Period::LAST),
            Some(period) => self.period_named(period)?.map(|period| period..=period),
        };
        if let Some([first, last]) = periods.and_then(|periods| self.board.stored_within(periods)) {
            self.change(Change::Drop(first, last));
        }
        Ok(())
    }

    /// Hides or unhides `members`. Returns how many of them changed sides.
    pub fn set_side(&mut self, members: &[&[u8]], side: Side) -> Result<u64> {
        Self::require_few(members, self.board.lookups_per_member())?;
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
