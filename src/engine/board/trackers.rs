//! Keeping a board's windows, distinct scores and movement in step with its entries.

use std::mem::take;

use super::side::Side;
use super::state::{Board, Extras, Trackers};
use crate::engine::Trash;
use crate::engine::ranking::Ranking;
use crate::engine::schedule::{Kind, Period, Settings, Window};
use crate::engine::tracking::{DistinctScores, Movement, Part, RollingWindow, Steps};
use crate::engine::value::{Entry, Payload};

impl Trackers {
    #[inline]
    fn note_position(&mut self, settings: &Settings, position: Option<u64>) {
        self.top_changed |=
            position.zip(settings.watch_top).is_some_and(|(position, rows)| position < rows.into());
    }
}

/// Whether a tracker other than a window follows the periods of `kind`.
#[inline]
fn follows_periods(settings: &Settings, kind: Kind) -> bool {
    kind.is_named()
        && (settings.dense || settings.watch_top.is_some() || settings.has_movement_in(kind))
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

    #[inline]
    pub(super) fn steps(&self, window: Window, side: Side) -> Steps<'_> {
        let Extras { schedule, ranked, hidden_entries, .. } =
            self.extras.as_deref().expect("a board with windows");
        let rankings = if side == Side::Ranked { ranked } else { hidden_entries };
        Steps { window, settings: &schedule.settings, rankings }
    }

    /// The rankings that a write to these periods goes to: their own, and those of their windows.
    pub(crate) fn rankings_following<'a>(
        &'a self,
        periods: &'a [Period],
    ) -> impl Iterator<Item = &'a Ranking> {
        let own = periods.iter().filter_map(|&period| self.ranking(period));
        own.chain(self.windows_following(periods))
    }

    /// The rankings of the windows that have steps among these periods.
    pub(crate) fn windows_following<'a>(
        &'a self,
        periods: &'a [Period],
    ) -> impl Iterator<Item = &'a Ranking> {
        let windows = self.trackers().into_iter().flat_map(|trackers| &trackers.windows);
        windows
            .filter(|rolling| periods.iter().any(|period| period.kind == rolling.window.step))
            .flat_map(RollingWindow::rankings)
    }

    /// Lends the trackers, if there are any, beside the rest of the board.
    #[inline(always)]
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
        let windows = new.windows.iter().map(|&window| {
            let holds =
                |held: &RollingWindow| held.window == window && old.drop_zero == new.drop_zero;
            let Some(index) = held.windows.iter().position(holds) else {
                return RollingWindow::new(window);
            };
            let mut rolling = held.windows.swap_remove(index);
            if old.dense != new.dense {
                rolling.follow_dense_setting(new, trash);
            }
            rolling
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
        let follows = Kind::ALL.map(|kind| {
            follows_periods(new, kind) || new.windows.iter().any(|window| window.step == kind)
        });
        let trackers = Trackers { follows, windows, distinct_scores, movement, top_changed: false };
        self.extras_mut().trackers = new.has_trackers().then(|| trackers.into());
        if old.has_trackers() {
            trash.push(held);
        }
    }

    /// Follows a change of one ranked entry, which was or is at `position` or further down.
    #[inline(always)]
    pub(super) fn track(
        &mut self,
        period: Period,
        change: [Option<&Entry>; 2],
        position: u64,
        trash: &mut Trash,
    ) {
        if follows_periods(self.settings(), period.kind) {
            self.track_period(period, change, position, trash);
        }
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
            // An entry that a reshard brings has not moved.
            let is_copied = change[0].is_none() && board.is_receiving();
            if let Some(movement) = &mut trackers.movement
                && settings.has_movement_in(period.kind)
                && !is_copied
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
}
