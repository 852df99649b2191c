//! Adding, moving and removing one entry of a tree.

use super::{Link, Tree};
use crate::engine::Trash;
use crate::engine::ranking::Spot;
use crate::engine::ranking::fill::Role;
use crate::engine::ranking::hash::hash;
use crate::engine::ranking::page::Page;
use crate::engine::ranking::row::Row;

impl Tree {
    /// Adds `row`, in place of the entry at `old` if the member has one. Returns its position.
    #[inline(never)]
    pub fn put(&mut self, old: Option<Spot>, row: &Row, trash: &mut Trash) -> u32 {
        let Some(old) = old else {
            let position = self.insert(row, hash(row.member));
            self.resize_index(trash);
            return position;
        };
        let copy = self.separator_copied_from(old);
        let position = self.replace(old, row, trash);
        if let Some(copy) = copy {
            self.renew_separator(&copy);
        }
        position
    }

    pub fn remove(&mut self, spot: Spot, trash: &mut Trash) {
        let copy = self.separator_copied_from(spot);
        let hash = hash(self.page(spot.leaf).view().member(spot.index as usize));
        self.index.remove(hash, self.number(spot.leaf));
        self.edit(spot.leaf, |page| page.remove(spot.index as usize, Role::Leaf));
        self.count(spot.leaf, -1);
        self.merge_if_sparse(spot.leaf);
        self.resize_index(trash);
        if let Some(copy) = copy {
            self.renew_separator(&copy);
        }
    }

    #[inline(always)]
    fn replace(&mut self, old: Spot, row: &Row, trash: &mut Trash) -> u32 {
        let view = self.page(old.leaf).view();
        let probe = view.probe(row.words);
        let leaf = if view.surrounds(probe) { old.leaf } else { self.leaf_for(row) };
        if leaf == old.leaf {
            let page = &mut self.branches[leaf.parent()].pages[leaf.slot()];
            if let Some(index) = page.try_replace(old.index as usize, row, probe) {
                return self.position(Spot { leaf, index: index as u32 });
            }
        }
        let position = self.transfer(old, leaf, row);
        self.resize_index(trash);
        position
    }

    #[inline(never)]
    fn leaf_for(&self, key: &Row) -> Link {
        self.descend(key).link
    }

    /// Removes the entry at `old`, and inserts `row` in `leaf`. That leaf is still being loaded, so
    /// it is read last.
    #[inline(never)]
    fn transfer(&mut self, old: Spot, leaf: Link, row: &Row) -> u32 {
        let (hash, from, to) = (hash(row.member), self.number(old.leaf), self.number(leaf));
        self.edit(old.leaf, |page| page.remove(old.index as usize, Role::Leaf));
        self.index.relabel(hash, from, to);
        self.move_count(old.leaf, leaf);
        if let Some(position) = self.try_insert(leaf, row, hash) {
            self.merge_if_sparse(old.leaf);
            return position;
        }
        self.index.remove(hash, to);
        self.count(leaf, -1);
        self.merge_if_sparse(old.leaf);
        self.insert(row, hash)
    }

    #[inline(never)]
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
        let index = self.edit(leaf, |page| page.insert(row, hash, Role::Leaf))?;
        Some(self.position(Spot { leaf, index: index as u32 }))
    }

    #[inline(always)]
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
        if self.index.needs_resize(self.len, self.links.len()) {
            self.continue_resize(trash);
        }
    }

    #[cold]
    fn continue_resize(&mut self, trash: &mut Trash) {
        let Self { links, branches, index, len, .. } = self;
        let leaf = |number| {
            let link = Some(links[number]).filter(|link| !link.is_root())?;
            Some(branches[link.parent()].pages[link.slot()].view())
        };
        index.resize(*len, links.len(), leaf, trash);
        self.other_bytes = self.sum_other_bytes();
    }
}
