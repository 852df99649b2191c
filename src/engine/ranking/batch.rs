//! Several searches side by side, so that their cache misses overlap.

use super::Ranking;
use super::row::Row;
use super::tree::{Group, Lookup, SIDE_BY_SIDE, Tree, descend_all};
use crate::engine::value::{Entry, Words};

impl Ranking {
    /// Whether the ranking is so large that [`Ranking::prepare_puts`] pays even if it is read all the time.
    pub fn outgrows_cache(&self) -> bool {
        self.tree().is_some_and(Tree::outgrows_cache)
    }

    /// Starts loading what [`Ranking::find`] will need, for up to [`SIDE_BY_SIDE`] pairs.
    pub fn prepare_finds<'a>(pairs: impl Iterator<Item = (&'a Self, &'a [u8])>) {
        let mut lookups = Group::new();
        let pairs = pairs.filter_map(|(ranking, member)| Some((ranking.tree()?, member)));
        for (tree, member) in pairs.take(SIDE_BY_SIDE) {
            lookups.push(Lookup::new(tree, member));
        }
        Lookup::advance_all(&mut lookups);
    }

    /// Starts loading the leaf that [`Ranking::put`] will need for an entry with these words, for up
    /// to [`SIDE_BY_SIDE`] pairs. It skips rankings that fit in the cache.
    pub fn prepare_puts<'a>(pairs: impl Iterator<Item = (&'a Self, &'a [u64])>) {
        let mut walks = Group::new();
        for (ranking, words) in
            pairs.filter(|(ranking, _)| ranking.outgrows_cache()).take(SIDE_BY_SIDE)
        {
            walks.extend(
                ranking.tree().map(|tree| (tree, tree.start_descent(), Row::first_with(words))),
            );
        }
        descend_all(&mut walks);
        for (tree, descent, key) in &walks {
            tree.remember(key, descent);
            tree.prefetch_counts(descent.link);
        }
    }

    /// Starts loading all that a find and a put will need, for up to [`SIDE_BY_SIDE`] members.
    /// `revise` gets a member's index and its present words, and gives about the words that it will
    /// get, or `None` if it will keep them. If the ranking fits in the cache, only the finds are prepared.
    #[inline]
    pub fn prepare_updates<'a>(
        &'a self,
        members: impl Iterator<Item = &'a [u8]>,
        mut revise: impl FnMut(usize, Option<Words>) -> Option<Words>,
    ) {
        let Some(tree) = self.tree() else { return };
        let (mut lookups, mut leaving) = (Group::new(), Group::new());
        members.take(SIDE_BY_SIDE).for_each(|member| lookups.push(Lookup::new(tree, member)));
        Lookup::advance_all(&mut lookups);
        if !tree.outgrows_cache() {
            return;
        }
        for (index, lookup) in lookups.iter().enumerate() {
            let spot = lookup.finish();
            let Some(words) = revise(index, spot.map(|spot| self.words(spot))) else { continue };
            match spot {
                Some(spot) if tree.page(spot.leaf).surrounds(&words) => continue,
                Some(spot) => tree.prefetch_counts(spot.leaf),
                None => {}
            }
            leaving.push(words);
        }
        Self::prepare_puts(leaving.iter().map(|words| (self, &words[..])));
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
