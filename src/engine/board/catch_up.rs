//! Building windows and dense ranks, and moving windows on with the clock.

use super::side::Side;
use super::state::{Board, Trackers};
use crate::engine::Trash;
use crate::engine::schedule::{Schedule, Window};
use crate::engine::tracking::RollingWindow;
use crate::engine::value::Time;

/// A command that finds a window or the distinct scores behind brings them up to date itself, if
/// they are made of no more entries than this. Larger ones are left to the timer.
const ON_DEMAND_ENTRIES: u64 = 50_000;
/// The copy of a window that has just served stays as it is for this long, since a read from another
/// node may go by a clock that is a little behind.
const LINGER_MILLIS: u64 = 1000;

/// The last step of the window that the idle copy should be moved to, which is the next one except
/// while that copy lingers.
fn next_step(schedule: &Schedule, window: Window, now: Time) -> i32 {
    schedule.period_at(window.step, now.minus_millis(LINGER_MILLIS)).index + 1
}

impl Trackers {
    #[inline]
    fn has_all_scores(&self) -> bool {
        self.distinct_scores.as_ref().is_none_or(|scores| {
            scores.is_complete() && self.windows.iter().all(RollingWindow::has_all_scores)
        })
    }

    fn catch_up_scores(&mut self, board: &Board, budget: &mut usize, trash: &mut Trash) {
        if let Some(scores) = &mut self.distinct_scores {
            scores.catch_up(|period| board.ranking(period), budget, trash);
            self.windows.iter_mut().for_each(|rolling| rolling.catch_up_scores(budget, trash));
        }
    }
}

impl Board {
    /// Whether [`Board::catch_up_if_quick`] and [`Board::catch_up`] can have anything to do.
    #[inline]
    pub fn has_derived_state(&self) -> bool {
        self.trackers().is_some_and(|trackers| {
            !trackers.windows.is_empty() || trackers.distinct_scores.is_some()
        })
    }

    /// Whether the windows and dense ranks can all be read at `now`.
    #[inline]
    pub fn is_caught_up(&self, now: Time) -> bool {
        let is_there = |rolling: &RollingWindow| {
            rolling.at(self.schedule().period_at(rolling.window.step, now).index).is_some()
        };
        self.trackers().is_none_or(|trackers| {
            trackers.windows.iter().all(is_there) && trackers.has_all_scores()
        })
    }

    /// Whether [`Board::catch_up_if_quick`] may leave something missing.
    pub fn builds_in_background(&self) -> bool {
        self.has_derived_state() && self.entries() > ON_DEMAND_ENTRIES
    }

    /// Brings up to `now` what a command may need, as far as that is quick.
    pub fn catch_up_if_quick(&mut self, now: Time, trash: &mut Trash) {
        self.catch_up_within(now, ON_DEMAND_ENTRIES, trash);
    }

    /// Builds all that a command may need, however long it takes. This is for a board that is being
    /// loaded. A large one is prepared for the next step too, which may be only a moment away.
    pub fn catch_up_now(&mut self, now: Time) {
        let trash = &mut Trash::new();
        self.catch_up_within(now, u64::MAX, trash);
        if self.builds_in_background() {
            self.with_trackers(|trackers, board| {
                for rolling in &mut trackers.windows {
                    let current = board.schedule().cached_index(rolling.window.step);
                    rolling.prepare_next(board.steps(rolling.window, Side::Ranked), current, trash);
                }
            });
        }
    }

    fn catch_up_within(&mut self, now: Time, most_entries: u64, trash: &mut Trash) {
        self.cache_periods(now);
        self.with_trackers(|trackers, board| {
            for rolling in &mut trackers.windows {
                let current = board.schedule().cached_index(rolling.window.step);
                let steps = board.steps(rolling.window, Side::Ranked);
                if rolling.at(current).is_none() && rolling.work_to(steps, current) <= most_entries
                {
                    rolling.move_to(steps, current, &mut { usize::MAX }, trash);
                }
            }
            if board.entries() <= most_entries {
                trackers.catch_up_scores(board, &mut { usize::MAX }, trash);
            }
        });
    }

    /// Builds what is missing and prepares each window for its next step, looking at about `budget`
    /// entries. It changes no reply, so it may run on a replica and during a pause.
    pub fn catch_up(&mut self, now: Time, mut budget: usize, trash: &mut Trash) {
        self.cache_periods(now);
        self.with_trackers(|trackers, board| {
            let schedule = board.schedule();
            for rolling in &mut trackers.windows {
                let current = schedule.cached_index(rolling.window.step);
                rolling.move_to(
                    board.steps(rolling.window, Side::Ranked),
                    current,
                    &mut budget,
                    trash,
                );
            }
            trackers.catch_up_scores(board, &mut budget, trash);
            for rolling in &mut trackers.windows {
                let next = next_step(schedule, rolling.window, now);
                rolling.move_to(
                    board.steps(rolling.window, Side::Ranked),
                    next,
                    &mut budget,
                    trash,
                );
            }
        });
    }

    /// When [`Board::catch_up`] next has something to do, unless a step ends first: `now` if it has at once.
    pub fn next_catch_up(&self, now: Time) -> Option<Time> {
        let (trackers, schedule) = (self.trackers()?, self.schedule());
        let windows = trackers.windows.iter().filter_map(|rolling| {
            let (current, next) = (
                schedule.period_at(rolling.window.step, now),
                next_step(schedule, rolling.window, now),
            );
            match [current.index, next].map(|step| rolling.at(step)) {
                [None, _] | [_, None] => Some(now),
                _ if next == current.index => {
                    Some(schedule.bounds(current)[0]?.plus_millis(LINGER_MILLIS))
                }
                _ => None,
            }
        });
        windows.chain((!trackers.has_all_scores()).then_some(now)).min()
    }
}
