//! The composite key: score, then time, then member.

use std::borrow::Cow;

use serde::{Deserialize, Serialize};
use smallvec::SmallVec;

use super::Time;

/// The numeric part of a key. On a board it is the score (see [`super::Order`]) and then the time.
pub type Words = SmallVec<[u64; 3]>;

pub fn time_of(words: &[u64]) -> Time {
    Time(words[words.len() - 1] as i64)
}

/// A member and its place in the order. The derived ordering is the ranking: smaller leads.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Entry<'a> {
    #[serde(with = "short_words")]
    pub words: Words,
    #[serde(borrow, with = "serde_bytes")]
    pub member: Cow<'a, [u8]>,
}

impl<'a> Entry<'a> {
    pub fn new(words: Words, member: &'a [u8]) -> Self {
        Self { words, member: Cow::Borrowed(member) }
    }

    pub fn into_owned(self) -> Entry<'static> {
        Entry { words: self.words, member: Cow::Owned(self.member.into_owned()) }
    }

    pub fn score(&self) -> &[u64] {
        &self.words[..self.words.len() - 1]
    }

    pub fn time(&self) -> Time {
        time_of(&self.words)
    }

    /// The key after which this entry's score begins. What precedes it has a better score.
    pub fn tie_start(&self) -> Entry<'static> {
        let mut words = Words::from_slice(&self.words);
        words[self.words.len() - 1] = 0;
        Entry::new(words, &[])
    }

    /// The smallest key that is greater than this one.
    pub fn successor(&self) -> Entry<'static> {
        Entry { words: self.words.clone(), member: [&self.member, &[0][..]].concat().into() }
    }
}

/// Everyday scores give words near 2^63, which make ten-byte varints. Rotated by one bit and read
/// as signed, they lie near zero.
pub mod short_words {
    use serde::{Deserialize, Deserializer, Serializer};
    use smallvec::SmallVec;

    use super::Words;

    pub fn serialize<S: Serializer>(words: &Words, to: S) -> Result<S::Ok, S::Error> {
        to.collect_seq(words.iter().map(|word| word.rotate_left(1) as i64))
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(from: D) -> Result<Words, D::Error> {
        let rotated = SmallVec::<[i64; 3]>::deserialize(from)?;
        Ok(rotated.iter().map(|&word| (word as u64).rotate_right(1)).collect())
    }
}
