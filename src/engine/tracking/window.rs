//! Rolling windows: rankings of the last so many days, hours or minutes.
//!
//! When a step ends, the oldest one must leave the window, and that touches every member it has.
//! Doing so at the boundary would stall the server. So a window has two copies, which take turns:
//! while one serves the current step, the other is moved, a few entries at a time, to where the
//! window will be in the next. A write goes to both.

use std::mem::take;

use super::dense::DenseRanks;
use super::sum::Steps;
use super::window_copy::WindowCopy;
use crate::engine::Trash;
use crate::engine::ranking::{Hashed, Ranking};
use crate::engine::schedule::{Period, Settings, Window};
use crate::engine::value::Entry;

#[derive(Clone)]
pub struct RollingWindow {
    pub window: Window,
    /// The first serves while the current step's index is even, and the second while it is odd.
    copies: [WindowCopy; 2],
}

fn turn_of(last_step: i32) -> usize {
    (last_step & 1) as usize
}

impl RollingWindow {
    pub fn new(window: Window) -> Self {
        Self { window, copies: Default::default() }
    }

    #[inline]
    pub fn bytes(&self) -> usize {
        size_of::<Self>() + self.copies[0].bytes() + self.copies[1].bytes()
    }

    /// The window that ends with `last_step`, if a copy is there.
    #[inline]
    pub fn at(&self, last_step: i32) -> Option<&Ranking> {
        let copy = &self.copies[turn_of(last_step)];
        copy.is_at(&self.window.steps_to(last_step)).then_some(&copy.ranking)
    }

    /// The dense ranks of what [`RollingWindow::at`] gives, unless they are still being built.
    pub fn dense_ranks(&self, last_step: i32) -> Option<DenseRanks<'_>> {
        let scores = self.copies[turn_of(last_step)].distinct_scores.as_ref();
        scores.map_or(Some(DenseRanks(None)), |scores| scores.ranks(Period::TOTAL))
    }

    /// Follows a change of the board's `DENSE` setting. The window goes on serving meanwhile.
    pub fn follow_dense_setting(&mut self, settings: &Settings, trash: &mut Trash) {
        for copy in &mut self.copies {
            trash.push(Box::new(copy.distinct_scores.take()));
            if settings.dense {
                let scores = copy.distinct_scores.insert(Box::default());
                scores.adopt(Period::TOTAL, settings.order.words());
            }
        }
    }

    pub fn has_all_scores(&self) -> bool {
        [0, 1].into_iter().all(|step| self.dense_ranks(step).is_some())
    }

    /// Reads entries for the dense ranks, and takes their number from `budget`.
    pub fn catch_up_scores(&mut self, budget: &mut usize, trash: &mut Trash) {
        for WindowCopy { ranking, distinct_scores, .. } in &mut self.copies {
            if let Some(scores) = distinct_scores {
                scores.catch_up(|_| Some(ranking), budget, trash);
            }
        }
    }

    /// The most entries that moving a copy to `last_step` has to look at.
    pub fn work_to(&self, steps: Steps, last_step: i32) -> u64 {
        let (held, wanted) =
            (&self.copies[turn_of(last_step)].steps, self.window.steps_to(last_step));
        let first =
            if held.end > wanted.start { held.start.min(wanted.start) - 1 } else { wanted.start };
        steps.stored(first, i32::MAX).map(|(_, ranking)| ranking.len()).sum()
    }

    /// Moves a copy towards the window that ends with `last_step`, and takes the work from `budget`.
    pub fn move_to(&mut self, steps: Steps, last_step: i32, budget: &mut usize, trash: &mut Trash) {
        self.copies[turn_of(last_step)].move_to(
            steps,
            self.window.steps_to(last_step),
            budget,
            trash,
        );
    }

    /// Prepares the step after `current_step` at once, starting from the copy that serves it.
    pub fn prepare_next(&mut self, steps: Steps, current_step: i32, trash: &mut Trash) {
        let next = current_step + 1;
        if self.at(next).is_none() {
            self.copies[turn_of(next)] = self.copies[turn_of(current_step)].clone();
            self.move_to(steps, next, &mut { usize::MAX }, trash);
        }
    }

    /// Follows a change of one entry of a step. Returns the best position that changed in the
    /// window that ends with `current_step`.
    #[inline]
    pub fn follow(
        &mut self,
        steps: Steps,
        step: i32,
        change: [Option<&Entry>; 2],
        current_step: i32,
        trash: &mut Trash,
    ) -> Option<u64> {
        let member = &*change[0].or(change[1])?.member;
        let ([even, odd], hashed) = (&mut self.copies, Hashed::new(member));
        let spots = [even.ranking.find_hashed(hashed), odd.ranking.find_hashed(hashed)];
        let positions = [
            even.follow(steps, step, spots[0], change, trash),
            odd.follow(steps, step, spots[1], change, trash),
        ];
        positions[turn_of(current_step)]
    }

    /// Those of both copies.
    pub fn rankings(&self) -> impl Iterator<Item = &Ranking> {
        self.copies.iter().map(|copy| &copy.ranking)
    }

    /// Takes out a member who has left every step. Returns as [`RollingWindow::follow`] does.
    pub fn remove(
        &mut self,
        steps: Steps,
        member: &[u8],
        current_step: i32,
        trash: &mut Trash,
    ) -> Option<u64> {
        self.copies
            .each_mut()
            .map(|copy| copy.store(steps, Some(copy.ranking.find(member)?), None, trash))
            [turn_of(current_step)]
    }

    /// Starts afresh wherever a copy counts one of the steps from `first` to `last`, which are gone.
    pub fn drop_steps(&mut self, first: i32, last: i32, trash: &mut Trash) {
        for copy in &mut self.copies {
            let reach = copy.reach();
            if first < reach.end && reach.start <= last {
                trash.push(Box::new(take(copy)));
            }
        }
    }
}
