//! What a set or an increment does to one entry. These are all the rules of scoring.

use crate::engine::value::{Order, Payload, Score, Time, Words, score_of, time_of};
use crate::error::Result;

#[derive(Clone, Copy, PartialEq)]
pub enum Operation {
    Set,
    /// A set that overrules whatever the entry holds.
    ForcedSet,
    Best,
    Increment,
}

/// One member's new score, or the amount to add to it.
pub struct Update<'a> {
    pub operation: Operation,
    pub value: Score,
    pub member: &'a [u8],
    /// The event's own time. Without one it gets a stamp.
    pub at: Option<Time>,
    /// `None` leaves an entry's data as it is, and empty data removes it.
    pub data: Option<&'a [u8]>,
    /// Whether an entry keeps its time, and so its place among ties.
    pub keep_time: bool,
}

/// When an update happens.
#[derive(Clone, Copy)]
pub(super) struct Moment {
    /// Its `AT` or its stamp, which decides ties.
    pub time: Time,
    /// The time before which sets become stale. It differs from `time` if stamps run ahead of the clock.
    pub as_of: Time,
    /// Only a wrong clock can have left an as-of time beyond this, so such a time makes no set stale.
    pub horizon: Time,
}

impl<'a> Update<'a> {
    /// A plain update, with no option.
    #[inline]
    pub fn new(operation: Operation, value: Score, member: &'a [u8]) -> Self {
        Self { operation, value, member, at: None, data: None, keep_time: false }
    }

    /// The bytes that it puts into each period.
    pub(super) fn bytes(&self) -> usize {
        self.member.len() + self.data.map_or(0, <[u8]>::len)
    }

    /// Gives a member who has no entry its words. Returns what else the entry holds.
    #[inline(always)]
    pub(super) fn create(&self, order: Order, words: &mut Words, moment: Moment) -> Payload<'a> {
        *words = order.encode(&self.value, moment.time);
        Payload { as_of: Some(moment.as_of), data: self.data.unwrap_or_default() }
    }

    /// Revises an entry's `words` in place. Returns what else it then holds, or `None` if it stays as it is.
    #[inline(always)]
    pub(super) fn revise<'v>(
        &self,
        order: Order,
        words: &mut [u64],
        old: Payload<'v>,
        moment: Moment,
    ) -> Result<Option<Payload<'v>>>
    where
        'a: 'v,
    {
        let (old_time, data) = (time_of(words), self.data.unwrap_or(old.data));
        let old_as_of = old.as_of.unwrap_or(old_time);
        let time = if self.keep_time { old_time } else { moment.time };
        let (as_of, has_new_words) = match self.operation {
            Operation::Increment => match order.add(words, &self.value)? {
                true => {
                    words[words.len() - 1] = time.max(old_time).0 as u64;
                    (old_as_of.max(moment.as_of), true)
                }
                false => (old_as_of, false),
            },
            _ => match self.set(&order.encode(&self.value, time), words, old_as_of, moment) {
                Some(outcome) => outcome,
                None => return Ok(None),
            },
        };
        let is_changed = has_new_words || as_of != old_as_of || data != old.data;
        Ok(is_changed.then_some(Payload { as_of: Some(as_of), data }))
    }

    /// Gives an entry the words that a set has `given`, if the rules say so. Returns its new as-of time
    /// and whether its words have changed, or `None` if the set is ignored.
    #[inline(always)]
    fn set(
        &self,
        given: &[u64],
        words: &mut [u64],
        old_as_of: Time,
        moment: Moment,
    ) -> Option<(Time, bool)> {
        let as_of = match (self.operation, self.at) {
            (Operation::Best, _) if *given < *words => old_as_of.max(moment.as_of),
            (Operation::Best, _) => return None,
            (Operation::ForcedSet, Some(at)) if given == words => return Some((at, false)),
            (Operation::ForcedSet, Some(at)) => at,
            (_, Some(at)) if at < old_as_of && old_as_of <= moment.horizon => return None,
            // A repeated score keeps its place among ties, but makes older sets stale.
            (_, at) if score_of(given) == score_of(words) => {
                return Some((at.unwrap_or(old_as_of), false));
            }
            _ => moment.as_of,
        };
        words.copy_from_slice(given);
        Some((as_of, true))
    }
}
