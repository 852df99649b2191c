//! Setting and incrementing one member's score, and what the reply says of it.

use std::mem::take;

use super::plan::{Plan, Step};
use super::scope::{Periods, ResolvedScope, Scope};
use super::update::Update;
use super::writer::Writer;
use crate::engine::board::{IdHash, LabelledStanding, Side, Standing, View};
use crate::engine::schedule::Period;
use crate::engine::value::Order;
use crate::error::{Error, Result};

/// If a stamp is further ahead of the clock than this many microseconds, as after a step back of the
/// clock, its entry also notes the clock's time. Otherwise a later set with `AT` would look stale.
const STAMP_LEAD: i64 = 1000;

/// What must hold for an update to be applied. Otherwise the reply is the present standing.
#[derive(Clone, Copy, Default)]
pub struct Conditions<'a> {
    /// An id that the member has not used lately.
    pub id: Option<&'a [u8]>,
    /// Whether the member must be in the period that the reply is about, or must not.
    pub exists: Option<bool>,
}

/// What the reply to an update needs, besides the member's standing.
#[derive(Clone, Copy, Default)]
pub struct Report {
    pub previous: bool,
    pub each_period: bool,
    /// Equal scores share the best of their ranks.
    pub shared: bool,
    /// A bucket gives its own ranks, which are otherwise left out since they would mislead.
    pub local: bool,
}

/// It is large, so callers keep one in place and have it filled.
#[derive(Default)]
pub struct Updated {
    /// The board's, for printing its scores.
    pub order: Order,
    /// Whether its id had been seen, so that it did nothing.
    pub is_repeat: bool,
    /// In the period that the command named, or else in the default one.
    pub standing: Option<Standing>,
    pub previous: Option<Standing>,
    /// If asked for: each period that was not skipped, and then each window.
    pub periods: Option<Vec<LabelledStanding>>,
}

impl Writer<'_> {
    /// Applies `update` to every period of `scope`.
    #[inline(always)]
    pub fn update(
        &mut self,
        update: &Update,
        conditions: Conditions,
        scope: &Scope,
        report: Report,
        updated: &mut Updated,
    ) -> Result<()> {
        let (scope, plan) = (self.resolve(scope, update.operation)?, &mut Plan::new());
        self.plan_if(conditions, update, scope, plan)?;
        if report.each_period {
            self.board.window_views(self.now)?;
        }
        self.carry_out_and_report(update, scope, plan, report, updated);
        Ok(())
    }

    /// Applies `update` to all the boards or to none, with one stamp. An error comes with the index of
    /// the board at fault.
    pub fn update_each(
        writers: &mut [Self],
        update: &Update,
        conditions: Conditions,
    ) -> Result<Vec<Updated>, (usize, Error)> {
        let latest = writers.iter().map(|writer| writer.stamp).max().unwrap_or_default();
        let (mut plans, mut periods) = (Vec::with_capacity(writers.len()), 0);
        for (index, writer) in writers.iter_mut().enumerate() {
            writer.follow(latest);
            let mut plan = Plan::new();
            let scope = writer
                .resolve(&Scope::default(), update.operation)
                .map_err(|error| (index, error))?;
            writer.plan_if(conditions, update, scope, &mut plan).map_err(|error| (index, error))?;
            periods += plan.periods.len();
            Self::require_few_bytes(update.bytes(), periods).map_err(|error| (index, error))?;
            plans.push((scope, plan));
        }
        let carry_out = |(writer, (scope, plan)): (&mut Self, &mut (_, _))| {
            let mut updated = Updated::default();
            writer.carry_out_and_report(update, *scope, plan, Report::default(), &mut updated);
            updated
        };
        Ok(writers.iter_mut().zip(&mut plans).map(carry_out).collect())
    }

    /// As [`Writer::plan`], but the plan has no steps unless the conditions hold.
    #[inline(always)]
    fn plan_if<'a>(
        &self,
        conditions: Conditions,
        update: &Update<'a>,
        scope: ResolvedScope,
        plan: &mut Plan<'a>,
    ) -> Result<()> {
        self.board.require_own(update.member)?;
        let id = conditions.id.map(|id| IdHash::of(id, update.member));
        let arrival = id.and_then(|id| self.board.id_arrival(id));
        plan.is_repeat = arrival.is_some_and(|arrival| arrival > self.ids_expired_at(self.now));
        if plan.is_repeat {
            // The first try may have gone to periods that are sealed by now, which is no error.
            _ = self.find_periods(scope, update.at, &mut plan.periods);
            return self.board.settings().order.check(&update.value);
        }
        if let Some(wanted) = conditions.exists
            && wanted != self.has_entry(update, scope)?
        {
            self.board.settings().order.check(&update.value)?;
            return self.find_periods(scope, update.at, &mut plan.periods);
        }
        plan.id = id;
        self.plan(update, scope, STAMP_LEAD, plan)
    }

    /// What `NX` and `XX` test. If the update does not count in the period that they look at, `NX`
    /// would let it through every time, so that is an error.
    #[inline(never)]
    fn has_entry(&self, update: &Update, scope: ResolvedScope) -> Result<bool> {
        let mut periods = Periods::new();
        self.find_periods(scope, update.at, &mut periods)?;
        if !periods.contains(&scope.reported) {
            return Err(Error::ConditionNeedsPeriod);
        }
        let side = self.board.side_of(update.member);
        Ok(self.board.find(scope.reported, side, update.member).is_some())
    }

    #[inline(always)]
    fn carry_out_and_report(
        &mut self,
        update: &Update,
        scope: ResolvedScope,
        plan: &mut Plan,
        report: Report,
        updated: &mut Updated,
    ) {
        (updated.order, updated.is_repeat) = (self.board.settings().order, plan.is_repeat);
        if report.previous {
            updated.previous =
                self.standing(self.board.view_of(scope.reported), update.member, report);
        }
        self.carry_out(update, plan);
        self.note_forced(scope);
        if report.each_period {
            updated.periods = Some(self.each_standing(plan, update.member, report));
        } else {
            self.note_standing(plan, scope.reported, update.member, report, &mut updated.standing);
        }
    }

    /// Takes the member's new words out of the plan, if the write has counted the entries before them.
    #[inline(always)]
    fn note_standing(
        &self,
        plan: &mut Plan,
        period: Period,
        member: &[u8],
        report: Report,
        standing: &mut Option<Standing>,
    ) {
        match plan.steps.iter_mut().find(|step| step.period == period) {
            Some(Step { new, position: Some(position), .. }) if !report.shared => {
                let rank = (plan.side == Side::Ranked && self.shows_ranks(report))
                    .then_some(*position + 1);
                standing.get_or_insert_with(|| Standing { rank, words: take(&mut new.words) });
            }
            _ => *standing = self.standing(self.board.view_of(period), member, report),
        }
    }

    fn each_standing(
        &self,
        plan: &mut Plan,
        member: &[u8],
        report: Report,
    ) -> Vec<LabelledStanding> {
        let periods = plan.periods.clone().into_iter().filter(|period| period.kind.is_named());
        let periods = periods.map(|period| {
            let mut standing = None;
            self.note_standing(plan, period, member, report, &mut standing);
            (self.board.schedule().label(period), standing)
        });
        let windows = self.board.window_views(self.now).into_iter().flatten();
        periods
            .chain(windows.map(|view| (view.label(), self.standing(view, member, report))))
            .collect()
    }

    #[inline]
    fn shows_ranks(&self, report: Report) -> bool {
        report.local || self.board.settings().bucket.is_none()
    }

    fn standing(&self, view: View, member: &[u8], report: Report) -> Option<Standing> {
        let Standing { rank, words } = view.standing(member, report.shared)?;
        Some(Standing { rank: rank.filter(|_| self.shows_ranks(report)), words })
    }
}
