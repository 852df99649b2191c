//! An inner node of the tree: its children, and how many entries lie under them.

use std::ops::{Index, IndexMut};

use crate::engine::ranking::page::Page;

/// Children of a branch.
pub const FANOUT: usize = 32;

/// Where a node hangs: a branch, and a slot in it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Link(pub u32);

impl Link {
    /// The link of the root, and of a ranking's only leaf.
    pub const ROOT: Self = Self(u32::MAX);

    pub fn new(parent: u32, slot: usize) -> Self {
        Self(parent * FANOUT as u32 + slot as u32)
    }

    pub fn parent(self) -> u32 {
        self.0 / FANOUT as u32
    }

    pub fn slot(self) -> usize {
        self.0 as usize % FANOUT
    }

    pub fn is_root(self) -> bool {
        self == Self::ROOT
    }
}

/// A branch owns the pages of its children: their entries if they are leaves, and otherwise their
/// separators. So a descent can load a child's page without waiting for the child.
#[derive(Clone)]
#[repr(C)] // The small fields share a cache line with the first counts.
pub struct Branch {
    pub up: Link,
    /// 1 if the children are leaves.
    pub height: u16,
    pub len: u16,
    /// The entries under the children before each slot. Unused slots, and the extra one, have the
    /// total.
    pub starts: [u32; FANOUT + 1],
    /// The numbers of the children, as leaves or as branches.
    pub children: [u32; FANOUT],
    pub pages: [Page; FANOUT],
}

impl Branch {
    pub fn new(height: u16) -> Self {
        let (children, pages) = Default::default();
        Self { up: Link::ROOT, height, len: 0, starts: [0; _], children, pages }
    }

    /// The entries under the child in `slot`.
    pub fn count(&self, slot: usize) -> u32 {
        self.starts[slot + 1] - self.starts[slot]
    }

    /// The slot of the child that has the entry at `position`, which is below the total.
    #[inline(always)]
    pub fn slot_at(&self, position: u32) -> usize {
        let mut slot = 0;
        for step in [16, 8, 4, 2, 1] {
            slot += step * usize::from(self.starts[slot + step] <= position);
        }
        slot
    }

    /// Counts `delta` more entries under the child in `slot`.
    #[inline(always)]
    pub fn add(&mut self, slot: usize, delta: i32) {
        static FROM: [i32; 2 * FANOUT] = {
            let mut masks = [0; 2 * FANOUT];
            masks.split_at_mut(FANOUT).1.copy_from_slice(&[-1; FANOUT]);
            masks
        };
        // Touching every slot makes this a few vector additions, with no branch.
        let masks = &FROM[FANOUT - slot % FANOUT..][..FANOUT];
        for (start, mask) in self.starts[1..].iter_mut().zip(masks) {
            *start = start.wrapping_add_signed(delta & mask);
        }
    }
}

/// Branches by number. Each has an allocation of its own, so that growing copies only pointers.
#[derive(Clone, Default)]
#[allow(clippy::vec_box)]
pub struct Branches(Vec<Box<Branch>>);

impl Branches {
    pub fn len(&self) -> u32 {
        self.0.len() as u32
    }

    pub fn bytes(&self) -> usize {
        self.0.len() * size_of::<Branch>() + self.0.capacity() * size_of::<Box<Branch>>()
    }

    /// Returns the number of the new branch.
    pub fn push(&mut self, branch: Branch) -> u32 {
        self.0.push(branch.into());
        self.len() - 1
    }

    /// Removes branch `number`. If it was not the last, the last takes over its number.
    pub fn swap_remove(&mut self, number: u32) {
        self.0.swap_remove(number as usize);
        if self.0.len() < self.0.capacity() / 4 {
            self.0.shrink_to_fit();
        }
    }
}

impl Index<u32> for Branches {
    type Output = Branch;

    #[inline(always)]
    fn index(&self, number: u32) -> &Branch {
        &self.0[number as usize]
    }
}

impl IndexMut<u32> for Branches {
    #[inline(always)]
    fn index_mut(&mut self, number: u32) -> &mut Branch {
        &mut self.0[number as usize]
    }
}
