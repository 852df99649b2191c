//! What a set or an increment does to one entry. These are all the rules of scoring.

use crate::engine::value::{Entry, Order, Payload, Score, Time, Words, score_of, time_of};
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
}

/// All that an entry holds but its member.
#[derive(Clone, PartialEq)]
pub(super) struct Version<'a> {
    pub words: Words,
    /// When the score was last known to hold.
    pub as_of: Time,
    pub data: &'a [u8],
}

impl<'a> Version<'a> {
    #[inline]
    pub fn new(words: Words, payload: &'a [u8]) -> Self {
        let Payload { as_of, data } = Payload::of(payload);
        Self { as_of: as_of.unwrap_or(time_of(&words)), words, data }
    }

    #[inline]
    pub fn into_entry(self, member: &[u8]) -> Entry<'_> {
        let as_of = Some(self.as_of).filter(|&as_of| as_of != time_of(&self.words));
        Entry {
            words: self.words,
            member: member.into(),
            payload: Payload { as_of, data: self.data }.to_bytes(),
        }
    }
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

    /// What the entry becomes, or `None` if it stays as it is.
    #[inline]
    pub(super) fn revise<'v>(
        &self,
        order: Order,
        old: Option<Version<'v>>,
        moment: Moment,
    ) -> Result<Option<Version<'v>>>
    where
        'a: 'v,
    {
        let Some(mut old) = old else {
            let words = order.encode(&self.value, moment.time);
            return Ok(Some(Version {
                words,
                as_of: moment.as_of,
                data: self.data.unwrap_or_default(),
            }));
        };
        let (old_time, data) = (time_of(&old.words), self.data.unwrap_or(old.data));
        let time = if self.keep_time { old_time } else { moment.time };
        let as_of = old.as_of.max(moment.as_of);
        let given =
            || Version { words: order.encode(&self.value, time), as_of: moment.as_of, data };
        let new = match (self.operation, self.at) {
            (Operation::Increment, _) if self.value.is_zero() => Version { data, ..old.clone() },
            (Operation::Increment, _) => {
                order.add(&mut old.words, &self.value)?;
                let last = old.words.len() - 1;
                old.words[last] = time.max(old_time).0 as u64;
                return Ok(Some(Version { words: old.words, as_of, data }));
            }
            (Operation::Best, _) => {
                return Ok(Some(Version { as_of, ..given() }).filter(|new| new.words < old.words));
            }
            (Operation::ForcedSet, Some(_)) => given(),
            (_, Some(at)) if at < old.as_of => return Ok(None),
            (_, at) => match given() {
                new if score_of(&new.words) != score_of(&old.words) => return Ok(Some(new)),
                // A repeated score keeps its place among ties, but makes older sets stale.
                _ => Version { as_of: at.unwrap_or(old.as_of), data, words: old.words.clone() },
            },
        };
        Ok((new != old).then_some(new))
    }
}
