//! One copy of a window: following the writes to its steps, and adding and shedding steps in pieces.

use std::mem::take;
use std::ops::Range;

use super::dense::DistinctScores;
use super::sum::{Steps, fold_steps, window_entry};
use crate::engine::Trash;
use crate::engine::ranking::{Ranking, SIDE_BY_SIDE, Spot};
use crate::engine::schedule::Period;
use crate::engine::value::{Entry, Time, Words, repeated_words, time_of};

/// The window over one range of steps.
#[derive(Clone, Default)]
pub struct WindowCopy {
    pub ranking: Ranking,
    /// Only with `DENSE`. They are filed under [`Period::TOTAL`], as if the window were that period.
    pub distinct_scores: Option<Box<DistinctScores>>,
    /// The steps all of whose entries count.
    pub steps: Range<i32>,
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

impl WindowCopy {
    #[inline]
    pub fn bytes(&self) -> usize {
        let scores = self.distinct_scores.as_ref();
        self.ranking.bytes()
            + scores.map_or(0, |scores| size_of::<DistinctScores>() + scores.bytes())
    }

    #[inline]
    pub fn is_at(&self, steps: &Range<i32>) -> bool {
        self.partial.is_none() && self.steps == *steps
    }

    /// The steps of which some entries may count.
    pub fn reach(&self) -> Range<i32> {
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

    /// The member's sum after a change that gives it a later time and has no data. Nearly every
    /// write is such a change, which needs no look at any other step. The member is at `spot`.
    #[inline(always)]
    fn later_sum(
        &self,
        steps: Steps,
        step: i32,
        spot: Option<Spot>,
        [old, new]: [Option<&Entry>; 2],
    ) -> Option<Words> {
        let (new, (mut sum, payload)) = (new?, self.ranking.words_and_payload(spot?));
        let is_usual = self.steps.contains(&step)
            && !(steps.window.best || steps.settings.drop_zero)
            && payload.is_empty()
            && new.payload.is_empty()
            && new.time() > time_of(&sum);
        (is_usual && steps.settings.order.replace_term(&mut sum, old.map(Entry::score), &new.words))
            .then_some(sum)
    }

    /// Follows a change that `steps` have undergone. The member's entry here is at `spot`. Returns the
    /// best position that changed.
    #[inline(always)]
    pub fn follow(
        &mut self,
        steps: Steps,
        step: i32,
        spot: Option<Spot>,
        change: [Option<&Entry>; 2],
        trash: &mut Trash,
    ) -> Option<u64> {
        if let (Some(sum), [_, Some(new)]) = (self.later_sum(steps, step, spot, change), change) {
            return self.store(steps, spot, Some(&Entry::new(sum, &new.member)), trash);
        }
        self.revise(steps, step, spot, self.counted(step, change), trash)
    }

    #[inline(never)]
    fn counted<'e, 'a>(
        &self,
        step: i32,
        change: [Option<&'e Entry<'a>>; 2],
    ) -> [Option<&'e Entry<'a>>; 2] {
        change.map(|entry| entry.filter(|entry| self.counts(step, entry)))
    }

    /// [`WindowCopy::follow`] for a change between entries that count.
    fn revise(
        &mut self,
        steps: Steps,
        step: i32,
        spot: Option<Spot>,
        change: [Option<&Entry>; 2],
        trash: &mut Trash,
    ) -> Option<u64> {
        let member = &*change[0].or(change[1])?.member;
        let held = spot.map(|spot| self.ranking.entry(spot));
        let revised = match (&held, change) {
            (None, [None, Some(new)]) if steps.window.best || !steps.settings.drop_zero => {
                Some(window_entry(new.words.clone(), member, &new.payload))
            }
            (Some(held), [_, Some(new)]) if steps.window.best && new < held => {
                Some(window_entry(new.words.clone(), member, &new.payload))
            }
            (Some(held), _) if steps.window.best && !change.contains(&Some(held)) => return None,
            // A sum at the end of the range may have been cut off there, so nothing can be taken from it.
            (Some(held), _)
                if !steps.window.best && !steps.settings.order.is_extreme(&held.words) =>
            {
                self.revise_sum(steps, step, held, change, member)
            }
            _ => fold_steps(
                steps.window,
                steps.settings,
                member,
                self.entries(steps, i32::MAX, member),
            ),
        };
        let [was, is] =
            [&held, &revised].map(|entry| entry.as_ref().map(|it| (&it.words, &it.payload)));
        if was == is { None } else { self.store(steps, spot, revised.as_ref(), trash) }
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
        // No command dates an entry before its step, but a journal from a client may.
        let up_to =
            |time: Time| self.entries(steps, steps.window.last_step_with(time).max(step), member);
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

    /// Replaces the entry at `spot`, if any, with `new`, if any. Returns the best position that changed.
    #[inline(always)]
    pub fn store(
        &mut self,
        steps: Steps,
        spot: Option<Spot>,
        new: Option<&Entry>,
        trash: &mut Trash,
    ) -> Option<u64> {
        match new {
            Some(new) if !steps.settings.dense && steps.settings.watch_top.is_none() => {
                Some(self.ranking.put(spot, new, trash))
            }
            _ => self.store_and_track(steps, spot, new, trash),
        }
    }

    fn store_and_track(
        &mut self,
        steps: Steps,
        spot: Option<Spot>,
        new: Option<&Entry>,
        trash: &mut Trash,
    ) -> Option<u64> {
        let Self { ranking, distinct_scores, .. } = self;
        let (dense, is_watched) = (steps.settings.dense, steps.settings.watch_top.is_some());
        let old = spot.filter(|_| dense).map(|spot| Entry::new(ranking.words(spot), &[]));
        let left = spot.filter(|_| is_watched).map(|spot| ranking.position(spot));
        let taken = new.map(|new| ranking.put(spot, new, trash));
        if let (Some(spot), None) = (spot, new) {
            ranking.remove(spot, trash);
        }
        if dense {
            let scores = distinct_scores.get_or_insert_default();
            scores.follow(Period::TOTAL, Some(ranking), [old.as_ref(), new], trash);
        }
        left.into_iter().chain(taken).min()
    }

    pub fn move_to(
        &mut self,
        steps: Steps,
        wanted: Range<i32>,
        budget: &mut usize,
        trash: &mut Trash,
    ) {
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
        let next = Entry::new(repeated_words(0, steps.settings.order.words()), &[]);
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
            let spot = self.ranking.find(&entry.member);
            self.revise(steps, index, spot, change, trash);
        }
    }
}
