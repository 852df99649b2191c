//! Rolling windows: rankings of the last so many days, hours or minutes.
//!
//! When a step ends, the oldest one must leave the window, and that touches every member it has.
//! Doing so at the boundary would stall the server. So a window has two copies, which take turns:
//! while one serves the current step, the other is moved, a few entries at a time, to where the
//! window will be in the next. A write goes to both.

use std::mem::take;
use std::ops::Range;

use super::dense::{self, DenseRanks};
use super::sum::{Steps, fold_steps, window_entry};
use crate::engine::Trash;
use crate::engine::ranking::{Ranking, SIDE_BY_SIDE};
use crate::engine::schedule::Window;
use crate::engine::value::{Entry, Time, Words};

#[derive(Clone)]
pub struct RollingWindow {
    pub window: Window,
    /// The first serves while the current step's index is even, and the second while it is odd.
    copies: [WindowCopy; 2],
}

/// The window over one range of steps.
#[derive(Clone, Default)]
struct WindowCopy {
    ranking: Ranking,
    /// Empty unless the board has `DENSE`.
    distinct_scores: Ranking,
    /// The steps all of whose entries count.
    steps: Range<i32>,
    partial: Option<PartialStep>,
}

/// A step next to `steps` that is being added or shed, in the order of its entries.
#[derive(Clone)]
struct PartialStep {
    index: i32,
    is_entering: bool,
    /// The entries before this key have been done.
    next: Entry<'static>,
}

fn turn_of(last_step: i32) -> usize {
    (last_step & 1) as usize
}

impl RollingWindow {
    pub fn new(window: Window) -> Self {
        Self { window, copies: Default::default() }
    }

    pub fn bytes(&self) -> usize {
        let bytes = |copy: &WindowCopy| copy.ranking.bytes() + copy.distinct_scores.bytes();
        size_of::<Self>() + self.copies.iter().map(bytes).sum::<usize>()
    }

    /// The window that ends with `last_step`, if a copy is there.
    #[inline]
    pub fn at(&self, last_step: i32) -> Option<(&Ranking, DenseRanks<'_>)> {
        let copy = &self.copies[turn_of(last_step)];
        let is_there = copy.partial.is_none() && copy.steps == self.window.steps_to(last_step);
        is_there.then_some((&copy.ranking, DenseRanks(Some(&copy.distinct_scores))))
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
    pub fn follow(
        &mut self,
        steps: Steps,
        step: i32,
        change: [Option<&Entry>; 2],
        current_step: i32,
        trash: &mut Trash,
    ) -> Option<u64> {
        let positions = self.copies.each_mut().map(|copy| {
            let counted = change.map(|entry| entry.filter(|entry| copy.counts(step, entry)));
            copy.follow(steps, step, counted, trash)
        });
        positions[turn_of(current_step)]
    }

    /// Takes out a member who has left every step. Returns as [`RollingWindow::follow`] does.
    pub fn remove(
        &mut self,
        steps: Steps,
        member: &[u8],
        current_step: i32,
        trash: &mut Trash,
    ) -> Option<u64> {
        self.copies.each_mut().map(|copy| copy.store(steps, member, None, trash))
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

impl WindowCopy {
    /// The steps of which some entries may count.
    fn reach(&self) -> Range<i32> {
        match self.partial {
            Some(PartialStep { index, .. }) => {
                self.steps.start.min(index)..self.steps.end.max(index + 1)
            }
            None => self.steps.clone(),
        }
    }

    #[inline]
    fn counts(&self, step: i32, entry: &Entry) -> bool {
        match &self.partial {
            Some(partial) if partial.index == step => {
                (*entry < partial.next) == partial.is_entering
            }
            _ => self.steps.contains(&step),
        }
    }

    /// The member's entries that count, oldest first, in the steps up to `last`.
    fn entries<'a>(
        &self,
        steps: Steps<'a>,
        last: i32,
        member: &[u8],
    ) -> impl DoubleEndedIterator<Item = Entry<'a>> {
        let reach = self.reach();
        let entries = steps.entries(reach.start, last.min(reach.end - 1), member);
        entries.filter(|(step, entry)| self.counts(*step, entry)).map(|(_, entry)| entry)
    }

    /// Follows a change of an entry that counts, which `steps` have undergone.
    fn follow(
        &mut self,
        steps: Steps,
        step: i32,
        change: [Option<&Entry>; 2],
        trash: &mut Trash,
    ) -> Option<u64> {
        let member = &change[0].or(change[1])?.member;
        let held = self.ranking.find(member).map(|spot| self.ranking.entry(spot));
        let revised = match (held, change) {
            (None, [None, Some(new)]) if steps.window.best || !steps.settings.drop_zero => {
                Some(window_entry(new.words.clone(), member, &new.payload))
            }
            (Some(held), [_, Some(new)]) if steps.window.best && *new < held => {
                Some(window_entry(new.words.clone(), member, &new.payload))
            }
            (Some(held), _) if steps.window.best && !change.contains(&Some(&held)) => return None,
            // A sum at the end of the range may have been cut off there, so nothing can be taken from it.
            (Some(held), _)
                if !steps.window.best && !steps.settings.order.is_extreme(&held.words) =>
            {
                self.revise_sum(steps, step, &held, change, member)
            }
            _ => fold_steps(
                steps.window,
                steps.settings,
                member,
                self.entries(steps, i32::MAX, member),
            ),
        };
        self.store(steps, member, revised, trash)
    }

    /// The sum after one of its terms has changed. Other steps are looked at only for a time or data
    /// that the change does not tell, and then only those that can hold so early a time.
    fn revise_sum<'m>(
        &self,
        steps: Steps,
        step: i32,
        held: &Entry,
        [old, new]: [Option<&Entry>; 2],
        member: &'m [u8],
    ) -> Option<Entry<'m>> {
        let up_to = |time: Time| self.entries(steps, steps.window.last_step_with(time), member);
        let time = match new.map(Entry::time) {
            Some(time) if time >= held.time() => time,
            _ if old.is_none_or(|old| old.time() < held.time()) => held.time(),
            _ => up_to(held.time()).map(|entry| entry.time()).max()?,
        };
        let terms = [(1, Some(held)), (-1, old), (1, new)].into_iter();
        let order = steps.settings.order;
        let words =
            order.sum(terms.filter_map(|(sign, entry)| Some((sign, &entry?.words[..]))), time);
        if steps.settings.drop_zero && order.is_zero(&words) {
            return None;
        }
        let keeps_data = match new {
            Some(new) => new.payload.is_empty() && held.payload.is_empty(),
            None => step <= self.reach().start,
        };
        let latest = if keeps_data { None } else { up_to(time).next_back() };
        Some(window_entry(words, member, &latest.as_ref().unwrap_or(held).payload))
    }

    /// Gives the member this entry, or none. Returns the best position that changed.
    fn store(
        &mut self,
        steps: Steps,
        member: &[u8],
        new: Option<Entry>,
        trash: &mut Trash,
    ) -> Option<u64> {
        let spot = self.ranking.find(member);
        let old = spot.map(|spot| Entry::new(self.ranking.words(spot), member));
        if old == new
            && spot
                .zip(new.as_ref())
                .is_none_or(|(spot, new)| *self.ranking.payload(spot) == *new.payload)
        {
            return None;
        }
        let left = spot
            .filter(|_| steps.settings.watch_top.is_some())
            .map(|spot| self.ranking.position(spot));
        let taken = match &new {
            Some(new) => Some(self.ranking.put(spot, new, trash)),
            None => spot.and_then(|spot| {
                self.ranking.remove(spot, trash);
                None
            }),
        };
        if steps.settings.dense {
            dense::follow(
                &mut self.distinct_scores,
                Some(&self.ranking),
                [old.as_ref(), new.as_ref()],
                trash,
            );
        }
        left.into_iter().chain(taken).min()
    }

    fn move_to(&mut self, steps: Steps, wanted: Range<i32>, budget: &mut usize, trash: &mut Trash) {
        let reach = self.reach();
        if reach.is_empty() || reach.end <= wanted.start || wanted.end <= reach.start {
            if !self.ranking.is_empty() {
                trash.push(Box::new(take(self)));
            }
            (self.steps, self.partial) = (wanted.start..wanted.start, None);
        }
        while self.partial.is_some() || self.steps != wanted {
            match self.partial.take() {
                partial @ Some(_) if *budget == 0 => return self.partial = partial,
                Some(partial) => self.continue_step(steps, partial, budget, trash),
                None => self.start_step(steps, &wanted),
            }
        }
    }

    /// Picks the next step to shed or to add.
    fn start_step(&mut self, steps: Steps, wanted: &Range<i32>) {
        let Range { start, end } = self.steps;
        let (index, is_entering) = match () {
            () if start == end && !wanted.contains(&start) => {
                return self.steps = wanted.start..wanted.start;
            }
            () if start < wanted.start && start < end => (start, false),
            () if end > wanted.end => (end - 1, false),
            () if end < wanted.end => (end, true),
            () => (start - 1, true),
        };
        if !is_entering {
            self.steps = if index == start { start + 1..end } else { start..end - 1 };
        }
        let next = Entry::new(Words::from_elem(0, steps.settings.order.words()), &[]);
        let partial = PartialStep { index, is_entering, next };
        match steps.stored(index, index).next() {
            Some(_) => self.partial = Some(partial),
            None => self.finish_step(&partial),
        }
    }

    fn finish_step(&mut self, &PartialStep { index, is_entering, .. }: &PartialStep) {
        if is_entering {
            self.steps = self.steps.start.min(index)..self.steps.end.max(index + 1);
        }
    }

    /// Adds or sheds the next few entries of a step.
    fn continue_step(
        &mut self,
        steps: Steps,
        partial: PartialStep,
        budget: &mut usize,
        trash: &mut Trash,
    ) {
        let group: Vec<Entry> = steps
            .stored(partial.index, partial.index)
            .flat_map(|(_, ranking)| {
                let start = ranking.count_before(&partial.next);
                ranking.entries(start..start + SIDE_BY_SIDE as u64)
            })
            .collect();
        let Some(last) = group.last() else {
            return self.finish_step(&partial);
        };
        *budget = budget.saturating_sub(group.len());
        let PartialStep { index, is_entering, .. } = partial;
        self.partial = Some(PartialStep { next: last.successor(), ..partial });
        Ranking::prepare_finds(group.iter().map(|entry| (&self.ranking, &*entry.member)));
        for entry in &group {
            let change = if is_entering { [None, Some(entry)] } else { [Some(entry), None] };
            self.follow(steps, index, change, trash);
        }
    }
}
