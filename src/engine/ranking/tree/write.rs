//! Adding, moving and removing one entry of a tree.

use super::Spot;
use super::{Link, Tree};
use crate::engine::Trash;
use crate::engine::ranking::fill::{LEAF_BYTES, Role};
use crate::engine::ranking::hash::hash;
use crate::engine::ranking::page::Page;
use crate::engine::ranking::prefetch::prefetch;
use crate::engine::ranking::row::Row;

impl Tree {
    /// Adds `row`, whose member is new, and returns its position.
    #[inline(never)]
    pub fn add(&mut self, row: &Row, trash: &mut Trash) -> u32 {
        let position = self.insert(row, hash(row.member));
        self.resize_index(trash);
        position
    }

    /// Replaces the entry at `old` with `row`, which has the same member, and returns its position.
    #[inline(always)]
    pub fn replace(&mut self, old: Spot, row: &Row, trash: &mut Trash) -> u32 {
        if old.index == 0 {
            self.replace_first(old, row, trash)
        } else {
            self.relocate(old, row, trash)
        }
    }

    /// The first entry of a leaf may have a copy in a separator.
    #[cold]
    fn replace_first(&mut self, old: Spot, row: &Row, trash: &mut Trash) -> u32 {
        let copy = self.separator_copied_from(old);
        let position = self.relocate(old, row, trash);
        if let Some(copy) = copy {
            self.renew_separator(&copy);
        }
        position
    }

    pub fn remove(&mut self, spot: Spot, trash: &mut Trash) {
        let copy = self.separator_copied_from(spot);
        let hash = hash(self.page(spot.leaf).filled().member(spot.index as usize));
        let number = self.remove_from_leaf(spot);
        self.index.remove(hash, number);
        self.count(spot.leaf, -1);
        self.merge_if_sparse(spot.leaf);
        self.resize_index(trash);
        if let Some(copy) = copy {
            self.renew_separator(&copy);
        }
    }

    #[inline(never)]
    fn relocate(&mut self, old: Spot, row: &Row, trash: &mut Trash) -> u32 {
        let page = &mut self.branches[old.leaf.parent()].pages[old.leaf.slot()];
        let probe = page.filled().probe(row.words);
        if page.filled().surrounds(probe)
            && let Some(index) = page.try_replace(old.index as usize, row, probe)
        {
            return self.position(Spot { leaf: old.leaf, index: index as u32 });
        }
        self.transfer(old, row, trash)
    }

    /// [`Page::try_replace`] for a row that only the separators show to belong in the same leaf.
    #[cold]
    fn replace_at_edge(&mut self, old: Spot, row: &Row) -> Option<u32> {
        let page = &mut self.branches[old.leaf.parent()].pages[old.leaf.slot()];
        let index = page.try_replace(old.index as usize, row, page.filled().probe(row.words))?;
        Some(self.position(Spot { index: index as u32, ..old }))
    }

    #[inline(never)]
    fn leaf_for(&self, key: &Row) -> Link {
        let remembered = if self.outgrows_cache() { self.remembered(key) } else { None };
        remembered.unwrap_or_else(|| self.descend(key).link)
    }

    /// Removes the entry at `old`, and inserts `row` in the leaf where it belongs. That leaf is still
    /// being loaded, so it is read last.
    #[inline(never)]
    fn transfer(&mut self, old: Spot, row: &Row, trash: &mut Trash) -> u32 {
        self.prefetch_counts(old.leaf);
        let leaf = self.leaf_for(row);
        if leaf == old.leaf
            && let Some(position) = self.replace_at_edge(old, row)
        {
            return position;
        }
        let hash = hash(row.member);
        let (from, to) = (self.remove_from_leaf(old), self.number(leaf));
        self.index.relabel(hash, from, to);
        self.move_count(old.leaf, leaf);
        let position = self.try_insert(leaf, row, hash);
        if position.is_none() {
            self.index.remove(hash, to);
            self.count(leaf, -1);
        }
        self.merge_if_sparse(old.leaf);
        let position = position.unwrap_or_else(|| self.insert(row, hash));
        self.resize_index(trash);
        position
    }

    #[inline(always)]
    fn insert(&mut self, row: &Row, hash: u64) -> u32 {
        let mut may_share = true;
        loop {
            let leaf = self.leaf_for(row);
            if let Some(position) = self.try_insert(leaf, row, hash) {
                self.index.insert(hash, self.number(leaf));
                self.count(leaf, 1);
                return position;
            }
            self.make_room(leaf, std::mem::take(&mut may_share));
        }
    }

    /// Inserts `row` in the page of `leaf` if it has room, and returns its position.
    #[inline(never)]
    fn try_insert(&mut self, leaf: Link, row: &Row, hash: u64) -> Option<u32> {
        let page = &mut self.branches[leaf.parent()].pages[leaf.slot()];
        let index = if page.capacity() == LEAF_BYTES
            && let Some(index) = page.insert_in_place(row, hash)
        {
            index
        } else {
            self.edit(leaf, move |page| page.insert(row, hash, Role::Leaf))?
        };
        Some(self.position(Spot { leaf, index: index as u32 }))
    }

    /// Removes an entry from its page, and returns the number of its leaf.
    #[inline(always)]
    fn remove_from_leaf(&mut self, Spot { leaf, index }: Spot) -> u32 {
        let branch = &mut self.branches[leaf.parent()];
        let number = branch.children[leaf.slot()];
        if !branch.pages[leaf.slot()].remove_in_place(index as usize) {
            self.edit(leaf, move |page| page.remove(index as usize, Role::Leaf));
        }
        number
    }

    /// Makes an edit that may change the size of a page.
    #[cold]
    fn edit<T>(&mut self, leaf: Link, edit: impl FnOnce(&mut Page) -> T) -> T {
        let page = &mut self.branches[leaf.parent()].pages[leaf.slot()];
        self.page_bytes -= page.capacity();
        let result = edit(page);
        self.page_bytes += page.capacity();
        result
    }

    /// Counts `delta` more entries under the node at `link`.
    #[inline(always)]
    pub(super) fn count(&mut self, mut link: Link, delta: i32) {
        self.len = self.len.wrapping_add_signed(delta);
        while !link.is_root() {
            let branch = &mut self.branches[link.parent()];
            branch.add(link.slot(), delta);
            link = branch.up;
        }
    }

    /// Counts one entry under another leaf. Nothing changes above the leaves' common ancestor.
    #[inline(always)]
    fn move_count(&mut self, mut from: Link, mut to: Link) {
        while from.parent() != to.parent() {
            for (link, delta) in [(&mut from, -1), (&mut to, 1)] {
                let branch = &mut self.branches[link.parent()];
                branch.add(link.slot(), delta);
                *link = branch.up;
            }
        }
        let (from, to, starts) = (from.slot(), to.slot(), &mut self.branches[to.parent()].starts);
        let delta = if to < from { 1 } else { -1 };
        for start in &mut starts[from.min(to) + 1..from.max(to) + 1] {
            *start = start.wrapping_add_signed(delta);
        }
    }

    /// Must follow every write that changes the number of members or of leaves.
    #[inline(always)]
    pub(super) fn resize_index(&mut self, trash: &mut Trash) {
        if self.index.needs_resize(self.len, self.leaves.len()) {
            self.continue_resize(trash);
        }
    }

    #[cold]
    fn continue_resize(&mut self, trash: &mut Trash) {
        let Self { leaves, branches, index, len, .. } = self;
        let leaf = |number| {
            let link = Some(leaves.link(number)).filter(|link| !link.is_root())?;
            Some(branches[link.parent()].pages[link.slot()].view())
        };
        index.resize(*len, leaves.len(), leaf, trash);
        for number in index.next_to_copy() {
            let link = leaves.prefetch_page(number);
            if !link.is_root() {
                prefetch(&branches[link.parent()].pages[link.slot()]);
            }
        }
        self.other_bytes = self.sum_other_bytes();
    }
}
