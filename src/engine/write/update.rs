//! What a set or an increment does to one entry. These are all the rules of scoring.

use crate::engine::value::{Order, Score, Time, Words, time_of};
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
}

/// When an update happens.
#[derive(Clone, Copy)]
pub(super) struct Moment {
    /// Its `AT` or its stamp, which decides ties.
    pub time: Time,
    /// The time before which sets become stale. It differs from `time` if stamps run ahead of the clock.
    pub as_of: Time,
}

/// An entry's score and time, and when that score was last known to hold.
#[derive(Clone)]
pub(super) struct Version {
    pub words: Words,
    pub as_of: Time,
}

impl Update<'_> {
    /// What the entry becomes, or `None` if it stays as it is.
    #[inline]
    pub(super) fn revise(
        &self,
        order: Order,
        old: Option<Version>,
        moment: Moment,
    ) -> Result<Option<Version>> {
        let given =
            || Version { words: order.encode(&self.value, moment.time), as_of: moment.as_of };
        let Some(mut old) = old else {
            return Ok(Some(given()));
        };
        let (score_len, as_of) = (old.words.len() - 1, old.as_of.max(moment.as_of));
        Ok(match (self.operation, self.at) {
            (Operation::Increment, _) if self.value.is_zero() => None,
            (Operation::Increment, _) => {
                order.add(&mut old.words, &self.value)?;
                old.words[score_len] = moment.time.max(time_of(&old.words)).0 as u64;
                Some(Version { as_of, ..old })
            }
            (Operation::Best, _) => {
                Some(Version { as_of, ..given() }).filter(|new| new.words < old.words)
            }
            (Operation::ForcedSet, Some(_)) => {
                Some(given()).filter(|new| new.words != old.words || new.as_of != old.as_of)
            }
            (_, Some(at)) if at < old.as_of => None,
            (_, at) => match given() {
                new if new.words[..score_len] != old.words[..score_len] => Some(new),
                // A repeated score keeps its place among ties, but makes older sets stale.
                _ => at.filter(|&at| at > old.as_of).map(|as_of| Version { as_of, ..old }),
            },
        })
    }
}
