//! Many keys in three allocations, so that they are quick to make, send and search.

use std::cmp::Ordering;

use serde::{Deserialize, Serialize};

use crate::engine::value::{Entry, Words};

/// The words of an entry, and its member or the start of that. Keys compare as entries do.
pub type Key<'a> = (&'a [u64], &'a [u8]);

#[derive(Serialize, Deserialize)]
pub struct KeyList {
    /// How many words each key has.
    width: usize,
    #[serde(with = "little_endian")]
    words: Vec<u64>,
    #[serde(with = "serde_bytes")]
    members: Vec<u8>,
    /// Where each key's member ends.
    ends: Vec<u32>,
}

impl KeyList {
    pub fn new(width: usize) -> Self {
        Self { width, words: Vec::new(), members: Vec::new(), ends: Vec::new() }
    }

    pub fn of<'a>(width: usize, keys: impl Iterator<Item = Key<'a>>) -> Self {
        let (mut list, count) = (Self::new(width), keys.size_hint().0);
        list.words.reserve_exact(count * width);
        list.ends.reserve_exact(count);
        for (words, member) in keys {
            list.words.extend_from_slice(words);
            list.members.extend_from_slice(member);
            list.ends.push(list.members.len() as u32);
        }
        list
    }

    /// Must hold of one that has come from another node, before any other method is called.
    pub fn is_valid(&self, width: usize) -> bool {
        (self.width, self.words.len()) == (width, self.len() * width)
            && self.ends.is_sorted()
            && self.ends.last().map_or(0, |&end| end as usize) == self.members.len()
    }

    pub fn len(&self) -> usize {
        self.ends.len()
    }

    pub fn append(&mut self, other: &Self) {
        let start = self.members.len() as u32;
        self.words.extend_from_slice(&other.words);
        self.members.extend_from_slice(&other.members);
        self.ends.extend(other.ends.iter().map(|end| start + end));
    }

    /// The keys with these indexes.
    pub fn select(&self, indexes: impl Iterator<Item = usize>) -> Self {
        Self::of(self.width, indexes.map(|index| (self.words(index), self.member(index))))
    }

    #[inline]
    pub fn words(&self, index: usize) -> &[u64] {
        &self.words[index * self.width..][..self.width]
    }

    fn member(&self, index: usize) -> &[u8] {
        let start = index.checked_sub(1).map_or(0, |previous| self.ends[previous]);
        &self.members[start as usize..self.ends[index] as usize]
    }

    #[inline]
    pub fn entry(&self, index: usize) -> Entry<'_> {
        Entry::new(Words::from(self.words(index)), self.member(index))
    }

    #[inline]
    pub fn compare(&self, one: usize, other: usize) -> Ordering {
        self.words(one)
            .cmp(self.words(other))
            .then_with(|| self.member(one).cmp(self.member(other)))
    }

    /// How many keys precede `entry`, if they are in order.
    #[inline]
    pub fn count_before(&self, entry: &Entry) -> usize {
        let (words, member) = (&entry.words[..], &entry.member[..]);
        let (mut first, mut end) = (0, self.len());
        while first < end {
            let middle = first.midpoint(end);
            match self.words(middle).cmp(words).then_with(|| self.member(middle).cmp(member)) {
                Ordering::Less => first = middle + 1,
                _ => end = middle,
            }
        }
        first
    }
}

/// Most words are large, so they would take longer and more room as variable-length integers.
mod little_endian {
    use serde::{Deserialize, Deserializer, Serializer};

    pub fn serialize<S: Serializer>(words: &[u64], to: S) -> Result<S::Ok, S::Error> {
        let bytes: Vec<_> = words.iter().map(|word| word.to_le_bytes()).collect();
        to.serialize_bytes(bytes.as_flattened())
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(from: D) -> Result<Vec<u64>, D::Error> {
        let bytes = <&[u8]>::deserialize(from)?;
        Ok(bytes.as_chunks().0.iter().copied().map(u64::from_le_bytes).collect())
    }
}
