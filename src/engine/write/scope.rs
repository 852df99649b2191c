//! Which periods a write goes to.

use arrayvec::ArrayVec;

use super::update::Operation;
use super::writer::Writer;
use crate::engine::schedule::{Kind, Period, PeriodArg, State};
use crate::engine::value::Time;
use crate::error::{Error, Result};

/// What a command's `PERIOD` and `FORCE` say.
#[derive(Default)]
pub struct Scope {
    /// `None` stands for every period.
    pub period: Option<PeriodArg>,
    /// Whether every period is meant only because the command has no `PERIOD`.
    pub is_implied: bool,
    pub force: Force,
}

impl Scope {
    /// That of a command with neither option.
    pub const IMPLIED: Self = Self { period: None, is_implied: true, force: Force::No };
}

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Force {
    #[default]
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
    /// Whether the write goes only to that period.
    pub is_single: bool,
    pub force: Force,
}

pub(super) type Periods = ArrayVec<Period, { Kind::ALL.len() }>;

impl Writer<'_> {
    #[inline(always)]
    pub(super) fn resolve(&self, scope: &Scope, operation: Operation) -> Result<ResolvedScope> {
        self.require_growth()?;
        let schedule = self.board.schedule();
        if operation == Operation::Increment && schedule.settings.cap.is_some() {
            return Err(Error::CappedIncrement);
        } else if operation == Operation::Set
            && scope.is_implied
            && schedule.settings.keep.kind_count() > 1
        {
            return Err(Error::SetNeedsPeriod);
        }
        let reported = match &scope.period {
            Some(arg) => self.started_period(arg)?,
            None => schedule.default_period(self.now),
        };
        Ok(ResolvedScope { reported, is_single: scope.period.is_some(), force: scope.force })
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
        if scope.is_single { 1 } else { self.board.settings().keep.kind_count() }
    }

    /// Adds the periods that an event at `at` counts in. There is at least one.
    #[inline(always)]
    pub(super) fn find_periods(
        &self,
        scope: ResolvedScope,
        at: Option<Time>,
        periods: &mut Periods,
    ) -> Result<()> {
        if scope.is_single {
            self.require_writable(scope.reported, scope.force, at)?;
            periods.push(scope.reported);
            return Ok(());
        }
        let schedule = self.board.schedule();
        let time = at.unwrap_or(self.now);
        for kind in schedule.settings.kinds() {
            if kind == Kind::Total {
                periods.push(Period::TOTAL);
                continue;
            }
            // Nearly every event falls in the current period, which needs no more than a look at the cache.
            if let Some(period) = schedule
                .open_cached_period(kind, time)
                .or_else(|| self.open_period(kind, time, scope.force))
            {
                periods.push(period);
            }
        }
        if periods.is_empty() { Err(Error::NoOpenPeriod) } else { Ok(()) }
    }

    /// The period of `kind` that an event at `time` counts in, if it takes the event.
    #[inline(never)]
    fn open_period(&self, kind: Kind, time: Time, force: Force) -> Option<Period> {
        let schedule = self.board.schedule();
        let period = schedule.period_at(kind, time);
        let is_open = schedule.takes_scores(period, self.now)
            || force != Force::No && schedule.is_kept(period, self.now);
        let has_begun = kind != Kind::Season || period.index >= 0;
        (is_open && has_begun && !schedule.is_past_own_end(period, time)).then_some(period)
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
            _ => !schedule.covers(period, at),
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
