//! A hash table of fixed size that tells which leaves may hold a member.
//!
//! ```text
//! bucket, one cache line:  | slot × 15 | passed |        slot, 32 bits:  | tag | leaf + 1 |
//! ```
//!
//! The member itself is only in the leaf, so the caller confirms each candidate. A full
//! bucket sends newcomers on to the next and counts them in `passed`. A search ends at a bucket
//! that nobody has passed, so removal needs no tombstones.
//!
//! Two members may have equal slots. Either slot then serves either member, since whichever lies
//! further on is on the way of both.

use bytemuck::cast;
use wide::{i8x16, i16x8, i32x8};

use crate::engine::ranking::prefetch::prefetch;

const SLOTS: usize = 15;
const PASSED: usize = SLOTS;
const EMPTY: u32 = 0;

type Bucket = [u32; SLOTS + 1];

#[derive(Clone)]
pub struct Table {
    buckets: Box<[Bucket]>,
    /// The bits of a slot that hold the leaf. The rest are tag, so few leaves mean few false matches.
    leaf_mask: u32,
    taken: u64,
}

/// A bit for each slot that has `wanted` under `mask`.
#[inline(always)]
fn matches(bucket: &Bucket, mask: u32, wanted: u32) -> u32 {
    let (mask, wanted) = (i32x8::splat(mask as i32), i32x8::splat(wanted as i32));
    let equal = |half: i32x8| i16x8::from_i32x8_saturate((half & mask).simd_eq(wanted));
    let [low, high]: [i32x8; 2] = cast(*bucket);
    i8x16::from_i16x16_saturate(cast([equal(low), equal(high)])).to_bitmask() & !(1 << PASSED)
}

/// The memory for a table, cleared in steps. The system provides a page when it is first touched, and
/// filling a large table at random would wait for thousands of them within a few writes.
#[derive(Clone)]
pub struct Blank {
    cleared: Vec<Bucket>,
    buckets: usize,
}

impl Blank {
    pub fn new(slots: u64) -> Self {
        Self { cleared: Vec::new(), buckets: (slots as usize).div_ceil(SLOTS) }
    }

    pub fn bytes(&self) -> usize {
        self.cleared.capacity() * size_of::<Bucket>()
    }

    /// Clears up to `bytes` more. Returns whether that was all.
    pub fn clear(&mut self, bytes: usize) -> bool {
        let left = self.buckets - self.cleared.len();
        self.cleared.reserve_exact(left);
        let step = left.min(bytes / size_of::<Bucket>());
        self.cleared.resize(self.cleared.len() + step, [EMPTY; SLOTS + 1]);
        step == left
    }

    /// An empty table that can tell so many `leaves` apart.
    pub fn into_table(mut self, leaves: u64) -> Table {
        self.clear(usize::MAX);
        Table {
            buckets: self.cleared.into(),
            leaf_mask: u32::try_from((leaves + 1).next_power_of_two() - 1).unwrap_or(u32::MAX),
            taken: 0,
        }
    }
}

impl Table {
    pub fn slots(&self) -> u64 {
        (self.buckets.len() * SLOTS) as u64
    }

    pub fn free_slots(&self) -> u64 {
        self.slots() - self.taken
    }

    /// How many leaves a slot can tell apart.
    pub fn leaves(&self) -> u32 {
        self.leaf_mask
    }

    pub fn bytes(&self) -> usize {
        size_of_val(&*self.buckets)
    }

    fn home(&self, hash: u64) -> usize {
        (((hash >> 32) * self.buckets.len() as u64) >> 32) as usize
    }

    fn after(&self, bucket: usize) -> usize {
        if bucket + 1 == self.buckets.len() { 0 } else { bucket + 1 }
    }

    fn tag(&self, hash: u64) -> u32 {
        hash as u32 & !self.leaf_mask
    }

    fn slot(&self, hash: u64, leaf: u32) -> u32 {
        self.tag(hash) | (leaf + 1)
    }

    pub fn prefetch(&self, hash: u64) {
        prefetch(&self.buckets[self.home(hash)]);
    }

    /// Offers `confirm` each leaf, among those numbered below `leaves`, that may hold the member with
    /// this hash, until it accepts one.
    #[inline(always)]
    pub fn find<T>(
        &self,
        hash: u64,
        leaves: u32,
        confirm: &mut impl FnMut(u32) -> Option<T>,
    ) -> Option<T> {
        let home = self.home(hash);
        let mut at = home;
        loop {
            let bucket = &self.buckets[at];
            let mut lanes = matches(bucket, !self.leaf_mask, self.tag(hash));
            while lanes != 0 {
                // An empty slot gives the greatest number, which no leaf has.
                let leaf =
                    (bucket[lanes.trailing_zeros() as usize] & self.leaf_mask).wrapping_sub(1);
                if leaf < leaves
                    && let Some(found) = confirm(leaf)
                {
                    return Some(found);
                }
                lanes &= lanes - 1;
            }
            at = self.after(at);
            if bucket[PASSED] == 0 || at == home {
                return None;
            }
        }
    }

    /// Replaces the first slot equal to `old`, which exists, and adds `passing` to the count of
    /// each bucket on the way.
    #[inline(always)]
    fn swap(&mut self, hash: u64, old: u32, new: u32, passing: i32) {
        let mut at = self.home(hash);
        for _ in 0..self.buckets.len() {
            let bucket = &mut self.buckets[at];
            match matches(bucket, u32::MAX, old) {
                0 => bucket[PASSED] = bucket[PASSED].wrapping_add_signed(passing),
                lanes => return bucket[lanes.trailing_zeros() as usize] = new,
            }
            at = self.after(at);
        }
        unreachable!("the index is never full, and has a slot for every member");
    }

    #[inline(always)]
    pub fn insert(&mut self, hash: u64, leaf: u32) {
        self.swap(hash, EMPTY, self.slot(hash, leaf), 1);
        self.taken += 1;
    }

    #[inline(never)]
    pub fn insert_all(&mut self, hashes: &[u64], leaf: u32) {
        hashes.iter().for_each(|&hash| self.insert(hash, leaf));
    }

    pub fn remove(&mut self, hash: u64, leaf: u32) {
        self.swap(hash, self.slot(hash, leaf), EMPTY, -1);
        self.taken -= 1;
    }

    #[inline(always)]
    pub fn relabel(&mut self, hash: u64, from: u32, to: u32) {
        self.swap(hash, self.slot(hash, from), self.slot(hash, to), 0);
    }
}
