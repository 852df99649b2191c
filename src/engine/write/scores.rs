//! Setting and incrementing one member's score, and what the reply says of it.

use super::plan::{Plan, Step};
use super::scope::{ResolvedScope, Scope};
use super::update::Update;
use super::writer::Writer;
use crate::engine::board::{IdHash, Side, Standing, View};
use crate::engine::value::{Order, Words};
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

pub struct Updated {
    /// The board's, for printing its scores.
    pub order: Order,
    /// Whether its id had been seen, so that it did nothing.
    pub is_repeat: bool,
    /// In the period that the command named, or else in the default one.
    pub standing: Option<Standing>,
    pub previous: Option<Standing>,
    /// With its label: each period that was not skipped, and then each window.
    pub periods: Vec<(Vec<u8>, Option<Standing>)>,
}

impl Writer<'_> {
    /// Applies `update` to every period of `scope`.
    #[inline]
    pub fn update(
        &mut self,
        update: &Update,
        conditions: Conditions,
        scope: &Scope,
        report: Report,
    ) -> Result<Updated> {
        let (scope, mut plan) = (self.resolve(scope, update.operation)?, Plan::new());
        self.plan_if(conditions, update, scope, &mut plan)?;
        if report.each_period {
            self.board.window_views(self.now)?;
        }
        Ok(self.carry_out_and_report(update, scope, &mut plan, report))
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
            writer.carry_out_and_report(update, *scope, plan, Report::default())
        };
        Ok(writers.iter_mut().zip(&mut plans).map(carry_out).collect())
    }

    /// As [`Writer::plan`], but the plan has no steps unless the conditions hold.
    #[inline]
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
        let exists = || {
            self.board
                .find(scope.reported, self.board.side_of(update.member), update.member)
                .is_some()
        };
        if conditions.exists.is_some_and(|wanted| wanted != exists()) {
            self.board.settings().order.check(&update.value)?;
            return self.find_periods(scope, update.at, &mut plan.periods);
        }
        plan.id = id;
        self.plan(update, scope, STAMP_LEAD, plan)
    }

    #[inline]
    fn carry_out_and_report(
        &mut self,
        update: &Update,
        scope: ResolvedScope,
        plan: &mut Plan,
        report: Report,
    ) -> Updated {
        let order = self.board.settings().order;
        let mut updated = Updated {
            order,
            is_repeat: plan.is_repeat,
            standing: None,
            previous: None,
            periods: Vec::new(),
        };
        if report.previous {
            updated.previous =
                self.standing(self.board.view_of(scope.reported), update.member, report);
        }
        self.carry_out(update, plan);
        self.note_forced(scope);
        let standing_in = |period| match plan.steps.iter().find(|step| step.period == period) {
            // The write has just counted the entries before this one.
            Some(Step { new: Some(new), position: Some(position), .. }) if !report.shared => {
                let rank =
                    (plan.side == Side::Ranked && self.shows_ranks(report)).then_some(position + 1);
                Some(Standing { rank, words: Words::from_slice(&new.words) })
            }
            _ => self.standing(self.board.view_of(period), update.member, report),
        };
        if report.each_period {
            let periods = plan.periods.iter().filter(|period| period.kind.is_named());
            let periods =
                periods.map(|&period| (self.board.schedule().label(period), standing_in(period)));
            let windows = self.board.window_views(self.now).into_iter().flatten();
            let windows =
                windows.map(|view| (view.label(), self.standing(view, update.member, report)));
            updated.periods = periods.chain(windows).collect();
        } else {
            updated.standing = standing_in(scope.reported);
        }
        updated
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
