//! The stages of a search, for callers that take several searches through each stage together.
//!
//! Each stage prefetches in a loop that does little else. A prefetch whose address is not in the TLB
//! holds up the instructions behind it, so only prefetches that are close together overlap.

use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use arrayvec::ArrayVec;

use super::{Descent, FANOUT, Link, Spot, Tree};
use crate::engine::ranking::hash::hash;
use crate::engine::ranking::prefetch::prefetch;
use crate::engine::ranking::row::Row;

/// About as many searches as a core can wait for at once.
pub const SIDE_BY_SIDE: usize = 16;

/// Fewer entries than this tend to stay in a core's own cache, where loading ahead only costs.
pub const CACHED_ENTRIES: u64 = 1 << 15;
/// The same for the cache that cores share. Only a miss of that one repays walking the tree ahead.
const SHARED_CACHE_ENTRIES: u32 = 200_000;

pub type Group<T> = ArrayVec<T, SIDE_BY_SIDE>;

/// A search for a member, whose leaf is being loaded.
pub struct Lookup<'a> {
    tree: &'a Tree,
    member: &'a [u8],
    hash: u64,
    likely: Option<u32>,
}

impl<'a> Lookup<'a> {
    #[inline(always)]
    pub fn new(tree: &'a Tree, member: &'a [u8]) -> Self {
        Self { tree, member, hash: hash(member), likely: None }
    }

    /// Takes each lookup as far as loading its leaf.
    pub fn advance_all(lookups: &mut [Self]) {
        lookups.iter().for_each(|lookup| lookup.tree.index.prefetch(lookup.hash));
        for Self { tree, hash, likely, .. } in lookups.iter_mut() {
            *likely =
                tree.likely_leaf(*hash).inspect(|&number| tree.leaves.prefetch_listing(number));
        }
        for Self { tree, likely, .. } in lookups {
            if let Some(number) = *likely {
                prefetch(tree.page(tree.prefetch_leaf(number)));
            }
        }
    }

    #[inline(always)]
    pub fn finish(&self) -> Option<Spot> {
        let Self { tree, member, hash, likely } = *self;
        let leaf = tree.leaves.link(likely?);
        match tree.page(leaf).filled().find(member, hash) {
            Some(index) => Some(Spot { leaf, index: index as u32 }),
            None => tree.find_in_any(member, hash),
        }
    }
}

/// Takes every walk to its leaf, a level at a time.
pub fn descend_all<'a>(walks: &mut Group<(&'a Tree, Descent<'a>, Row)>) {
    let mut slots = [0; SIDE_BY_SIDE];
    while walks.iter().any(|(_, descent, _)| descent.branch.is_some()) {
        // A single walk loads a whole branch, so as not to wait twice. Here the waits are shared, and
        // it is quicker to load only the lines that the slot needs.
        for ((_, descent, key), slot) in walks.iter().zip(&mut slots) {
            if let Some((_, branch)) = descent.branch {
                *slot = descent.slot_for(key);
                prefetch(&branch.pages[*slot]);
                prefetch(&branch.children[*slot]);
                prefetch(&branch.starts[*slot]);
            }
        }
        for ((tree, descent, _), slot) in walks.iter_mut().zip(slots) {
            tree.enter(descent, slot % FANOUT);
        }
        for (_, descent, _) in walks.iter() {
            descent.page.prefetch();
            descent.branch.inspect(|(_, branch)| prefetch(&branch.height));
        }
    }
}

/// The leaves that recent walks have reached, so that the put for which a walk was made need not
/// repeat it. Each holds half of a hash and a link. They are only guesses, which are
/// checked before use, so all trees share them and nothing has to keep them current.
static REACHED: [AtomicU64; 256] = [const { AtomicU64::new(0) }; _];

impl Tree {
    #[inline(always)]
    pub fn outgrows_cache(&self) -> bool {
        self.len >= SHARED_CACHE_ENTRIES
    }

    /// The place in [`REACHED`] for a key, and the number that marks it as this key's.
    #[inline(always)]
    fn reached(&self, key: &Row) -> (&'static AtomicU64, u64) {
        let word = key.words.first().copied().unwrap_or_default();
        let hash =
            (word ^ std::ptr::from_ref(self).addr() as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15);
        (&REACHED[(hash >> 56) as usize], hash >> 32)
    }

    pub fn remember(&self, key: &Row, descent: &Descent) {
        let (place, mark) = self.reached(key);
        place.store(mark << 32 | u64::from(descent.link.0), Relaxed);
    }

    /// The leaf where `key` belongs, if a recent walk has reached it.
    #[inline(always)]
    pub(super) fn remembered(&self, key: &Row) -> Option<Link> {
        let (place, mark) = self.reached(key);
        let held = place.load(Relaxed);
        let leaf = Link(held as u32);
        (held >> 32 == mark && self.surely_holds(leaf, key)).then_some(leaf)
    }

    /// Whether `link`, which may be any number, leads to the leaf where `key` belongs.
    #[inline(never)]
    fn surely_holds(&self, link: Link, key: &Row) -> bool {
        link.parent() < self.branches.len()
            && self.branches[link.parent()].height == 1
            && self.page(link).surrounds(key.words)
    }

    /// Starts loading what moving an entry into or out of `leaf` will need of its parent.
    #[inline(always)]
    pub fn prefetch_counts(&self, leaf: Link) {
        let parent = &self.branches[leaf.parent()];
        [0, FANOUT / 2, FANOUT].into_iter().for_each(|slot| prefetch(&parent.starts[slot]));
        prefetch(&parent.children[leaf.slot()]);
    }
}
