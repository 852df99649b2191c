//! What the passing of time asks of a board: dropping periods, sealing them and forgetting ids.
//!
//! Reads judge by the clock and change nothing. A write that changes something also does what is due,
//! as further changes that replicas repeat.

use super::scope::{Force, ResolvedScope};
use super::writer::Writer;
use crate::engine::board::Change;
use crate::engine::schedule::{Cutoffs, Kind, Period};
use crate::engine::value::{Entry, Time};

/// More than the one id that a write can add, so that a backlog always shrinks.
const IDS_PER_WRITE: u64 = 8;

impl Writer<'_> {
    #[inline]
    pub(super) fn do_upkeep(&mut self) {
        let Some(idle) = self.board.no_upkeep_during() else { return };
        if !idle.contains(&self.settled) {
            self.expire_periods();
        }
        self.forget_ids();
        self.board.shed_extras();
    }

    /// A forced write may have filled a sealed period that was empty, whose seal is then still to be recorded.
    #[inline]
    pub(super) fn note_forced(&mut self, scope: ResolvedScope) {
        if scope.only.is_some_and(|force| force != Force::No)
            && let Some(idle) = self.board.no_upkeep_during()
        {
            *idle = Default::default();
        }
    }

    pub(super) fn raise_cutoffs(&mut self, kind: Kind, cutoffs: Cutoffs) {
        let held = self.board.schedule().cutoffs(kind);
        if held.max(cutoffs) != held {
            self.change(Change::Cutoffs(kind, cutoffs));
        }
    }

    #[cold]
    fn expire_periods(&mut self) {
        for kind in self.board.settings().kinds().filter(|&kind| kind != Kind::Total) {
            self.expire(kind);
        }
        let unchanged = self.board.schedule().unchanged_during(self.settled);
        if let Some(idle) = self.board.no_upkeep_during() {
            *idle = unchanged;
        }
    }

    /// The cutoffs move only past periods that have entries, so a wrong clock cannot close the time to come.
    fn expire(&mut self, kind: Kind) {
        let schedule = self.board.schedule();
        let stored_before = |index| {
            self.board.stored_within(Period { kind, index: i32::MIN }..Period { kind, index })
        };
        let expired = stored_before(schedule.kept_from(kind, self.settled));
        let sealed = stored_before(schedule.open_from(kind, self.settled));
        let [kept_from, open_from] =
            [expired, sealed].map(|stored| stored.map_or(i32::MIN, |[_, last]| last.index + 1));
        self.raise_cutoffs(kind, Cutoffs { kept_from, open_from });
        if let Some([first, last]) = expired {
            self.change(Change::Drop(first, last));
        }
    }

    /// The ids that arrived up to the time returned have expired by `now`.
    pub(super) fn ids_expired_at(&self, now: Time) -> Time {
        now.minus_millis(self.board.settings().id_window_ms).max(self.board.ids_expired_through())
    }

    #[inline]
    fn forget_ids(&mut self) {
        let Some(ids) = self.board.ids() else { return };
        let first_live = self.ids_expired_at(self.settled).0 as u64 + 1;
        if ids.words(ids.spot_at(0))[0] < first_live {
            let expired = ids.count_before(&Entry::new([first_live][..].into(), &[]));
            self.change(Change::ForgetIds(expired.min(IDS_PER_WRITE) as u32));
        }
    }
}
