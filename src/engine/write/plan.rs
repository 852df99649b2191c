//! The two halves of every update. Planning finds the member in each period, and may fail. Carrying
//! out the plan cannot.

use arrayvec::ArrayVec;

use super::scope::{Periods, ResolvedScope};
use super::update::{Moment, Operation, Update};
use super::writer::Writer;
use crate::engine::board::{Change, IdHash, Side};
use crate::engine::ranking::{CACHED_ENTRIES, Hashed, Ranking, Spot};
use crate::engine::schedule::{Kind, Period, Settings};
use crate::engine::value::{Entry, Payload, Time, Words};
use crate::error::Result;
use crate::limits;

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
    pub new: Entry<'a>,
    /// Whether the entry is removed instead, because it has come to zero.
    pub removes: bool,
    /// Once carried out: how many entries precede the new one, unless the cap has dropped it.
    pub position: Option<u64>,
}

impl Plan<'_> {
    /// A plan is large, so callers keep one in place and have it filled.
    #[inline(always)]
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

    #[inline(always)]
    pub fn clear(&mut self) {
        self.periods.clear();
        self.steps.clear();
    }
}

impl Writer<'_> {
    /// Fills an empty `plan` with what `update` would do, and changes nothing. If its stamp is more than `stamp_lead`
    /// microseconds ahead of the clock, the clock's time decides which later sets are stale.
    #[inline(always)]
    pub(super) fn plan<'a>(
        &self,
        update: &Update<'a>,
        scope: ResolvedScope,
        stamp_lead: i64,
        plan: &mut Plan<'a>,
    ) -> Result<()> {
        let (board, settings, member) = (&*self.board, self.board.settings(), update.member);
        settings.order.check(&update.value)?;
        self.find_periods(scope, update.at, &mut plan.periods)?;
        (plan.side, plan.draws_stamp) = (board.side_of(member), update.at.is_none());
        let overlaps_misses = (plan.periods.len() > 1 || board.trackers().is_some())
            && board.entries() > CACHED_ENTRIES;
        if overlaps_misses {
            self.prepare_finds(&plan.periods, member);
        }
        let (moment, hashed) = (self.moment_of(update, stamp_lead), Hashed::new(member));
        for &period in &plan.periods {
            // A step is revised where it lies, since moving it takes more instructions than the revision.
            plan.steps.push(Step {
                period,
                old: None,
                new: Entry::new(Words::new(), member),
                removes: false,
                position: None,
            });
            let step = plan.steps.last_mut().expect("it was just added");
            if !self.plan_step(update, settings, hashed, plan.side, moment, step)? {
                plan.steps.pop();
            }
        }
        if overlaps_misses {
            self.prepare_puts(update, plan);
        }
        Ok(())
    }

    /// This and the next run only on large boards, so they are kept out of the way of others.
    #[cold]
    fn prepare_finds(&self, periods: &[Period], member: &[u8]) {
        let rankings = self.board.rankings_following(periods);
        Ranking::prepare_finds(rankings.map(|ranking| (ranking, member)));
    }

    #[cold]
    fn prepare_puts(&self, update: &Update, plan: &Plan) {
        let windows = self.board.windows_following(&plan.periods);
        let mut sums = ArrayVec::<_, { 2 * limits::WINDOWS }>::new();
        for ranking in windows.filter(|ranking| ranking.outgrows_cache()) {
            let old = ranking.find(update.member).map(|spot| ranking.words(spot));
            sums.extend(self.likely_words(update, old).map(|words| (ranking, words)));
        }
        let own = plan
            .steps
            .iter()
            .filter_map(|step| Some((self.board.ranking(step.period)?, &step.new.words[..])));
        Ranking::prepare_puts(
            own.chain(sums.iter().map(|(ranking, words)| (*ranking, &words[..]))),
        );
    }

    /// About where `update` will put an entry whose words are now `old`, if it is valid.
    pub(super) fn likely_words(&self, update: &Update, old: Option<Words>) -> Option<Words> {
        let (order, time) = (self.board.settings().order, update.at.unwrap_or(self.stamp));
        order.check(&update.value).ok()?;
        let Some(mut words) = old.filter(|_| update.operation == Operation::Increment) else {
            return Some(order.encode(&update.value, time));
        };
        order.add(&mut words, &update.value).ok()?;
        *words.last_mut()? = time.0 as u64;
        Some(words)
    }

    #[inline(always)]
    fn moment_of(&self, update: &Update, stamp_lead: i64) -> Moment {
        match update.at {
            Some(at) => Moment { time: at, as_of: at, horizon: at.max(self.now).horizon() },
            None => {
                let stamp = self.stamp.next();
                let as_of = if stamp.0 - self.now.0 > stamp_lead { self.now } else { stamp };
                Moment { time: stamp, as_of, horizon: Time::MAX }
            }
        }
    }

    /// Fills in a step. Returns whether it changes its period.
    #[inline(always)]
    fn plan_step(
        &self,
        update: &Update,
        settings: &Settings,
        member: Hashed,
        side: Side,
        moment: Moment,
        step: &mut Step,
    ) -> Result<bool> {
        let words = &mut step.new.words;
        let payload = if let Some(ranking) = self.board.entries_in(step.period, side)
            && let Some(spot) = ranking.find_hashed(member)
        {
            step.old = Some(spot);
            let payload = Payload::of(ranking.read(spot, words));
            update.revise(settings.order, words, payload, moment)?
        } else {
            Some(update.create(settings.order, words, moment))
        };
        let Some(payload) = payload.map(|payload| payload.for_entry(words)) else {
            // An entry can hold a zero from before `DROPZERO`, which writing a zero does not change.
            step.removes =
                settings.drop_zero && update.value.is_zero() && settings.order.is_zero(words);
            return Ok(step.removes);
        };
        if settings.drop_zero {
            step.removes = settings.order.is_zero(words);
        }
        if !payload.is_empty() {
            step.new.payload = payload.to_bytes();
        }
        let is_kept_out = || {
            side == Side::Ranked
                && settings.cap.is_some()
                && self.board.is_at_or_below_floor(step.period, &step.new)
        };
        Ok(step.old.is_some() || !(step.removes || is_kept_out()))
    }

    #[inline(always)]
    pub(super) fn carry_out(&mut self, update: &Update, plan: &mut Plan) {
        if plan.draws_stamp {
            self.draw_stamp();
        }
        for step in &mut plan.steps {
            self.start_changing();
            if step.removes {
                self.change(Change::RemoveFrom(step.period, update.member));
            } else {
                self.effects.record_put(step.period, &step.new, update.data.is_none());
                step.position = self.board.put(
                    step.period,
                    plan.side,
                    step.old,
                    &step.new,
                    &mut self.effects.trash,
                );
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
