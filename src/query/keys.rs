//! The keys that `BUCKETS` and `ACROSS` stand for.

use std::rc::Rc;

use super::recent::Recent;
use crate::engine::schedule::Bucket;
use crate::error::{Error, Result};
use crate::host::{Arg, OwnedArg, lasting, slot_of};
use crate::limits;

/// The boards of a read besides its key.
pub enum BoardSet<'a> {
    Buckets(usize),
    Across(&'a [Arg]),
}

/// The key of a board, and its slot in a cluster.
pub struct BoardKey {
    pub key: OwnedArg,
    pub slot: u16,
    /// The number that the key ends in, if a bucket could have this key.
    pub number: Option<u16>,
}

impl BoardKey {
    pub fn new(key: &[u8]) -> Self {
        let number = Bucket::split_key(key).map(|(_, number)| number);
        Self { key: OwnedArg::new(key), slot: slot_of(key), number }
    }
}

/// In byte order, and without repeats.
pub type BoardKeys = Rc<[BoardKey]>;

pub fn names_of<K: AsRef<[u8]> + Ord>(mut keys: Vec<K>) -> BoardKeys {
    keys.sort_unstable();
    keys.dedup();
    keys.iter().map(|key| BoardKey::new(key.as_ref())).collect()
}

/// The index of `key`, which is among `names`.
pub fn index_of(names: &[BoardKey], key: &[u8]) -> usize {
    names.partition_point(|name| name.key.bytes() < key)
}

/// The keys of `count` buckets, of which `key` is one.
pub fn bucket_names(key: &[u8], count: usize) -> Result<BoardKeys> {
    match Bucket::split_key(require_short(key)?) {
        Some((prefix, number)) if usize::from(number) < count => Ok(numbered_names(prefix, count)),
        _ => Err(Error::NotABucket(count)),
    }
}

/// Making the names costs about as much as reading the boards, so the last few sets are cached.
fn numbered_names(prefix: &[u8], count: usize) -> BoardKeys {
    const CACHED_PREFIX_BYTES: usize = 128;
    lasting!(static RECENT: Recent<BoardKeys, 8>);
    let cached = RECENT.with(|sets| sets.under(prefix).find(|names| names.len() == count).cloned());
    if let Some(names) = cached {
        return names;
    }
    let names = names_of((0..count).map(|number| Bucket::numbered_key(prefix, number)).collect());
    if prefix.len() <= CACHED_PREFIX_BYTES {
        RECENT.with(|sets| sets.add(prefix, names.clone()));
    }
    names
}

fn require_short(key: &[u8]) -> Result<&[u8]> {
    if key.len() > limits::NAME_BYTES {
        Err(Error::TooLong("key of a global read", key.len()))
    } else {
        Ok(key)
    }
}

impl BoardSet<'_> {
    pub(super) fn is_count(&self, buckets: u16) -> bool {
        matches!(*self, Self::Buckets(count) if count == usize::from(buckets))
    }

    /// All the boards, and the index of `key` among them.
    pub(super) fn names(&self, key: &[u8]) -> Result<(BoardKeys, usize)> {
        require_short(key)?;
        let names = match *self {
            Self::Buckets(count) => bucket_names(key, count)?,
            Self::Across(others) => {
                let others = others.iter().map(|other| require_short(other.bytes()));
                names_of(others.chain([Ok(key)]).collect::<Result<_>>()?)
            }
        };
        let home = index_of(&names, key);
        Ok((names, home))
    }
}
