//! The bucket sets that this server has heard of, by the prefix of their keys.
//!
//! A missing key cannot say that it was a bucket. This is only a hint that it may have been, since
//! the set may be gone or in another database. The other buckets decide.

use std::cell::RefCell;
use std::hash::BuildHasher;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use foldhash::HashMap;
use foldhash::quality::FixedState;

use super::former_boards;
use crate::engine::schedule::Bucket;
use crate::limits;

struct Known {
    count: u16,
    /// A bit for each of the first 64 databases in which the set has been looked for in vain.
    absent_from: u64,
}

/// By the hash of the prefix. When the first generation is full, it replaces the second.
type Generations = [HashMap<u64, Known>; 2];

/// Spares a server without sets any search.
static KNOWS_ANY: AtomicBool = AtomicBool::new(false);

#[inline]
pub fn is_empty() -> bool {
    !KNOWS_ANY.load(Relaxed)
}

fn with<T>(prefix: &[u8], use_it: impl FnOnce(&mut Generations, u64) -> T) -> T {
    thread_local! {
        /// Never dropped: the server may be gone by the time that the thread's values are.
        static SETS: &'static RefCell<Generations> = Box::leak(Box::default());
    }
    SETS.with(|sets| use_it(&mut sets.borrow_mut(), FixedState::default().hash_one(prefix)))
}

pub(super) fn remember(prefix: &[u8], count: u16) {
    KNOWS_ANY.store(true, Relaxed);
    with(prefix, |[newer, older], hash| {
        if newer.len() >= limits::FORMER_BOARDS {
            *older = std::mem::take(newer);
        }
        newer.insert(hash, Known { count, absent_from: 0 });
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

/// Stands for all the keys of a set among the names of [`former_boards`].
fn name_of_set(prefix: &[u8]) -> Vec<u8> {
    [prefix, b"\0"].concat()
}

/// Notes that `bucket` is in `database`. After a restart, only this shows that a missing key of its
/// set has had settings.
pub(super) fn note_present(database: i32, bucket: &Bucket) {
    former_boards::remember(database, &name_of_set(&bucket.prefix));
}

/// Whether `key` belongs to a set of which `database` has had a bucket.
pub(super) fn is_bucket_key(database: i32, key: &[u8]) -> bool {
    let was_present = |(prefix, _)| former_boards::contains(database, &name_of_set(prefix));
    !is_empty()
        && count_for(database, key).is_some()
        && Bucket::split_key(key).is_some_and(was_present)
}

/// Calls `use_it` with the set that `key` may belong to, and the bit of `database`.
fn with_set_of<T>(
    database: i32,
    key: &[u8],
    use_it: impl FnOnce(&mut Known, u64) -> T,
) -> Option<T> {
    let ((prefix, number), bit) = (Bucket::split_key(key)?, 1u64.unbounded_shl(database as u32));
    with(prefix, |sets, hash| {
        let known = sets.iter_mut().find_map(|sets| sets.get_mut(&hash));
        known.filter(|known| number < known.count).map(|known| use_it(known, bit))
    })
}

/// The count of the set that `key` may belong to.
pub fn count_for(database: i32, key: &[u8]) -> Option<u16> {
    with_set_of(database, key, |known, bit| (known.absent_from & bit == 0).then_some(known.count))?
}

/// Notes that the database has no bucket of that set, so that the search is not repeated.
pub fn note_absent(database: i32, key: &[u8]) {
    with_set_of(database, key, |known, bit| known.absent_from |= bit);
}
