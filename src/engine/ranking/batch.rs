//! Several searches side by side, so that their cache misses overlap.

use std::mem::take;

use smallvec::SmallVec;

use super::Ranking;
use super::row::Row;
use super::tree::{Descent, Tree};
use crate::engine::value::Entry;

/// About as many searches as a core can wait for at once.
pub const SIDE_BY_SIDE: usize = 16;
/// Trees with fewer entries than this tend to stay in the cache, where loading ahead only costs.
const CACHED_ENTRIES: u32 = 1 << 15;

type Group<T> = SmallVec<[T; SIDE_BY_SIDE]>;

/// Takes every walk to its leaf, a level at a time.
fn descend_all<'a>(walks: &mut [(&'a Tree, Descent<'a>, Row)]) {
    let mut moving = true;
    while take(&mut moving) {
        walks.iter_mut().for_each(|(tree, descent, key)| moving |= tree.step(descent, key));
    }
}

impl Ranking {
    /// Whether the ranking is so large that [`Ranking::prepare_finds`] and
    /// [`Ranking::prepare_puts`] pay even if it is read all the time.
    pub fn outgrows_cache(&self) -> bool {
        self.tree().is_some_and(|tree| tree.len() >= CACHED_ENTRIES)
    }

    /// Starts loading what [`Ranking::find`] will need for each pair.
    pub fn prepare_finds<'a>(pairs: impl Iterator<Item = (&'a Self, &'a [u8])>) {
        let (mut hashes, mut leaves) = (Group::new(), Group::new());
        for (tree, member) in pairs.filter_map(|(ranking, member)| Some((ranking.tree()?, member)))
        {
            hashes.push((tree, tree.prefetch_bucket(member)));
        }
        for &(tree, hash) in &hashes {
            if let Some(leaf) = tree.likely_leaf(hash) {
                leaves.push((tree, leaf));
            }
        }
        leaves.iter().for_each(|&(tree, leaf)| _ = tree.prefetch_leaf(leaf));
    }

    /// Starts loading the leaf that [`Ranking::put`] will need for an entry with these words, for
    /// each pair. It costs a second descent, so it skips rankings that fit in the cache.
    pub fn prepare_puts<'a>(pairs: impl Iterator<Item = (&'a Self, &'a [u64])>) {
        let mut walks = Group::new();
        for (ranking, words) in pairs.filter(|(ranking, _)| ranking.outgrows_cache()) {
            walks.extend(
                ranking.tree().map(|tree| (tree, tree.start_descent(), Row::first_with(words))),
            );
        }
        descend_all(&mut walks);
    }

    /// [`Ranking::count_before`] for each of `rankings`.
    pub fn count_before_each(rankings: &[&Self], key: &Entry, mut report: impl FnMut(u64)) {
        let row = Row::of(key);
        for group in rankings.chunks(SIDE_BY_SIDE) {
            let trees = group.iter().filter_map(|ranking| ranking.tree());
            let mut walks: Group<_> = trees.map(|tree| (tree, tree.start_descent(), row)).collect();
            walks.iter().for_each(|(_, descent, _)| descent.page.prefetch());
            descend_all(&mut walks);
            let mut descents = walks.iter().map(|(_, descent, _)| descent);
            for ranking in group {
                report(match ranking.tree().and_then(|_| descents.next()) {
                    Some(descent) => u64::from(descent.passed) + descent.page.count_before(&row),
                    None => ranking.count_before(key),
                });
            }
        }
    }
}
