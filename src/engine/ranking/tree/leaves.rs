//! Keeping leaves full, by spreading the entries of a few neighbours over more or fewer leaves.
//!
//! A full leaf shares with a neighbour before it splits. Scores mostly move one way, so a leaderboard
//! drains its low leaves all day, and four leaves become three as soon as they can.

use std::ops::Range;

use arrayvec::ArrayVec;

use super::balance::Child;
use super::separator::separator_between;
use super::{Link, Tree};
use crate::engine::ranking::fill::{LEAF_BYTES, LONG_BYTES, MAX_ENTRIES, Role};
use crate::engine::ranking::page::{Page, Run};
use crate::engine::ranking::row::Row;

/// The most leaves that are spread at once.
const GROUP: usize = 4;
/// The room that makes a neighbour worth sharing with.
const SHARED_BYTES: usize = LEAF_BYTES / 12;

/// Whether so many entries and bytes fit in so many leaves. The margin keeps them from splitting
/// again at once.
#[inline(always)]
fn fit_in(leaves: usize, count: usize, size: usize) -> bool {
    Role::Leaf.fits((count + count / 8).div_ceil(leaves), (size + size / 64) / leaves)
}

impl Tree {
    /// Moves entries out of a full leaf: to a neighbour if it may, or else to a new leaf.
    #[cold]
    pub(super) fn make_room(&mut self, leaf: Link, may_share: bool) {
        let (parent, slot) = (&self.branches[leaf.parent()], leaf.slot());
        let neighbours = [slot.wrapping_sub(1), slot + 1].into_iter();
        // Passing on the entries of a leaf that is over its limit could pile them up in one page.
        let may_share = may_share && parent.pages[slot].capacity() <= LONG_BYTES;
        let has_room =
            |page: &Page| Role::Leaf.fits(page.count() + 2, page.view().size() + SHARED_BYTES);
        let roomy = neighbours
            .filter(|&other| may_share && other < parent.len.into())
            .min_by_key(|&other| parent.count(other))
            .filter(|&other| parent.count(other) + 2 < parent.count(slot))
            .inspect(|&other| parent.pages[other].prefetch_leaf())
            .filter(|&other| has_room(&parent.pages[other]));
        match roomy {
            Some(other) => self.share(leaf.parent(), slot.min(other)),
            None => self.spread(leaf.parent(), slot..slot + 1, 2),
        }
    }

    /// Evens out the leaf in slot `left` and the next one.
    fn share(&mut self, parent: u32, left: usize) {
        let links = [left, left + 1].map(|slot| Link::new(parent, slot));
        let old = links.map(|link| self.take_leaf(link));
        let new = self.deal(&old, &[old[0].number, old[1].number]);
        let separator = separator_between(&new[0].page, &new[1].page).expect("leaves are in order");
        let starts = &mut self.branches[parent].starts;
        starts[left + 1] = starts[left] + new[0].count;
        for (link, leaf) in links.into_iter().zip(new) {
            self.leaves.set(leaf.number, link, &leaf.page);
            self.put_page(link, leaf.page);
        }
        self.replace_separator(parent, left, &separator);
    }

    /// Frees a leaf, if the entries of this one and its neighbours fit in fewer.
    #[inline(always)]
    pub(super) fn merge_if_sparse(&mut self, leaf: Link) {
        let view = self.page(leaf).view();
        if view.count() == 0 || fit_in(GROUP - 1, GROUP * view.count(), GROUP * view.size()) {
            self.merge_around(leaf, view.count(), view.size());
        }
    }

    fn merge_around(&mut self, leaf: Link, count: usize, size: usize) {
        let parent = &self.branches[leaf.parent()];
        let len = usize::from(parent.len).min(if count == 0 { 2 } else { GROUP });
        let first = leaf.slot().saturating_sub(1).min(usize::from(parent.len) - len);
        let slots = first..first + len;
        let total = (parent.starts[slots.end] - parent.starts[first]) as usize;
        let sizes = parent.pages[slots.clone()].iter().map(|page| page.view().size());
        // An estimate from the counts rules most merges out without a miss on the other pages.
        if count == 0
            || fit_in(len - 1, total, size * total / count) && fit_in(len - 1, total, sizes.sum())
        {
            self.spread(leaf.parent(), slots, len - 1);
        }
    }

    /// Spreads the entries of the leaves in `slots` evenly over `len` leaves: one more, or one fewer.
    #[cold]
    fn spread(&mut self, parent: u32, slots: Range<usize>, len: usize) {
        let (mut children, mut separators) = self.unpack(parent);
        let old = &children[slots.clone()];
        let mut numbers: ArrayVec<_, GROUP> = old.iter().map(|leaf| leaf.number).collect();
        // The outer leaves keep their numbers, so that few members are relabelled.
        let freed = (len < old.len()).then(|| numbers.remove(old.len() / 2));
        if len > old.len() {
            numbers.push(self.leaves.new_number());
        }
        let new = self.deal(old, &numbers);

        (1..slots.len()).for_each(|_| separators.remove(slots.start, Role::Separators));
        for [left, right] in new.array_windows() {
            let separator = separator_between(&left.page, &right.page);
            separators.insert_separator(&Row::of(&separator.expect("leaves are in order")));
        }
        children.splice(slots, new);
        self.refill(parent, children, separators);
        if let Some(freed) = freed {
            self.merge_branches(self.leaves.link(numbers[0]).parent());
            self.release_leaf_number(freed);
        }
        self.other_bytes = self.sum_other_bytes();
    }

    /// Deals the entries of `old` out to leaves with these `numbers`, and tells the index.
    fn deal(&mut self, old: &[Child], numbers: &[u32]) -> ArrayVec<Child, GROUP> {
        old.iter().for_each(|leaf| leaf.page.prefetch_leaf());
        let total: usize = old.iter().map(|leaf| leaf.page.count()).sum();
        let edge = |leaf: usize| leaf * total / numbers.len();
        let (mut new, mut hashes) =
            (ArrayVec::new(), ArrayVec::<_, { GROUP * MAX_ENTRIES }>::new());
        let mut moves = ArrayVec::<_, { 2 * GROUP }>::new();
        for (leaf, &number) in numbers.iter().enumerate() {
            let (wanted, mut passed) = (edge(leaf)..edge(leaf + 1), 0);
            let mut runs = ArrayVec::<_, GROUP>::new();
            for source in old {
                let view = source.page.view();
                let within = |position: usize| position.saturating_sub(passed).min(view.count());
                let range = within(wanted.start)..within(wanted.end);
                passed += view.count();
                if range.is_empty() {
                    continue;
                }
                if source.number != number {
                    moves.push((hashes.len()..hashes.len() + range.len(), source.number, number));
                    self.index.hash_all(view, range.clone(), &mut hashes);
                }
                runs.push(Run::Of(view, range));
            }
            new.push(Child {
                number,
                count: wanted.len() as u32,
                page: Page::pack(&runs, Role::Leaf),
            });
        }
        // The index's buckets have been loading while the pages were packed.
        moves
            .into_iter()
            .for_each(|(range, from, to)| self.index.relabel_all(&hashes[range], from, to));
        new
    }

    /// Notes that no leaf has `number`. While too many numbers are unused, the leaf with the highest
    /// takes a lower one, so that the directory and the index can shrink.
    fn release_leaf_number(&mut self, number: u32) {
        self.leaves.release(number);
        while let Some((dropped, link)) = self.leaves.shrink() {
            let (number, parent) = (self.leaves.new_number(), &mut self.branches[link.parent()]);
            let page = &parent.pages[link.slot()];
            parent.children[link.slot()] = number;
            self.leaves.set(number, link, page);
            self.index.relabel_all(&self.index.hash_leaf(page.view()), dropped, number);
        }
    }
}
