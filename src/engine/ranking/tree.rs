//! The counted B+ tree: its nodes, and how entries are found and written in it.

use super::Spot;
use super::block::{Block, View};
use super::hint::{Hint, prefetch};
use super::index::Index;
use super::slab::Slab;
use crate::engine::Trash;
use crate::engine::value::Entry;

/// Children of a branch.
pub const FANOUT: usize = 32;

/// Where a node hangs.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Link {
    pub parent: u32,
    pub slot: u32,
}

impl Link {
    pub const ROOT: Self = Self { parent: u32::MAX, slot: 0 };

    pub fn is_root(self) -> bool {
        self.parent == Self::ROOT.parent
    }
}

#[derive(Clone)]
pub struct Leaf {
    pub block: Block,
    pub up: Link,
}

#[derive(Clone)]
#[repr(C)] // The small fields share a cache line with the first counts.
pub struct Branch {
    /// One fewer than the children. Each is greater than all entries to its left, and not greater
    /// than any to its right.
    pub separators: Block,
    pub up: Link,
    /// 1 if the children are leaves.
    pub height: u32,
    pub len: u32,
    /// The entries under children `0..=slot`. Unused slots repeat the total.
    pub ends: [u32; FANOUT],
    pub children: [u32; FANOUT],
    /// Where each child's block is, so that a descent need not wait for the child to say.
    pub blocks: [Hint; FANOUT],
}

const _: () = assert!(size_of::<Leaf>() == 24 && size_of::<Branch>() == 544);

impl Branch {
    pub fn new(height: u32) -> Self {
        let (ends, children, blocks) = Default::default();
        Self {
            separators: Block::default(),
            up: Link::ROOT,
            height,
            len: 0,
            ends,
            children,
            blocks,
        }
    }

    /// The entries under the children before `slot`.
    pub fn start(&self, slot: usize) -> u32 {
        self.ends.get(slot.wrapping_sub(1)).copied().unwrap_or(0)
    }

    pub fn total(&self) -> u32 {
        self.ends[FANOUT - 1]
    }

    fn slot_for(&self, key: &Entry) -> usize {
        self.separators.view().search(key).map_or_else(|slot| slot, |equal| equal + 1)
    }

    fn add(&mut self, slot: u32, delta: i32) {
        const FROM: [i32; 2 * FANOUT] = {
            let mut masks = [0; 2 * FANOUT];
            masks.split_at_mut(FANOUT).1.copy_from_slice(&[-1; FANOUT]);
            masks
        };
        // Touching every slot makes this a few vector additions, with no branch.
        let masks = &FROM[FANOUT - slot as usize % FANOUT..][..FANOUT];
        self.ends =
            std::array::from_fn(|index| self.ends[index].wrapping_add_signed(delta & masks[index]));
    }
}

/// The root is always a branch. Between writes it has at least two children. Leaf 0 is the first.
#[derive(Clone)]
pub struct Tree {
    pub leaves: Slab<Leaf>,
    pub branches: Slab<Branch>,
    pub root: u32,
    pub len: u32,
    pub index: Index,
    /// The capacity of all leaves and separators.
    pub block_bytes: usize,
}

/// A walk from the root to a key. It goes a level at a time, so that walks through different trees
/// can wait for memory together.
#[derive(Clone, Copy)]
pub struct Descent {
    node: u32,
    at_leaf: bool,
    /// The entries left of `node`.
    passed: u32,
    /// How much of each block to load ahead.
    reach: usize,
}

/// A count reads a block's rows, which come first, and seldom its members.
pub const ROWS: usize = 384;
pub const WHOLE: usize = usize::MAX;

impl Tree {
    pub fn bytes(&self) -> usize {
        let nodes = self.leaves.bytes() + self.branches.bytes();
        size_of::<Self>() + nodes + self.block_bytes + self.index.bytes()
    }

    pub fn leaf(&self, number: u32) -> View<'_> {
        self.leaves[number].block.view()
    }

    pub fn find(&self, member: &[u8]) -> Option<Spot> {
        self.index.find(self.index.hash(member), |leaf| {
            self.prefetch_leaf(leaf);
            Some(Spot { leaf, index: self.leaf(leaf).find(member)? as u32 })
        })
    }

    /// Starts loading a leaf and its parent's counts.
    pub fn prefetch_leaf(&self, number: u32) {
        let Leaf { block, up } = &self.leaves[number];
        block.prefetch();
        let parent = &self.branches[up.parent];
        prefetch(&parent.up);
        prefetch(&parent.ends[FANOUT / 2]);
        prefetch(&parent.ends[FANOUT - 1]);
    }

    /// How many entries precede `spot`: a climb through the counts, with no key compared.
    pub fn position(&self, spot: Spot) -> u32 {
        let (mut position, mut link) = (spot.index, self.leaves[spot.leaf].up);
        while !link.is_root() {
            let branch = &self.branches[link.parent];
            position += branch.start(link.slot as usize);
            link = branch.up;
        }
        position
    }

    /// The spot of the entry at `position`, which is below `len`.
    pub fn spot_at(&self, position: u32) -> Spot {
        // A top list over many boards takes a few entries from the start of each.
        if (position as usize) < self.leaves[0].block.count() {
            return Spot { leaf: 0, index: position };
        }
        let (mut branch, mut index) = (&self.branches[self.root], position);
        loop {
            let slot = branch.ends.iter().map(|&end| u32::from(end <= index)).sum::<u32>() as usize;
            index -= branch.start(slot);
            match branch.children[slot] {
                leaf if branch.height == 1 => {
                    self.prefetch_child(branch, slot, WHOLE);
                    return Spot { leaf, index };
                }
                child => branch = &self.branches[child],
            }
        }
    }

    /// Starts loading the leaves after `leaf` that hold the next `count` entries, as far as its
    /// parent goes.
    pub fn prefetch_following(&self, leaf: u32, count: u32) {
        const MOST_LEAVES: usize = 4;
        let Link { parent, slot } = self.leaves[leaf].up;
        let (branch, slot) = (&self.branches[parent], slot as usize);
        let following = (slot + 1..branch.len as usize).take(MOST_LEAVES);
        following
            .take_while(|&next| branch.start(next) - branch.ends[slot] < count)
            .for_each(|next| self.prefetch_child(branch, next, WHOLE));
    }

    pub fn start_descent(&self, reach: usize) -> Descent {
        Descent { node: self.root, at_leaf: false, passed: 0, reach }
    }

    /// Goes down one level. Returns false, and stays, at a leaf.
    pub fn step(&self, descent: &mut Descent, key: &Entry) -> bool {
        if descent.at_leaf {
            return false;
        }
        let branch = &self.branches[descent.node];
        let slot = branch.slot_for(key);
        let node = branch.children[slot];
        *descent = Descent {
            node,
            at_leaf: branch.height == 1,
            passed: descent.passed + branch.start(slot),
            reach: descent.reach,
        };
        self.prefetch_child(branch, slot, descent.reach);
        true
    }

    /// Starts loading a child's node and its block at the same time.
    fn prefetch_child(&self, branch: &Branch, slot: usize, reach: usize) {
        branch.blocks[slot].head(reach).prefetch();
        match branch.children[slot] {
            leaf if branch.height == 1 => prefetch(&self.leaves[leaf]),
            child => Hint::of(&self.branches[child]).prefetch(),
        }
    }

    pub fn descend(&self, key: &Entry, reach: usize) -> Descent {
        let mut descent = self.start_descent(reach);
        while self.step(&mut descent, key) {}
        descent
    }

    /// How many entries precede `key`, once `descent` has reached its leaf.
    pub fn count_before(&self, descent: Descent, key: &Entry) -> u32 {
        let (Ok(index) | Err(index)) = self.leaf(descent.node).search(key);
        descent.passed + index as u32
    }

    /// Adds `entry`, in place of the one at `old` if the member has one. Returns its position.
    pub fn put(&mut self, old: Option<Spot>, entry: &Entry, trash: &mut Trash) -> u32 {
        // The new leaf loads while the old one is worked on.
        let leaf = self.descend(entry, WHOLE).node;
        let hash = self.index.hash(&entry.member);
        match old {
            Some(old) => {
                self.cut(old);
                self.index.relabel(hash, old.leaf, leaf);
            }
            None => self.index.insert(hash, leaf),
        }
        self.count(leaf, 1);
        let (Ok(index) | Err(index)) = self.leaf(leaf).search(entry);
        self.edit_leaf(leaf, |block| block.insert(index, entry));
        let position = self.position(Spot { leaf, index: index as u32 });

        // A split renumbers no leaf, so `old` still holds after it.
        self.split_if_full(leaf);
        if let Some(old) = old {
            self.merge_if_sparse(old.leaf);
        }
        self.resize_index(trash);
        position
    }

    pub fn remove(&mut self, spot: Spot, trash: &mut Trash) {
        let hash = self.index.hash(&self.leaf(spot.leaf).entry(spot.index as usize).member);
        self.index.remove(hash, spot.leaf);
        self.cut(spot);
        self.merge_if_sparse(spot.leaf);
        self.resize_index(trash);
    }

    fn cut(&mut self, spot: Spot) {
        self.edit_leaf(spot.leaf, |block| block.remove(spot.index as usize));
        self.count(spot.leaf, -1);
    }

    fn count(&mut self, leaf: u32, delta: i32) {
        self.len = self.len.wrapping_add_signed(delta);
        let mut link = self.leaves[leaf].up;
        while !link.is_root() {
            let branch = &mut self.branches[link.parent];
            branch.add(link.slot, delta);
            link = branch.up;
        }
    }

    pub fn edit_leaf<T>(&mut self, leaf: u32, edit: impl FnOnce(&mut Block) -> T) -> T {
        let Leaf { block, up } = &mut self.leaves[leaf];
        let (capacity, hint) = (block.capacity(), block.hint());
        let result = edit(block);
        self.block_bytes = self.block_bytes + block.capacity() - capacity;
        if block.hint() != hint {
            let (up, hint) = (*up, block.hint());
            self.set_hint(up, hint);
        }
        result
    }

    pub fn set_hint(&mut self, up: Link, hint: Hint) {
        if !up.is_root() {
            self.branches[up.parent].blocks[up.slot as usize] = hint;
        }
    }

    /// The block of a node of that `height`, and where the node hangs.
    pub fn node_mut(&mut self, height: u32, node: u32) -> (&mut Block, &mut Link) {
        if height == 0 {
            let Leaf { block, up } = &mut self.leaves[node];
            (block, up)
        } else {
            let Branch { separators, up, .. } = &mut self.branches[node];
            (separators, up)
        }
    }

    fn resize_index(&mut self, trash: &mut Trash) {
        let leaves = &self.leaves;
        self.index.resize(self.len.into(), leaves.len(), |leaf| leaves[leaf].block.view(), trash);
    }
}
