//! The bucket sets that this server has heard of, by the prefix of their keys.
//!
//! A missing key cannot say that it was a bucket. This is only a hint that it may have been, since
//! the set may be gone or in another database. The other buckets decide.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use smallvec::SmallVec;

use super::lasting;
use super::names::{DatabaseNames, Names};
use crate::engine::schedule::Bucket;
use crate::engine::value::digits;
use crate::error::Error;
use crate::limits;

#[derive(Default)]
struct Known {
    count: u16,
    /// A bit for each of the first 64 databases in which the set has been looked for in vain.
    absent_from: u64,
}

lasting! {
    /// The sets of all databases, since nothing tells where a bucket has gone by `MOVE`.
    static SETS: Names<Known>
}

lasting! {
    /// The sets of which a database has had a bucket, or has been asked for one. Each has the [`bit`]s
    /// of the buckets that are known to be here still.
    pub(super) static SEEN: DatabaseNames<u64>
}

/// Spares a server without sets any search.
static KNOWS_ANY: AtomicBool = AtomicBool::new(false);

#[inline]
pub fn is_empty() -> bool {
    !KNOWS_ANY.load(Relaxed)
}

/// Buckets may share one. That can only make a set seem gone too soon.
fn bit(bucket: &Bucket) -> u64 {
    1 << (bucket.number % 64)
}

pub(super) fn remember(prefix: &[u8], count: u16) {
    KNOWS_ANY.store(true, Relaxed);
    SETS.with(|sets| sets.insert(prefix, Known { count, absent_from: 0 }));
}

fn note_seen(database: i32, prefix: &[u8], buckets: u64) {
    SEEN.with(|sets| {
        let held = sets.get(database, prefix).map_or(0, |held| *held);
        sets.insert(database, prefix, held | buckets);
    });
}

/// Notes that `bucket` has come to `key`.
pub(super) fn note_arrival(database: i32, key: &[u8], bucket: &Bucket) {
    note_seen(database, &bucket.prefix, if bucket.belongs_under(key) { bit(bucket) } else { 0 });
}

/// Notes that `bucket` is leaving `key`.
pub(super) fn note_unlink(database: i32, key: &[u8], bucket: &Bucket) {
    remember(&bucket.prefix, bucket.count);
    if bucket.belongs_under(key) {
        SEEN.with(|sets| sets.get(database, &bucket.prefix).map(|held| *held &= !bit(bucket)));
    }
}

/// Notes that a node has asked in vain for `key` as one of `count` buckets. That is how a master that
/// has restarted empty learns not to make a plain board under any key of the set.
pub fn note_lost(database: i32, key: &[u8], count: u16) {
    if let Some((prefix, _)) = Bucket::split_key(key) {
        remember(prefix, count);
        note_seen(database, prefix, 0);
    }
}

fn held(database: i32, prefix: &[u8]) -> Option<u64> {
    SEEN.with(|sets| sets.get(database, prefix).copied())
}

/// Why no write may make a plain board under the missing `key`, if a set is the reason.
pub(super) fn objection(database: i32, key: &[u8]) -> Option<Error> {
    if is_empty() {
        return None;
    }
    let is_seen = |(prefix, _)| held(database, prefix).is_some();
    if count_for(database, key).is_some() && Bucket::split_key(key).is_some_and(is_seen) {
        return Some(Error::LostBucket(key.into()));
    }
    misnaming(database, key)
}

/// The error for a missing `key` that is likely a slip for a set. For that of `game:0` to `game:3`,
/// such keys are `game`, `game:`, `game:4` and `game:03`.
pub fn misnaming(database: i32, key: &[u8]) -> Option<Error> {
    if is_empty() || count_for(database, key).is_some() {
        return None;
    }
    let with_colon: SmallVec<u8, 64> = key.iter().chain(b":").copied().collect();
    let (before_number, number) = Bucket::split_digits(key);
    let is_small = digits::<usize>(number).is_some_and(|number| number <= limits::BOARDS);
    let mut prefixes = [key, &with_colon].into_iter().chain(is_small.then_some(before_number));
    let prefix = prefixes.find(|prefix| held(database, prefix).unwrap_or(0) != 0)?;
    Some(Error::NameOfSet(key.into(), [prefix, b"0"].concat()[..].into()))
}

/// Calls `use_it` with the set that `key` may belong to, and the bit of `database`.
fn with_set_of<T>(
    database: i32,
    key: &[u8],
    use_it: impl FnOnce(&mut Known, u64) -> T,
) -> Option<T> {
    let ((prefix, number), bit) = (Bucket::split_key(key)?, 1u64.unbounded_shl(database as u32));
    SETS.with(|sets| {
        sets.get(prefix).filter(|known| number < known.count).map(|known| use_it(known, bit))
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
