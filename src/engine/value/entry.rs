//! The composite key: score, then time, then member.

use std::borrow::Cow;
use std::cmp::Ordering;

use serde::{Deserialize, Serialize};
use smallvec::SmallVec;

use super::Time;

/// The numeric part of a key. On a board it is the score (see [`super::Order`]) and then the time.
pub type Words = SmallVec<u64, 3>;

pub fn repeated_words(word: u64, count: usize) -> Words {
    std::iter::repeat_n(word, count).collect()
}

#[inline]
pub fn score_of(words: &[u64]) -> &[u64] {
    &words[..words.len() - 1]
}

#[inline]
pub fn time_of(words: &[u64]) -> Time {
    Time(words[words.len() - 1] as i64)
}

/// A member and its place in the order. Entries compare by words and then by member, and the
/// smaller one ranks higher.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Entry<'a> {
    pub words: Words,
    #[serde(borrow, with = "serde_bytes")]
    pub member: Cow<'a, [u8]>,
    /// Bytes that travel with the entry and play no part in comparisons. Most entries have none.
    #[serde(borrow, with = "serde_bytes")]
    pub payload: Cow<'a, [u8]>,
}

impl Ord for Entry<'_> {
    fn cmp(&self, other: &Self) -> Ordering {
        self.words.cmp(&other.words).then_with(|| self.member.cmp(&other.member))
    }
}

impl PartialOrd for Entry<'_> {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for Entry<'_> {
    fn eq(&self, other: &Self) -> bool {
        self.cmp(other).is_eq()
    }
}

impl Eq for Entry<'_> {}

impl<'a> Entry<'a> {
    pub fn new(words: Words, member: &'a [u8]) -> Self {
        Self { words, member: Cow::Borrowed(member), payload: Cow::Borrowed(&[]) }
    }

    pub fn into_owned(self) -> Entry<'static> {
        let [member, payload] = [self.member, self.payload].map(|bytes| bytes.into_owned().into());
        Entry { words: self.words, member, payload }
    }

    pub fn without_payload(self) -> Self {
        Self { payload: Cow::Borrowed(&[]), ..self }
    }

    #[inline(always)]
    pub fn score(&self) -> &[u64] {
        score_of(&self.words)
    }

    #[inline(always)]
    pub fn time(&self) -> Time {
        time_of(&self.words)
    }

    /// The key after which this entry's score begins. What precedes it has a better score.
    pub fn tie_start(&self) -> Entry<'static> {
        let mut words = Words::from(&*self.words);
        words[self.words.len() - 1] = 0;
        Entry::new(words, &[])
    }

    /// The key before which this entry's score ends. What follows it has a worse score.
    pub fn tie_end(&self) -> Entry<'static> {
        let mut key = self.tie_start();
        key.words[self.words.len() - 1] = u64::MAX;
        key
    }

    /// The smallest key that is greater than this one.
    pub fn successor(&self) -> Entry<'static> {
        let member = [&self.member, &[0][..]].concat().into();
        Entry { member, ..Entry::new(self.words.clone(), &[]) }
    }
}
