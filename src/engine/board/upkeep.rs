//! What the passing of time asks of a board: dropping periods, sealing them and forgetting ids.
//!
//! There is no timer. Reads judge by the clock and change nothing, and each write that changes
//! something also does a bounded share of this work, as changes that replicas repeat.

use super::Writer;
use super::change::Change;
use crate::engine::schedule::{Kind, Marks, Period};
use crate::engine::value::Entry;

const PERIODS_PER_WRITE: usize = 256;
/// Beyond as many as the write has added, so that a backlog always shrinks.
const IDS_PER_WRITE: u32 = 8;

impl Writer<'_> {
    pub(super) fn do_upkeep(&mut self) {
        for kind in &Kind::ALL[1..] {
            if self.board.settings().has(*kind) {
                self.expire(*kind);
            }
        }
        self.forget_ids();
    }

    pub(super) fn mark(&mut self, kind: Kind, marks: Marks) {
        let held = self.board.schedule().marks[kind as usize];
        if held.max(marks) != held {
            self.change(Change::Mark(kind, marks));
        }
    }

    /// The marks move only past periods that have entries. So a clock that leaps a year ahead and
    /// is then put right has not closed the year to come.
    fn expire(&mut self, kind: Kind) {
        let schedule = self.board.schedule();
        let period = |index| Period { kind, index };
        let stored =
            |from: i32, to: i32| self.board.stored_within(period(from.min(to))..period(to));
        let past =
            |stored: Option<[Period; 2]>| stored.map_or(i32::MIN, |[_, last]| last.index + 1);

        let kept_from = schedule.kept_from(kind, self.now);
        let expired = stored(i32::MIN, kept_from);
        let held = schedule.marks[kind as usize].open_from;
        let ended = schedule
            .settings
            .grace_ms
            .and_then(|_| stored(held, schedule.period_at(kind, self.now).index));
        let sealed = ended.and_then(|_| stored(held, schedule.open_from(kind, self.now)));
        self.mark(kind, Marks { kept_from: past(expired), open_from: past(sealed) });

        for _ in expired.map_or(0..0, |_| 0..PERIODS_PER_WRITE) {
            match self.board.stored_within(period(i32::MIN)..period(kept_from)) {
                Some([oldest, _]) => self.change(Change::Drop(oldest)),
                None => break,
            }
        }
    }

    fn forget_ids(&mut self) {
        let Some(ids) =
            self.board.extras.as_ref().map(|extras| &extras.ids).filter(|ids| !ids.is_empty())
        else {
            return;
        };
        let first_live = (self.ids_expired_through().0 + 1).max(0) as u64;
        let expired = ids.count_before(&Entry::new([first_live][..].into(), &[]));
        if expired > 0 {
            self.change(Change::Forget(
                expired.min((self.remembered + IDS_PER_WRITE).into()) as u32
            ));
        }
    }
}
