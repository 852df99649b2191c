//! Setting and incrementing scores.

use smallvec::SmallVec;

use super::change::{Change, Placing};
use super::{Standing, Writer};
use crate::engine::ranking::Spot;
use crate::engine::schedule::{Kind, Period, PeriodArg, State};
use crate::engine::value::{Entry, Order, Score, Time, Words, time_of};
use crate::error::{Error, Result};

#[derive(Clone, Copy, PartialEq)]
pub enum Operation {
    Set,
    Best,
    Increment,
}

/// One member's new score, or the amount to add to it.
pub struct Update<'a> {
    pub operation: Operation,
    pub value: Score,
    pub member: &'a [u8],
    /// The event's own time. Without one it gets a stamp.
    pub at: Option<Time>,
}

/// The periods that a write is meant for.
#[derive(Default)]
pub enum Aim {
    /// The command does not say.
    #[default]
    Unsaid,
    All,
    One(PeriodArg, Force),
}

#[derive(Clone, Copy, PartialEq)]
pub enum Force {
    No,
    /// Writes to a sealed period.
    Correct,
    /// Also takes the times that corrections were stamped with, which lie outside the period, so
    /// that an archive goes back as it was read.
    Restore,
}

/// An [`Aim`] that has been checked against a board.
#[derive(Clone, Copy)]
pub struct Target {
    only: Option<Period>,
    /// The period that the reply is about.
    pub shown: Period,
}

pub(super) type Periods = SmallVec<[Period; Kind::ALL.len()]>;

/// An update that has been checked and cannot fail. It holds until the board is next changed.
pub struct Plan<'a> {
    member: &'a [u8],
    hidden: bool,
    /// The event's time, if it has its own.
    at: Option<Time>,
    pub(super) id: Option<Entry<'static>>,
    /// Whether its id has been seen, so that it does nothing.
    pub is_repeat: bool,
    steps: SmallVec<[Step; 1]>,
}

/// An update's effect on one period.
struct Step {
    period: Period,
    old: Option<Spot>,
    /// `None` leaves the period as it is.
    new: Option<Words>,
    /// Once executed: how many entries precede the new one, unless the cap has dropped it.
    position: Option<u64>,
}

impl Plan<'_> {
    pub fn periods(&self) -> impl Iterator<Item = Period> {
        self.steps.iter().map(|step| step.period)
    }

    pub(super) fn has_added(&self, period: Period) -> bool {
        self.steps
            .iter()
            .any(|step| step.period == period && step.old.is_none() && step.position.is_some())
    }
}

impl Update<'_> {
    /// The words that an entry gets by this update at `time`, or `None` if it stays as it is. These
    /// are all the rules of scoring.
    #[inline]
    pub(super) fn revise(
        &self,
        order: Order,
        old: Option<&[u64]>,
        time: Time,
    ) -> Result<Option<Words>> {
        let Some(old) = old else {
            return Ok(Some(order.encode(&self.value, time)));
        };
        let (old_score, old_time) = (&old[..old.len() - 1], time_of(old));
        let new = match self.operation {
            Operation::Best => {
                return Ok(Some(order.encode(&self.value, time)).filter(|new| **new < *old));
            }
            Operation::Set if self.at.is_some_and(|at| at < old_time) => return Ok(None),
            Operation::Set => order.encode(&self.value, time),
            Operation::Increment => {
                let mut sum = order.decode(old);
                sum.add(&self.value)?;
                order.encode(&sum, time.max(old_time))
            }
        };
        let same_score = new.iter().zip(old_score).all(|(new, old)| new == old);
        Ok((!same_score).then_some(new))
    }
}

impl Writer<'_> {
    pub fn target(&self, aim: &Aim, operation: Operation) -> Result<Target> {
        self.board.require_room()?;
        let schedule = self.board.schedule();
        if operation == Operation::Increment && schedule.settings.cap.is_some() {
            return Err(Error::CappedIncrement);
        }
        match aim {
            Aim::Unsaid
                if operation == Operation::Set && schedule.settings.kinds().nth(1).is_some() =>
            {
                Err(Error::SetNeedsPeriod)
            }
            Aim::Unsaid | Aim::All => {
                Ok(Target { only: None, shown: schedule.default_period(self.now) })
            }
            Aim::One(which, _) => {
                let period = schedule.resolve(which, self.now)?;
                if !schedule.has(period) {
                    return Err(Error::NoSeasonYet);
                } else if period > schedule.period_at(period.kind, self.now.horizon()) {
                    return Err(Error::NotStarted(schedule.label(period)[..].into()));
                }
                Ok(Target { only: Some(period), shown: period })
            }
        }
    }

    /// The periods that an event at `at` counts in. There is at least one.
    #[inline]
    pub(super) fn periods(&self, aim: &Aim, target: Target, at: Option<Time>) -> Result<Periods> {
        let schedule = self.board.schedule();
        let (Some(period), &Aim::One(_, force)) = (target.only, aim) else {
            if self.board.extras.is_none() {
                return Ok([Period::TOTAL][..].into());
            }
            let all = schedule.periods_at(at.unwrap_or(self.now));
            let open: Periods =
                all.filter(|&period| schedule.takes_scores(period, self.now)).collect();
            return if open.is_empty() { Err(Error::NoOpenPeriod) } else { Ok(open) };
        };
        let label = || schedule.label(period)[..].into();
        let is_outside = |at: Time| match force {
            Force::Restore => schedule.period_at(period.kind, at.horizon()) < period,
            _ => schedule.period_at(period.kind, at) != period,
        };
        if at.is_some_and(is_outside) {
            return Err(Error::OutsidePeriod(label()));
        }
        if force == Force::No && schedule.state(period, self.now) == State::Sealed {
            return Err(Error::Sealed(label()));
        }
        Ok([period][..].into())
    }

    /// Works out what `update` would do, and changes nothing.
    pub(super) fn plan_new<'a>(
        &self,
        update: &Update<'a>,
        aim: &Aim,
        target: Target,
    ) -> Result<Plan<'a>> {
        let Update { member, at, .. } = *update;
        let order = self.board.settings().order;
        order.check(&update.value)?;
        let periods = self.periods(aim, target, at)?;
        if periods.len() > 1 {
            self.prepare_finds(&periods, &[member]);
        }
        let hidden = self.board.is_hidden(member);
        let mut plan = Plan {
            member,
            hidden,
            at,
            id: None,
            is_repeat: false,
            steps: SmallVec::with_capacity(periods.len()),
        };
        for &period in &periods {
            let found = self.board.find(period, member, hidden);
            let old = found.map(|(ranking, spot)| ranking.words(spot));
            let mut new = update.revise(order, old.as_deref(), at.unwrap_or(self.stamp.next()))?;
            if let (None, false, Some(floor)) = (found, hidden, self.board.floor(period)) {
                new.take_if(|new| (&*new, member) >= (&floor.words, &floor.member));
            }
            plan.steps.push(Step { period, old: found.map(|(_, spot)| spot), new, position: None });
        }
        Ok(plan)
    }

    /// A plan that changes nothing, for an update that has been made before.
    pub(super) fn plan_repeat<'a>(
        &self,
        update: &Update<'a>,
        aim: &Aim,
        target: Target,
    ) -> Plan<'a> {
        let periods = self.periods(aim, target, update.at).unwrap_or_default();
        let steps =
            periods.iter().map(|&period| Step { period, old: None, new: None, position: None });
        Plan {
            member: update.member,
            hidden: false,
            at: update.at,
            id: None,
            is_repeat: true,
            steps: steps.collect(),
        }
    }

    pub fn execute(&mut self, plan: &mut Plan) {
        if !plan.is_repeat && plan.at.is_none() {
            self.draw_stamp();
        }
        let placing =
            |step: &Step| Some(Placing(step.period, Words::from_slice(step.new.as_ref()?)));
        let placings: SmallVec<_> = plan.steps.iter().filter_map(placing).collect();
        if !placings.is_empty() {
            self.record(&Change::Put(plan.member, placings));
        }
        for step in &mut plan.steps {
            let Some(words) = &step.new else { continue };
            let entry = Entry::new(Words::from_slice(words), plan.member);
            step.position =
                self.board.put(step.period, plan.hidden, step.old, &entry, &mut self.commit.trash);
            self.count_in_season(step.period, plan.at.unwrap_or(self.now));
        }
        if let Some(id) = plan.id.take() {
            self.change(Change::Remember(id));
            self.remembered += 1;
        }
    }

    /// Keeps the next season from starting before an event that `period` has counted.
    pub(super) fn count_in_season(&mut self, period: Period, event: Time) {
        let schedule = self.board.schedule();
        if let Some(season) = schedule.season(period)
            && season.last_event < Some(event)
            && schedule.period_at(Kind::Season, event) == period
        {
            self.change(Change::Counted(period.index, event));
        }
    }

    /// The member's standing in `period` once `plan` has been executed.
    pub fn standing(&self, plan: &Plan, period: Period) -> Option<Standing> {
        match plan.steps.iter().find(|step| step.period == period) {
            Some(Step { new: Some(words), position: Some(position), .. }) => Some(Standing {
                rank: (!plan.hidden).then_some(position + 1),
                words: Words::from_slice(words),
            }),
            _ => self.board.standing(period, plan.member),
        }
    }
}
