//! The changes that a board can undergo.
//!
//! Snapshots, the AOF and the replication stream all hold these values, so the order of variants
//! and of fields is the stored format. Add variants at the end, and change none.

use serde::{Deserialize, Serialize};
use smallvec::SmallVec;

use crate::engine::schedule::{Kind, Marks, Period, Settings};
use crate::engine::value::{Entry, Offset, Time, Words, short_words};
use crate::error::{Error, Result};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Change<'a> {
    /// Gives a member an entry in each of some periods, subject to hiding and the cap.
    Put(#[serde(with = "serde_bytes")] &'a [u8], SmallVec<[Placing; 1]>),
    /// Puts every entry of a stored leaf.
    Leaf(Period, #[serde(with = "serde_bytes")] &'a [u8]),
    /// Removes a member from one period.
    Take(Period, #[serde(with = "serde_bytes")] &'a [u8]),
    /// Removes a member from every period.
    Remove(#[serde(with = "serde_bytes")] &'a [u8]),
    Hide(#[serde(with = "serde_bytes")] &'a [u8]),
    Unhide(#[serde(with = "serde_bytes")] &'a [u8]),
    /// Notes that a cap has dropped this entry.
    Floor(Period, #[serde(borrow)] Entry<'a>),
    /// Frees all that is stored for a period.
    Drop(Period),
    Configure(Box<Settings>),
    /// Adds a season, or moves its start.
    Season(#[serde(with = "serde_bytes")] &'a [u8], Time),
    /// Notes an event in the season with this index.
    Counted(i32, Time),
    Mark(Kind, Marks),
    Remember(#[serde(borrow)] Entry<'a>),
    /// Forgets this many of the oldest ids.
    Forget(u32),
    Offset(#[serde(with = "serde_bytes")] &'a [u8], Option<Offset>),
    Stamp(Time),
    Importing(Option<u32>),
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Placing(pub Period, #[serde(with = "short_words")] pub Words);

impl<'a> Change<'a> {
    pub fn put(member: &'a [u8], period: Period, words: Words) -> Self {
        Self::Put(member, SmallVec::from_buf([Placing(period, words)]))
    }
}

/// What made a write's changes. It names the keyspace event, on replicas too.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub enum Action {
    Create,
    Alter,
    Season,
    Set,
    IncrBy,
    Feed,
    SetOffset,
    Rem,
    Hide,
    Unhide,
    Move,
    FromZset,
    Import,
}

/// The changes in `bytes`, which are yet to be checked. They are not collected, since a change
/// takes many times the memory of its bytes.
pub fn decode(mut bytes: &[u8]) -> impl Iterator<Item = Result<Change<'_>>> + Clone {
    // A full leaf of the longest members fits.
    const LONGEST: usize = 300 << 10;
    std::iter::from_fn(move || {
        let all = Some(std::mem::take(&mut bytes)).filter(|bytes| !bytes.is_empty())?;
        let first = &all[..all.len().min(LONGEST)];
        let Ok((change, rest)) = postcard::take_from_bytes(first) else {
            return Some(Err(Error::Damaged("a change cannot be read")));
        };
        bytes = &all[first.len() - rest.len()..];
        Some(Ok(change))
    })
}
