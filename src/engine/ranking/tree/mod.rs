//! The counted B+ tree, and how entries are found in it.
//!
//! A branch has one separator fewer than it has children. Each is greater than all entries to its
//! left, and not greater than any to its right.

mod balance;
mod batch;
mod branch;
mod build;
mod check;
mod directory;
mod leaves;
mod separator;
mod write;

use std::ops::Range;

pub use batch::{CACHED_ENTRIES, Group, Lookup, SIDE_BY_SIDE, descend_all};
pub use branch::Link;
use branch::{Branch, Branches, FANOUT};
use directory::Directory;
pub use separator::separator_between;

use super::index::Index;
use super::page::Page;
use super::prefetch::{prefetch, prefetch_all, prefetch_bytes};
use super::row::Row;

/// Where an entry is in memory. It holds until the ranking is next written.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Spot {
    pub(super) leaf: Link,
    pub(super) index: u32,
}

/// The root is always a branch. Between writes it has at least two children.
#[derive(Clone)]
pub struct Tree {
    leaves: Directory,
    branches: Branches,
    root: u32,
    root_page: Page,
    len: u32,
    index: Index,
    /// The capacity of all pages.
    page_bytes: usize,
    /// All other memory. Only a change to the index's size or to the set of nodes alters it.
    other_bytes: usize,
}

/// A walk from the root to a key. It goes a level at a time, so that several walks can wait for
/// memory together.
#[derive(Clone, Copy)]
pub struct Descent<'a> {
    /// The branch that the walk has reached, or `None` at a leaf.
    branch: Option<(u32, &'a Branch)>,
    pub page: &'a Page,
    pub link: Link,
    /// The entries left of `page`.
    pub passed: u32,
}

impl Tree {
    #[inline(always)]
    pub fn len(&self) -> u32 {
        self.len
    }

    #[inline(always)]
    pub fn bytes(&self) -> usize {
        self.page_bytes + self.other_bytes
    }

    fn sum_other_bytes(&self) -> usize {
        size_of::<Self>() + self.leaves.bytes() + self.branches.bytes() + self.index.bytes()
    }

    /// The page of a node that is not the root.
    #[inline(always)]
    pub fn page(&self, link: Link) -> &Page {
        &self.branches[link.parent()].pages[link.slot()]
    }

    fn page_mut(&mut self, link: Link) -> &mut Page {
        if link.is_root() {
            &mut self.root_page
        } else {
            &mut self.branches[link.parent()].pages[link.slot()]
        }
    }

    /// The separators of the branch that hangs at `link`.
    fn separators(&self, link: Link) -> &Page {
        if link.is_root() { &self.root_page } else { self.page(link) }
    }

    /// The number of the node that hangs at `link`.
    #[inline(always)]
    fn number(&self, link: Link) -> u32 {
        self.branches[link.parent()].children[link.slot()]
    }

    /// How many pages [`Tree::allocation`] can give. Some are empty.
    pub fn allocations(&self) -> u32 {
        1 + self.branches.len() * FANOUT as u32
    }

    pub fn allocation(&mut self, number: u32) -> &mut Page {
        self.page_mut(number.checked_sub(1).map_or(Link::ROOT, Link))
    }

    #[inline(never)]
    pub fn find(&self, member: &[u8], hash: u64) -> Option<Spot> {
        self.find_from(self.likely_leaf(hash)?, member, hash)
    }

    /// The number of the leaf that probably holds the member with this hash. `None` if none does.
    #[inline(always)]
    fn likely_leaf(&self, hash: u64) -> Option<u32> {
        self.index.find(hash, Some)
    }

    /// The likely leaf is nearly always right, and code without a loop around it is shorter.
    #[inline(always)]
    fn find_from(&self, likely: u32, member: &[u8], hash: u64) -> Option<Spot> {
        self.find_in(likely, member, hash).or_else(|| self.find_in_any(member, hash))
    }

    #[cold]
    fn find_in_any(&self, member: &[u8], hash: u64) -> Option<Spot> {
        self.index.find(hash, |number| self.find_in(number, member, hash))
    }

    #[inline(always)]
    fn find_in(&self, number: u32, member: &[u8], hash: u64) -> Option<Spot> {
        let leaf = self.prefetch_leaf(number);
        let page = self.page(leaf);
        self.leaves.correct(number, page);
        Some(Spot { leaf, index: page.filled().find(member, hash)? as u32 })
    }

    /// Starts loading a leaf and what a climb from it needs first. Returns its link.
    #[inline(always)]
    fn prefetch_leaf(&self, number: u32) -> Link {
        let leaf = self.leaves.prefetch_page(number);
        let parent = &self.branches[leaf.parent()];
        prefetch(&parent.up);
        prefetch(&parent.starts[leaf.slot()]);
        leaf
    }

    /// How many entries precede `spot`: a climb through the counts, with no key compared.
    #[inline(always)]
    pub fn position(&self, spot: Spot) -> u32 {
        let (mut position, mut link) = (spot.index, spot.leaf);
        while !link.is_root() {
            let branch = &self.branches[link.parent()];
            position += branch.starts[link.slot()];
            link = branch.up;
        }
        position
    }

    /// The spot of the entry at `position`, which is below the length.
    #[inline]
    pub fn spot_at(&self, position: u32) -> Spot {
        // A top list over many boards takes a few entries from the start of each.
        let first = self.leaves.link(0);
        if position < self.branches[first.parent()].starts[1] {
            return Spot { leaf: first, index: position };
        }
        let (mut node, mut index) = (self.root, position);
        loop {
            let branch = &self.branches[node];
            let slot = branch.slot_at(index) % FANOUT;
            index -= branch.starts[slot];
            if branch.height == 1 {
                return Spot { leaf: Link::new(node, slot), index };
            }
            node = branch.children[slot];
            prefetch_all(&self.branches[node].starts);
        }
    }

    /// Starts loading the leaves beside `leaf` that hold the next `count` entries, as far as its
    /// parent goes.
    pub fn prefetch_beside(&self, leaf: Link, mut count: u32, reversed: bool) {
        const MOST_LEAVES: usize = 4;
        let (branch, mut slot) = (&self.branches[leaf.parent()], leaf.slot());
        for _ in 0..MOST_LEAVES {
            slot = if reversed { slot.wrapping_sub(1) } else { slot + 1 };
            if count == 0 || slot >= FANOUT.min(branch.len.into()) {
                return;
            }
            branch.pages[slot].prefetch_leaf();
            count = count.saturating_sub(branch.count(slot));
        }
    }

    #[inline(always)]
    pub fn start_descent(&self) -> Descent<'_> {
        let branch = Some((self.root, &self.branches[self.root]));
        Descent { branch, page: &self.root_page, link: Link::ROOT, passed: 0 }
    }

    /// Goes down to the child in `slot` of the branch that the walk has reached.
    #[inline(always)]
    fn enter<'a>(&'a self, descent: &mut Descent<'a>, slot: usize) {
        let Some((node, branch)) = descent.branch else { return };
        let (child, page) = (branch.children[slot], &branch.pages[slot]);
        let below = (branch.height > 1).then(|| (child, &self.branches[child]));
        let passed = descent.passed + branch.starts[slot];
        *descent = Descent { branch: below, page, link: Link::new(node, slot), passed };
    }

    /// The leaf where `key` belongs, and the positions of its entries. The leaf is not loaded.
    #[inline]
    pub fn leaf_and_positions(&self, key: &Row) -> (&Page, Range<u32>) {
        let (mut descent, mut count) = (self.start_descent(), 0);
        while let Some((_, branch)) = descent.branch {
            descent.page.prefetch();
            let slot = descent.slot_for(key);
            count = branch.count(slot);
            self.enter(&mut descent, slot);
        }
        (descent.page, descent.passed..descent.passed + count)
    }

    /// Walks to the leaf where `key` belongs, and starts loading it.
    #[inline(always)]
    pub fn descend(&self, key: &Row) -> Descent<'_> {
        let mut descent = self.start_descent();
        loop {
            let slot = descent.slot_for(key);
            self.enter(&mut descent, slot);
            let Some((_, branch)) = descent.branch else {
                descent.page.prefetch_leaf();
                return descent;
            };
            descent.page.prefetch();
            prefetch_bytes::<{ size_of::<Branch>() }>(std::ptr::from_ref(branch).addr());
        }
    }
}

impl Descent<'_> {
    /// The slot that leads to `key`, in the branch that the walk has reached.
    #[inline(always)]
    fn slot_for(&self, key: &Row) -> usize {
        let separators = self.page.view();
        separators.count_through(key, separators.probe(key.words)) % FANOUT
    }
}
