//! A member's entry in a window, worked out from its entries in the steps.

use crate::engine::by_period::Rankings;
use crate::engine::ranking::Ranking;
use crate::engine::schedule::{Period, Settings, Window};
use crate::engine::value::{Entry, Payload, Time, Words};

/// The days, hours or minutes that a window is made of.
#[derive(Clone, Copy)]
pub struct Steps<'a> {
    pub window: Window,
    pub settings: &'a Settings,
    pub rankings: &'a Rankings,
}

impl<'a> Steps<'a> {
    /// The steps from `first` to `last` that have entries.
    pub fn stored(
        self,
        first: i32,
        last: i32,
    ) -> impl DoubleEndedIterator<Item = (i32, &'a Ranking)> {
        let period = |index| Period { kind: self.window.step, index };
        let rankings = self.rankings.range(period(first)..=period(last)).iter();
        rankings.map(|(period, ranking)| (period.index, ranking))
    }

    /// The member's entries in those steps, oldest first.
    pub fn entries(
        self,
        first: i32,
        last: i32,
        member: &[u8],
    ) -> impl DoubleEndedIterator<Item = (i32, Entry<'a>)> {
        self.stored(first, last)
            .filter_map(move |(step, ranking)| Some((step, ranking.entry(ranking.find(member)?))))
    }
}

/// An entry of a window. Its payload has only the data of a step's entry.
pub fn window_entry<'a>(words: Words, member: &'a [u8], payload: &[u8]) -> Entry<'a> {
    let payload = Payload { as_of: None, data: Payload::of(payload).data }.to_bytes();
    Entry { words, member: member.into(), payload }
}

/// What a member's entries in some steps, oldest first, come to.
pub fn fold_steps<'a, 'm>(
    window: Window,
    settings: &Settings,
    member: &'m [u8],
    entries: impl Iterator<Item = Entry<'a>>,
) -> Option<Entry<'m>> {
    if window.best {
        let best = entries.reduce(|best, entry| if entry <= best { entry } else { best })?;
        return Some(window_entry(best.words, member, &best.payload));
    }
    let entries: Vec<_> = entries.collect();
    let time: Time = entries.iter().map(Entry::time).max()?;
    let words = settings.order.sum(entries.iter().map(|entry| (1, &entry.words[..])), time);
    let is_left_out = settings.drop_zero && settings.order.is_zero(&words);
    (!is_left_out).then(|| window_entry(words, member, &entries[entries.len() - 1].payload))
}
