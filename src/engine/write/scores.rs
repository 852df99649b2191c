//! Setting and incrementing a member's score.
//!
//! An update is first planned, which finds the member in each period and may fail. Carrying out the
//! plan cannot fail.

use arrayvec::ArrayVec;

use super::scope::{Periods, ResolvedScope, Scope};
use super::update::{Moment, Update, Version};
use super::writer::Writer;
use crate::engine::board::{Change, IdHash, Side, Standing};
use crate::engine::ranking::{Ranking, Spot};
use crate::engine::schedule::{Kind, Period};
use crate::engine::value::{Entry, Order, Payload, Time, Words, time_of};
use crate::error::{Error, Result};

/// If a stamp is further ahead of the clock than this many microseconds, as after a step back of the
/// clock, its entry also notes the clock's time. Otherwise a later set with `AT` would look stale.
const STAMP_LEAD: i64 = 1000;

/// What the reply to an update needs, besides the member's standing.
#[derive(Clone, Copy, PartialEq)]
pub enum Report {
    Standing,
    WithPrevious,
    EachPeriod,
}

pub struct Updated {
    /// The board's, for printing its scores.
    pub order: Order,
    /// Whether its id had been seen, so that it did nothing.
    pub is_repeat: bool,
    /// In the period that the command named, or else in the default one.
    pub standing: Option<Standing>,
    /// For [`Report::WithPrevious`].
    pub previous: Option<Standing>,
    /// For [`Report::EachPeriod`]: the label of each period that was not skipped.
    pub periods: Vec<(Vec<u8>, Option<Standing>)>,
}

/// An update that has been checked. It holds until the board is next changed.
pub(super) struct Plan<'a> {
    pub periods: Periods,
    side: Side,
    /// One for each period that changes.
    pub steps: ArrayVec<Step<'a>, { Kind::ALL.len() }>,
    id: Option<IdHash>,
    is_repeat: bool,
}

pub(super) struct Step<'a> {
    pub period: Period,
    pub old: Option<Spot>,
    pub new: Entry<'a>,
    /// Once carried out: how many entries precede the new one, unless the cap has dropped it.
    pub position: Option<u64>,
}

impl Plan<'_> {
    /// A plan is large, so callers keep one in place and have it filled.
    #[inline]
    pub fn new() -> Self {
        Self {
            periods: Periods::new(),
            side: Side::Ranked,
            steps: ArrayVec::new(),
            id: None,
            is_repeat: false,
        }
    }
}

impl Writer<'_> {
    /// Applies `update` to every period of `scope`, unless its `id` has been seen lately.
    #[inline]
    pub fn update(
        &mut self,
        update: &Update,
        id: Option<&[u8]>,
        scope: &Scope,
        report: Report,
    ) -> Result<Updated> {
        let (scope, mut plan) = (self.resolve(scope, update.operation)?, Plan::new());
        self.plan_once(update, id, scope, &mut plan)?;
        Ok(self.carry_out_and_report(update, scope, &mut plan, report))
    }

    /// Applies `update` to all the boards or to none, with one stamp. An error comes with the index of
    /// the board at fault.
    pub fn update_each(
        writers: &mut [Self],
        update: &Update,
        id: Option<&[u8]>,
    ) -> Result<Vec<Updated>, (usize, Error)> {
        let latest = writers.iter().map(|writer| writer.stamp).max().unwrap_or_default();
        let (mut plans, mut periods) = (Vec::with_capacity(writers.len()), 0);
        for (index, writer) in writers.iter_mut().enumerate() {
            writer.follow(latest);
            let mut plan = Plan::new();
            let scope =
                writer.resolve(&Scope::All, update.operation).map_err(|error| (index, error))?;
            writer.plan_once(update, id, scope, &mut plan).map_err(|error| (index, error))?;
            periods += plan.periods.len();
            Self::require_few_bytes(update.member.len(), periods)
                .map_err(|error| (index, error))?;
            plans.push((scope, plan));
        }
        let carry_out = |(writer, (scope, plan)): (&mut Self, &mut (_, _))| {
            writer.carry_out_and_report(update, *scope, plan, Report::Standing)
        };
        Ok(writers.iter_mut().zip(&mut plans).map(carry_out).collect())
    }

    /// As [`Writer::plan`], but a repeated `id` gets a plan without steps.
    #[inline]
    fn plan_once<'a>(
        &self,
        update: &Update<'a>,
        id: Option<&[u8]>,
        scope: ResolvedScope,
        plan: &mut Plan<'a>,
    ) -> Result<()> {
        let id = id.map(|id| IdHash::of(id, update.member));
        let arrival = id.and_then(|id| self.board.id_arrival(id));
        if arrival.is_some_and(|arrival| arrival > self.ids_expired_at(self.now)) {
            // The first try may have gone to periods that are sealed by now, which is no error.
            _ = self.find_periods(scope, update.at, &mut plan.periods);
            plan.is_repeat = true;
            return self.board.settings().order.check(&update.value);
        }
        plan.id = id;
        self.plan(update, scope, STAMP_LEAD, plan)
    }

    /// Works out what `update` would do, and changes nothing.
    #[inline]
    pub(super) fn plan<'a>(
        &self,
        update: &Update<'a>,
        scope: ResolvedScope,
        stamp_lead: i64,
        plan: &mut Plan<'a>,
    ) -> Result<()> {
        let (board, member) = (&*self.board, update.member);
        let order = board.settings().order;
        order.check(&update.value)?;
        plan.periods.clear();
        plan.steps.clear();
        self.find_periods(scope, update.at, &mut plan.periods)?;
        plan.side = board.side_of(member);
        if plan.periods.len() > 1 {
            let rankings = plan.periods.iter().filter_map(|&period| board.ranking(period));
            Ranking::prepare_finds(rankings.map(|ranking| (ranking, member)));
        }
        let time = update.at.unwrap_or(self.stamp.next());
        let is_ahead = update.at.is_none() && time.0 - self.now.0 > stamp_lead;
        let moment = Moment { time, as_of: if is_ahead { self.now } else { time } };
        for &period in &plan.periods {
            let found = board.find(period, plan.side, member);
            let old = found.map(|(ranking, spot)| version_at(ranking, spot));
            let Some(Version { words, as_of }) = update.revise(order, old, moment)? else {
                continue;
            };
            let payload = Payload { as_of: Some(as_of).filter(|&as_of| as_of != time_of(&words)) };
            let new = Entry { words, member: member.into(), payload: payload.to_bytes() };
            let is_newcomer = found.is_none() && plan.side == Side::Ranked;
            if !(is_newcomer && board.is_at_or_below_floor(period, &new)) {
                plan.steps.push(Step {
                    period,
                    old: found.map(|(_, spot)| spot),
                    new,
                    position: None,
                });
            }
        }
        Ok(())
    }

    #[inline]
    pub(super) fn carry_out(&mut self, update: &Update, plan: &mut Plan) {
        if update.at.is_none() && !plan.is_repeat {
            self.draw_stamp();
        }
        for step in &mut plan.steps {
            self.effects.record_put(step.period, &step.new);
            step.position = self.board.put(
                step.period,
                plan.side,
                step.old,
                &step.new,
                &mut self.effects.trash,
            );
            if step.period.kind == Kind::Season {
                self.count_in_season(step.period, update.at.unwrap_or(self.settled));
            }
        }
        if let Some(id) = plan.id {
            self.change(Change::RememberId(id, self.now));
        }
    }

    #[inline]
    fn carry_out_and_report(
        &mut self,
        update: &Update,
        scope: ResolvedScope,
        plan: &mut Plan,
        report: Report,
    ) -> Updated {
        let mut updated = Updated {
            order: self.board.settings().order,
            is_repeat: plan.is_repeat,
            standing: None,
            previous: None,
            periods: Vec::new(),
        };
        if report == Report::WithPrevious {
            updated.previous = self.board.standing(scope.reported, update.member);
        }
        self.carry_out(update, plan);
        self.note_forced(scope);
        let standing = |period| match plan.steps.iter().find(|step| step.period == period) {
            Some(Step { new, position: Some(position), .. }) => Some(Standing {
                rank: (plan.side == Side::Ranked).then_some(position + 1),
                words: Words::from_slice(&new.words),
            }),
            _ => self.board.standing(period, update.member),
        };
        if report == Report::EachPeriod {
            let labelled = |&period| (self.board.schedule().label(period), standing(period));
            updated.periods = plan.periods.iter().map(labelled).collect();
        } else {
            updated.standing = standing(scope.reported);
        }
        updated
    }

    /// Keeps the next season from starting before an event that `period` has counted.
    pub(super) fn count_in_season(&mut self, period: Period, event: Time) {
        let schedule = self.board.schedule();
        if let Some(season) = schedule.season(period)
            && season.last_event < Some(event)
            && schedule.period_at(Kind::Season, event) == period
        {
            self.change(Change::SeasonEvent(period.index, event));
        }
    }
}

#[inline]
pub(super) fn version_at(ranking: &Ranking, spot: Spot) -> Version {
    let words = ranking.words(spot);
    let as_of = Payload::of(ranking.payload(spot)).as_of.unwrap_or(time_of(&words));
    Version { words, as_of }
}
