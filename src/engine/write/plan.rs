//! The two halves of every update. Planning finds the member in each period, and may fail. Carrying
//! out the plan cannot.

use arrayvec::ArrayVec;

use super::scope::{Periods, ResolvedScope};
use super::update::{Moment, Update, Version};
use super::writer::Writer;
use crate::engine::board::{Change, IdHash, Side};
use crate::engine::ranking::{Ranking, Spot};
use crate::engine::schedule::{Kind, Period};
use crate::engine::value::{Entry, Time};
use crate::error::Result;

/// A board with no more entries than this tends to stay in the cache, where loading ahead only costs.
pub(super) const CACHED_ENTRIES: u64 = 1 << 15;

/// An update that has been checked. It holds until the board's entries next change.
pub(super) struct Plan<'a> {
    pub periods: Periods,
    pub side: Side,
    /// One for each period that changes.
    pub steps: ArrayVec<Step<'a>, { Kind::ALL.len() }>,
    pub id: Option<IdHash>,
    pub is_repeat: bool,
    draws_stamp: bool,
}

pub(super) struct Step<'a> {
    pub period: Period,
    pub old: Option<Spot>,
    /// `None` removes the entry.
    pub new: Option<Entry<'a>>,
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
            draws_stamp: false,
        }
    }
}

impl Writer<'_> {
    /// Works out what `update` would do, and changes nothing. If its stamp is more than `stamp_lead`
    /// microseconds ahead of the clock, the clock's time decides which later sets are stale.
    #[inline]
    pub(super) fn plan<'a>(
        &self,
        update: &Update<'a>,
        scope: ResolvedScope,
        stamp_lead: i64,
        plan: &mut Plan<'a>,
    ) -> Result<()> {
        let (board, member) = (&*self.board, update.member);
        let settings = board.settings();
        settings.order.check(&update.value)?;
        plan.periods.clear();
        plan.steps.clear();
        self.find_periods(scope, update.at, &mut plan.periods)?;
        (plan.side, plan.draws_stamp) = (board.side_of(member), update.at.is_none());
        if plan.periods.len() > 1 && board.entries() > CACHED_ENTRIES {
            let rankings = plan.periods.iter().filter_map(|&period| board.ranking(period));
            Ranking::prepare_finds(rankings.map(|ranking| (ranking, member)));
        }
        let time = update.at.unwrap_or(self.stamp.next());
        let is_ahead = plan.draws_stamp && time.0 - self.now.0 > stamp_lead;
        let moment = Moment { time, as_of: if is_ahead { self.now } else { time } };
        for &period in &plan.periods {
            let found = board.find(period, plan.side, member);
            let held = found
                .map(|(ranking, spot)| Version::new(ranking.words(spot), ranking.payload(spot)));
            let Some(revised) = update.revise(settings.order, held, moment)? else { continue };
            let is_dropped = settings.drop_zero && settings.order.is_zero(&revised.words);
            let (old, new) =
                (found.map(|(_, spot)| spot), (!is_dropped).then(|| revised.into_entry(member)));
            let is_kept_out =
                |new: &Entry| plan.side == Side::Ranked && board.is_at_or_below_floor(period, new);
            if old.is_some() || !new.as_ref().is_none_or(is_kept_out) {
                plan.steps.push(Step { period, old, new, position: None });
            }
        }
        Ok(())
    }

    #[inline]
    pub(super) fn carry_out(&mut self, update: &Update, plan: &mut Plan) {
        if plan.draws_stamp {
            self.draw_stamp();
        }
        for step in &mut plan.steps {
            self.start_changing();
            match &step.new {
                Some(new) => {
                    self.effects.record_put(step.period, new, update.data.is_none());
                    step.position = self.board.put(
                        step.period,
                        plan.side,
                        step.old,
                        new,
                        &mut self.effects.trash,
                    );
                }
                None => self.change(Change::RemoveFrom(step.period, update.member)),
            }
            if step.period.kind == Kind::Season {
                self.count_in_season(step.period, update.at.unwrap_or(self.settled));
            }
        }
        if let Some(id) = plan.id {
            self.change(Change::RememberId(id, self.now));
        }
    }

    /// Keeps the next season from starting, and this one from ending, before an event that it has counted.
    pub(super) fn count_in_season(&mut self, period: Period, event: Time) {
        let schedule = self.board.schedule();
        if let Some(season) = schedule.season(period)
            && season.last_event < Some(event)
            && schedule.covers(period, event)
        {
            self.change(Change::SeasonEvent(period.index, event));
        }
    }
}
