//! Which periods a write goes to.

use arrayvec::ArrayVec;

use super::update::Operation;
use super::writer::Writer;
use crate::engine::schedule::{Kind, Period, PeriodArg, State};
use crate::engine::value::Time;
use crate::error::{Error, Result};

/// What a command's `PERIOD` and `FORCE` say.
#[derive(Default)]
pub enum Scope {
    /// There is no `PERIOD`.
    #[default]
    Unspecified,
    All,
    One(PeriodArg, Force),
}

#[derive(Clone, Copy, PartialEq)]
pub enum Force {
    No,
    /// Writes to a sealed period.
    Correct,
    /// Also takes times after the period's end. An archived period has such times wherever it was
    /// corrected after it ended, and must go back unchanged.
    Restore,
}

/// A [`Scope`] that has been checked against a board.
#[derive(Clone, Copy)]
pub(super) struct ResolvedScope {
    /// The period that the reply is about.
    pub reported: Period,
    /// `Some` if the write goes only to that period.
    pub only: Option<Force>,
}

pub(super) type Periods = ArrayVec<Period, { Kind::ALL.len() }>;

impl Writer<'_> {
    #[inline]
    pub(super) fn resolve(&self, scope: &Scope, operation: Operation) -> Result<ResolvedScope> {
        self.require_growth()?;
        let schedule = self.board.schedule();
        match (scope, operation) {
            (_, Operation::Increment) if schedule.settings.cap.is_some() => {
                Err(Error::CappedIncrement)
            }
            (Scope::Unspecified, Operation::Set) if schedule.settings.keep.kind_count() > 1 => {
                Err(Error::SetNeedsPeriod)
            }
            (Scope::Unspecified | Scope::All, _) => {
                Ok(ResolvedScope { reported: schedule.default_period(self.now), only: None })
            }
            (Scope::One(arg, force), _) => {
                Ok(ResolvedScope { reported: self.started_period(arg)?, only: Some(*force) })
            }
        }
    }

    fn started_period(&self, arg: &PeriodArg) -> Result<Period> {
        let schedule = self.board.schedule();
        let period = schedule.resolve(arg, self.now)?;
        if !schedule.has(period) {
            return Err(Error::NoSeasonYet);
        } else if period > schedule.period_at(period.kind, self.now.horizon()) {
            return Err(Error::NotStarted(schedule.label(period)[..].into()));
        }
        Ok(period)
    }

    /// The most periods that one update can go to.
    pub(super) fn most_periods(&self, scope: ResolvedScope) -> usize {
        scope.only.map_or(self.board.settings().keep.kind_count(), |_| 1)
    }

    /// Adds the periods that an event at `at` counts in. There is at least one.
    #[inline]
    pub(super) fn find_periods(
        &self,
        scope: ResolvedScope,
        at: Option<Time>,
        periods: &mut Periods,
    ) -> Result<()> {
        if let Some(force) = scope.only {
            self.require_writable(scope.reported, force, at)?;
            periods.push(scope.reported);
            return Ok(());
        }
        let schedule = self.board.schedule();
        for period in schedule.periods_at(at.unwrap_or(self.now)) {
            if schedule.takes_scores(period, self.now) {
                periods.push(period);
            }
        }
        if periods.is_empty() { Err(Error::NoOpenPeriod) } else { Ok(()) }
    }

    pub(super) fn require_writable(
        &self,
        period: Period,
        force: Force,
        at: Option<Time>,
    ) -> Result<()> {
        let schedule = self.board.schedule();
        let label = || schedule.label(period)[..].into();
        let is_outside = |at: Time| match force {
            Force::Restore => schedule.period_at(period.kind, at.horizon()) < period,
            _ => schedule.period_at(period.kind, at) != period,
        };
        if at.is_some_and(is_outside) {
            Err(Error::OutsidePeriod(label()))
        } else if force == Force::No && schedule.state(period, self.now) == State::Sealed {
            Err(Error::Sealed(label()))
        } else {
            Ok(())
        }
    }
}
