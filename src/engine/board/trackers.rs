//! Keeping a board's windows, distinct scores and movement in step with its entries and the clock.

use std::mem::take;

use super::state::{Board, Extras, Side, Trackers};
use crate::engine::Trash;
use crate::engine::schedule::{Period, Schedule, Settings, Window};
use crate::engine::tracking::{DistinctScores, Movement, Part, RollingWindow, Steps};
use crate::engine::value::{Entry, Payload, Time};

/// A command that finds a window or the distinct scores behind brings them up to date itself, if
/// they are made of no more entries than this. Larger ones are left to the timer.
const ON_DEMAND_ENTRIES: u64 = 50_000;
/// The copy of a window that has just served stays as it is for this long, since a read from another
/// node may go by a clock that is a little behind.
const LINGER_MILLIS: u64 = 1000;

impl Trackers {
    fn note_position(&mut self, settings: &Settings, position: Option<u64>) {
        self.top_changed |=
            position.zip(settings.watch_top).is_some_and(|(position, rows)| position < rows.into());
    }
}

/// The last step of the window that the idle copy should be moved to, which is the next one except
/// while that copy lingers.
fn next_step(schedule: &Schedule, window: Window, now: Time) -> i32 {
    schedule.period_at(window.step, now.minus_millis(LINGER_MILLIS)).index + 1
}

impl Board {
    #[inline]
    pub(crate) fn trackers(&self) -> Option<&Trackers> {
        self.extras.as_ref()?.trackers.as_deref()
    }

    pub(crate) fn movement(&self) -> Option<&Movement> {
        self.trackers()?.movement.as_ref()
    }

    pub(super) fn movement_mut(&mut self) -> Option<&mut Movement> {
        self.extras.as_mut()?.trackers.as_mut()?.movement.as_mut()
    }

    pub(super) fn steps(&self, window: Window, side: Side) -> Steps<'_> {
        let Extras { schedule, ranked, hidden_entries, .. } =
            self.extras.as_deref().expect("a board with windows");
        let rankings = if side == Side::Ranked { ranked } else { hidden_entries };
        Steps { window, settings: &schedule.settings, rankings }
    }

    /// Lends the trackers, if there are any, beside the rest of the board.
    pub(super) fn with_trackers(&mut self, use_them: impl FnOnce(&mut Trackers, &Self)) {
        if let Some(mut trackers) = self.extras.as_mut().and_then(|extras| extras.trackers.take()) {
            use_them(&mut trackers, self);
            self.extras_mut().trackers = Some(trackers);
        }
    }

    /// Gives the board the trackers that its settings ask for. They were `old` before.
    pub(super) fn configure_trackers(&mut self, old: &Settings, trash: &mut Trash) {
        let mut held = take(&mut self.extras_mut().trackers).unwrap_or_default();
        let new = self.settings();
        let windows_hold = (old.dense, old.drop_zero) == (new.dense, new.drop_zero);
        let windows = new.windows.iter().map(|&window| {
            let index = held.windows.iter().position(|held| windows_hold && held.window == window);
            index.map_or(RollingWindow::new(window), |index| held.windows.swap_remove(index))
        });
        let windows = windows.collect();
        let distinct_scores = new.dense.then(|| {
            held.distinct_scores.take().unwrap_or_else(|| {
                let mut scores = DistinctScores::default();
                let periods =
                    self.rankings(Side::Ranked).filter(|(period, _)| period.kind.is_named());
                periods.for_each(|(period, _)| scores.adopt(period, new.order.words()));
                scores
            })
        });
        let movement = held.movement.take_if(|_| old.movement == new.movement);
        let trackers = Trackers { windows, distinct_scores, movement, top_changed: false };
        self.extras_mut().trackers = new.has_trackers().then(|| trackers.into());
        if old.has_trackers() {
            trash.push(held);
        }
    }

    /// Follows a change of one ranked entry, which was or is at `position` or further down.
    pub(super) fn track(
        &mut self,
        period: Period,
        change: [Option<&Entry>; 2],
        position: u64,
        trash: &mut Trash,
    ) {
        self.track_period(period, change, position, trash);
        self.with_trackers(|trackers, board| {
            for index in 0..trackers.windows.len() {
                let rolling = &mut trackers.windows[index];
                if rolling.window.step == period.kind {
                    let (steps, current) = (
                        board.steps(rolling.window, Side::Ranked),
                        board.schedule().cached_index(period.kind),
                    );
                    let position = rolling.follow(steps, period.index, change, current, trash);
                    trackers.note_position(board.settings(), position);
                }
            }
        });
    }

    /// As [`Board::track`], but leaves the windows alone.
    pub(super) fn track_period(
        &mut self,
        period: Period,
        change: [Option<&Entry>; 2],
        position: u64,
        trash: &mut Trash,
    ) {
        let shown =
            |entry: &Entry| (entry.words.clone(), Payload::of(&entry.payload).data.to_vec());
        self.with_trackers(|trackers, board| {
            let (schedule, settings) = (board.schedule(), board.settings());
            if !period.kind.is_named() {
                return;
            }
            if let Some(scores) = &mut trackers.distinct_scores {
                scores.follow(period, board.ranking(period), change, trash);
            }
            if let Some(movement) =
                trackers.movement.as_mut().filter(|_| settings.has_movement_in(period.kind))
            {
                movement.follow(period, change, trash);
            }
            if settings.watch_top.is_some()
                && schedule.is_cached(period)
                && change[0].map(shown) != change[1].map(shown)
            {
                trackers.note_position(settings, Some(position));
            }
        });
    }

    /// Takes a member who has no ranked entry left out of the windows. Following each of its entries
    /// would search the other steps each time.
    pub(super) fn remove_from_windows(&mut self, member: &[u8], trash: &mut Trash) {
        self.with_trackers(|trackers, board| {
            for index in 0..trackers.windows.len() {
                let rolling = &mut trackers.windows[index];
                let (steps, current) = (
                    board.steps(rolling.window, Side::Ranked),
                    board.schedule().cached_index(rolling.window.step),
                );
                let position = rolling.remove(steps, member, current, trash);
                trackers.note_position(board.settings(), position);
            }
        });
    }

    /// Follows the dropping of the periods from `first` to `last`, which the board still has.
    pub(super) fn track_drop(&mut self, first: Period, last: Period, trash: &mut Trash) {
        self.with_trackers(|trackers, board| {
            let schedule = board.schedule();
            for (period, _) in
                board.rankings(Side::Ranked).filter(|(period, _)| (first..=last).contains(period))
            {
                let mut is_current = period.kind.is_named() && schedule.is_cached(period);
                for rolling in
                    trackers.windows.iter_mut().filter(|rolling| rolling.window.step == period.kind)
                {
                    is_current |= rolling
                        .window
                        .steps_to(schedule.cached_index(period.kind))
                        .contains(&period.index);
                    rolling.drop_steps(period.index, period.index, trash);
                }
                trackers.note_position(board.settings(), is_current.then_some(0));
            }
            if let Some(scores) = &mut trackers.distinct_scores {
                scores.drop_periods(first, last, trash);
            }
            if let Some(movement) = &mut trackers.movement {
                movement.drop_periods(first..=last, trash);
            }
        });
    }

    /// Whether the first rows of a current period or window have changed since this was last asked.
    #[inline]
    pub(crate) fn take_top_changed(&mut self) -> bool {
        let trackers = self.extras.as_mut().and_then(|extras| extras.trackers.as_mut());
        trackers.is_some_and(|trackers| take(&mut trackers.top_changed))
    }

    /// Whether `member` has an earlier rank in `period`, though it may have no entry any more.
    pub(crate) fn has_past_of(&self, period: Period, member: &[u8]) -> bool {
        let is_in = |part| self.movement().is_some_and(|past| past.has(part, period, member));
        is_in(Part::Old) || is_in(Part::Hidden)
    }

    /// The periods in which `member` has an earlier rank, though it may have no entry any more.
    pub(crate) fn periods_with_past_of(&self, member: &[u8]) -> Vec<Period> {
        let movement = self.movement().into_iter();
        movement
            .flat_map(|movement| {
                [Part::Old, Part::Hidden].map(|part| movement.periods_of(part, member))
            })
            .flatten()
            .collect()
    }

    /// Whether [`Board::catch_up_if_quick`] and [`Board::catch_up`] can have anything to do.
    #[inline]
    pub fn has_derived_state(&self) -> bool {
        self.trackers().is_some_and(|trackers| {
            !trackers.windows.is_empty() || trackers.distinct_scores.is_some()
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
            if let Some(scores) =
                trackers.distinct_scores.as_mut().filter(|_| board.entries() <= most_entries)
            {
                scores.catch_up(|period| board.ranking(period), &mut { usize::MAX }, trash);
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
            if let Some(scores) = &mut trackers.distinct_scores {
                scores.catch_up(|period| board.ranking(period), &mut budget, trash);
            }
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
        let scores = trackers.distinct_scores.as_ref().filter(|scores| !scores.is_complete());
        windows.chain(scores.map(|_| now)).min()
    }
}
