//! What the passing of time asks of a board: announcing, sealing and dropping periods, starting its
//! movement afresh, and forgetting ids.
//!
//! Reads judge by the clock and change nothing. What is due is done by the next write that changes
//! something, or else by the timer, as changes that replicas repeat.

use super::scope::{Force, ResolvedScope};
use super::writer::Writer;
use crate::engine::board::{Board, Change, Event};
use crate::engine::schedule::{Cutoffs, Kind, Period};
use crate::engine::value::{Entry, Time};

/// More than the one id that a write can add, so that a backlog always shrinks.
const IDS_PER_WRITE: u64 = 8;
const IDS_PER_TICK: u64 = 1000;
/// Writes forget ids too, so the timer leaves a few expired ones to them if the last id is this recent.
const ID_TRAFFIC_MILLIS: u64 = 60_000;
/// The timer forgets together the ids that expire within this span.
const ID_BATCH_MICROS: u64 = 500_000;
/// Only an import of old periods can leave more to announce at once, for each kind and event.
const MOST_ANNOUNCED: usize = 16;

impl Board {
    /// The announcements, cutoffs and drops that the time calls for.
    fn due_changes(&self, now: Time, settled: Time) -> Vec<Change<'static>> {
        let (schedule, mut changes) = (self.schedule(), Vec::new());
        let since = self.announced_through().unwrap_or(self.stamp());
        for kind in schedule.settings.kinds().filter(|&kind| kind != Kind::Total) {
            if kind.is_named() {
                let ended = schedule.ended_before(kind, since)..schedule.ended_before(kind, now);
                let sealed =
                    schedule.sealed_by_clock(kind, since)..schedule.sealed_by_clock(kind, now);
                for (event, indexes) in [(Event::Ended(kind), ended), (Event::Sealed(kind), sealed)]
                {
                    let periods = self.ranked_periods(kind, indexes).min(MOST_ANNOUNCED);
                    changes.extend(std::iter::repeat_n(Change::Announce(event), periods));
                }
            }
            changes.extend(self.expiry(kind, settled));
        }
        changes
    }

    /// The cutoffs move only past periods that have entries, so a wrong clock cannot close the time to come.
    fn expiry(&self, kind: Kind, now: Time) -> impl Iterator<Item = Change<'static>> {
        let schedule = self.schedule();
        let stored_before =
            |index| self.stored_within(Period { kind, index: i32::MIN }..Period { kind, index });
        let expired = stored_before(schedule.stored_from(kind, now));
        let sealed = stored_before(schedule.open_from(kind, now));
        let [kept_from, open_from] =
            [expired, sealed].map(|stored| stored.map_or(i32::MIN, |[_, last]| last.index + 1));
        let cutoffs = schedule.raised_cutoffs(kind, Cutoffs { kept_from, open_from });
        let drop = expired.map(|[first, last]| Change::Drop(first, last));
        cutoffs.map(|cutoffs| Change::Cutoffs(kind, cutoffs)).into_iter().chain(drop)
    }

    /// The index of the hour, day or week for which the movement must start afresh, if any.
    fn movement_due(&self, now: Time) -> Option<i32> {
        let current = self.schedule().period_at(self.settings().movement?, now).index;
        // A start more than a step ahead was made under a wrong clock.
        self.movement()
            .is_none_or(|movement| !(current..=current + 1).contains(&movement.since))
            .then_some(current)
    }

    /// When the id at `position` arrived, counting from the oldest. Past the end, it is the newest.
    fn id_arrival_at(&self, position: u64) -> Option<Time> {
        let ids = self.ids()?;
        Some(Time(ids.words(ids.spot_at(position.min(ids.len() - 1)))[0] as i64))
    }

    fn id_expiry_at(&self, position: u64) -> Option<Time> {
        let arrival = self.id_arrival_at(position)?;
        let is_expired = arrival <= self.ids_expired_through();
        Some(if is_expired { Time(0) } else { arrival.plus_millis(self.settings().id_window_ms) })
    }

    /// When a tick should forget ids: soon after the oldest expires, unless writes are seeing to that,
    /// and at the latest when all of them, or as many as a tick forgets, have expired.
    fn ids_due(&self) -> Option<Time> {
        let batch_end = (self.id_expiry_at(0)?.0 as u64).next_multiple_of(ID_BATCH_MICROS);
        let quiet_from = self.id_arrival_at(u64::MAX)?.plus_millis(ID_TRAFFIC_MILLIS);
        Some(Time(batch_end as i64).max(quiet_from).min(self.id_expiry_at(IDS_PER_TICK - 1)?))
    }

    /// Whether the timer can have anything to do for this board.
    pub fn follows_clock(&self) -> bool {
        let settings = self.settings();
        settings.kinds().any(|kind| kind != Kind::Total)
            || settings.movement.is_some()
            || self.ids().is_some()
            || self.has_derived_state()
            || self.capture().is_some()
    }

    /// Whether `change`, which is about to be applied, may make a tick or a catch-up due sooner.
    #[inline]
    pub(crate) fn is_rescheduled_by(&self, change: &Change) -> bool {
        match change {
            Change::RememberId(..) => self.ids().is_none(),
            Change::Configure(_)
            | Change::Season(..)
            | Change::SeasonEnd(..)
            | Change::Drop(..)
            | Change::Announced(_)
            | Change::ExpireIds(_)
            | Change::Condition(_) => true,
            _ => false,
        }
    }

    /// Whether [`Writer::tick`] would change the board.
    pub fn needs_tick(&self, now: Time, settled: Time) -> bool {
        let is_copy_due = self.copy_deadline().is_some_and(|deadline| deadline <= now);
        if is_copy_due || self.is_frozen() {
            return is_copy_due;
        }
        let holds_movement = self.movement().is_some_and(|movement| !movement.is_empty());
        self.ids_due().is_some_and(|due| due <= settled)
            || holds_movement && self.movement_due(now).is_some()
            || !self.due_changes(now, settled).is_empty()
    }

    /// The next time after `now` at which a current period or window changes, or a period is sealed.
    pub fn next_boundary(&self, now: Time) -> Option<Time> {
        Some(self.schedule().unchanged_during(now).end).filter(|end| end.is_valid())
    }

    /// What the clock will show when [`Board::needs_tick`] may next hold, if it does not now.
    pub fn next_tick(&self, now: Time, settled: Time) -> Option<Time> {
        if self.is_frozen() {
            return self.copy_deadline().into_iter().chain(self.next_boundary(now)).min();
        }
        let by_settled = [self.ids_due(), self.next_boundary(settled)].into_iter().flatten();
        by_settled
            .map(|time| Time(time.0 + (now.0 - settled.0)))
            .chain(self.next_boundary(now))
            .chain(self.copy_deadline())
            .min()
    }
}

impl Writer<'_> {
    /// Does a bounded share of what is due, for a board that nobody writes to.
    pub fn tick(&mut self) {
        if self.board.needs_tick(self.now, self.settled) {
            if self.settled < self.now {
                // The clock is in doubt, and after a restart a stamp drawn from it would vouch for it.
                self.stamp = self.board.stamp().max(self.settled);
            }
            self.require_upkeep();
            self.start_changing();
            self.keep_copy_deadline();
            self.forget_ids(IDS_PER_TICK);
        }
    }

    /// Runs before a write's first change, so that the change finds the board in the present, and again
    /// after its last, which may have given the board new settings.
    #[inline]
    pub(super) fn tend_periods(&mut self) {
        let Some([by_now, by_settled]) = self.board.no_upkeep_during() else { return };
        if !(by_now.contains(&self.now) && by_settled.contains(&self.settled)) {
            self.apply_due_changes();
        }
    }

    #[cold]
    fn apply_due_changes(&mut self) {
        let mut changes = self.board.due_changes(self.now, self.settled);
        changes.extend(self.board.movement_due(self.now).map(Change::MovementSince));
        let unchanged =
            [self.now, self.settled].map(|time| self.board.schedule().unchanged_during(time));
        let boundary = Some(unchanged[0].start).filter(|start| start.is_valid());
        changes.extend(
            boundary
                .filter(|&boundary| self.board.announced_through() != Some(boundary))
                .map(Change::Announced),
        );
        changes.into_iter().for_each(|change| self.change(change));
        if let Some(idle) = self.board.no_upkeep_during() {
            *idle = unchanged;
        }
    }

    #[inline(always)]
    pub(super) fn finish_upkeep(&mut self) {
        if self.board.no_upkeep_during().is_some() {
            self.tend_extras();
        }
    }

    #[inline(never)]
    fn tend_extras(&mut self) {
        self.tend_periods();
        self.forget_ids(IDS_PER_WRITE);
        if self.board.take_top_changed() {
            self.change(Change::Announce(Event::Top));
        }
        self.board.shed_extras();
    }

    /// A forced write may have filled a sealed period that was empty, whose seal is then still to be recorded.
    #[inline]
    pub(super) fn note_forced(&mut self, scope: ResolvedScope) {
        if scope.force != Force::No {
            self.require_upkeep();
        }
    }

    fn require_upkeep(&mut self) {
        if let Some(idle) = self.board.no_upkeep_during() {
            *idle = Default::default();
        }
    }

    /// The ids that arrived up to the time returned have expired by `now`.
    pub(super) fn ids_expired_at(&self, now: Time) -> Time {
        now.minus_millis(self.board.settings().id_window_ms).max(self.board.ids_expired_through())
    }

    #[inline(always)]
    fn forget_ids(&mut self, most: u64) {
        if let Some(ids) = self.board.ids()
            && self.board.id_expiry_at(0) <= Some(self.settled)
        {
            let first_live = self.ids_expired_at(self.settled).0 as u64 + 1;
            let expired = ids.count_before(&Entry::new([first_live][..].into(), &[]));
            self.change(Change::ForgetIds(expired.min(most) as u32));
        }
    }
}
