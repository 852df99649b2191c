//! The bucket sets that this server has heard of, by the prefix of their keys.
//!
//! A missing key cannot say that it was a bucket. This is only a hint that it may have been, since
//! the set may be gone or in another database. The other buckets decide.

use std::cell::RefCell;
use std::hash::BuildHasher;

use foldhash::HashMap;
use foldhash::quality::FixedState;

use super::former_boards;
use crate::engine::schedule::Bucket;
use crate::limits;

/// The count for each hash of a prefix. When the first generation is full, it replaces the second.
type Generations = [HashMap<u64, u16>; 2];

fn with<T>(prefix: &[u8], use_it: impl FnOnce(&mut Generations, u64) -> T) -> T {
    thread_local! {
        /// Never dropped: the server may be gone by the time that the thread's values are.
        static SETS: &'static RefCell<Generations> = Box::leak(Box::default());
    }
    SETS.with(|sets| use_it(&mut sets.borrow_mut(), FixedState::default().hash_one(prefix)))
}

pub(super) fn remember(prefix: &[u8], count: u16) {
    with(prefix, |[newer, older], hash| {
        if newer.len() >= limits::FORMER_BOARDS {
            *older = std::mem::take(newer);
        }
        newer.insert(hash, count);
    });
}

/// Notes that another node has asked for `key` as one of `count` buckets. That is how a master that
/// has restarted empty learns not to make a plain board there.
pub fn note_lost(database: i32, key: &[u8], count: u16) {
    if let Some((prefix, _)) = Bucket::split_key(key) {
        remember(prefix, count);
        former_boards::remember(database, key);
    }
}

/// The count of the set that `key` may belong to.
pub fn count_for(key: &[u8]) -> Option<u16> {
    let (prefix, number) = Bucket::split_key(key)?;
    let count = with(prefix, |sets, hash| sets.iter().find_map(|sets| sets.get(&hash).copied()));
    count.filter(|&count| number < count)
}

pub fn forget(key: &[u8]) {
    if let Some((prefix, _)) = Bucket::split_key(key) {
        with(prefix, |sets, hash| sets.iter_mut().for_each(|sets| _ = sets.remove(&hash)));
    }
}
