//! Splitting and merging nodes.
//!
//! Scores mostly move one way, so a leaderboard empties its low leaves all day. Merging them, and
//! keeping node numbers dense, is what gives the memory back.

use std::mem::take;

use smallvec::SmallVec;

use super::block::{Block, Run, View};
use super::tree::{Branch, FANOUT, Leaf, Link, Tree};
use crate::engine::value::Entry;

/// The most entries in a leaf. Snapshots store leaves, so this may rise but never fall.
pub const LEAF_ENTRIES: usize = 64;
/// Leaves of long members split at this size, since a write moves about half of the bytes.
const LEAF_BYTES: usize = 2048;

/// A node's number, and the entries under it.
#[derive(Clone, Copy)]
pub struct Child {
    pub node: u32,
    pub count: u32,
}

type Children = SmallVec<[Child; FANOUT + FANOUT / 4]>;

pub fn is_full(leaf: View) -> bool {
    leaf.count() > LEAF_ENTRIES || (leaf.count() >= 12 && leaf.bytes().len() > LEAF_BYTES)
}

fn is_sparse(leaf: View) -> bool {
    leaf.count() < 4 || (leaf.count() < LEAF_ENTRIES / 4 && leaf.bytes().len() < LEAF_BYTES / 4)
}

/// A short key that is greater than `left` and not greater than `right`.
pub fn separator<'a>(left: &Entry, right: Entry<'a>) -> Entry<'a> {
    if left.words == right.words { right } else { Entry::new(right.words, &[]) }
}

impl Tree {
    pub fn add_leaf(&mut self, block: Block) -> Child {
        self.block_bytes += block.capacity();
        let count = block.count() as u32;
        Child { node: self.leaves.push(Leaf { block, up: Link::ROOT }), count }
    }

    pub fn add_branch(&mut self, height: u32, children: &[Child], separators: Block) -> Child {
        let node = self.branches.push(Branch::new(height));
        self.fill(node, children, separators)
    }

    /// Takes a branch's contents out, for [`Tree::fill`] or [`Tree::refill`] to put back.
    fn unpack(&mut self, node: u32) -> (Children, Block) {
        let branch = &mut self.branches[node];
        let child = |slot| Child {
            node: branch.children[slot],
            count: branch.ends[slot] - branch.start(slot),
        };
        let children = (0..branch.len as usize).map(child).collect();
        self.block_bytes -= branch.separators.capacity();
        (children, take(&mut branch.separators))
    }

    fn fill(&mut self, node: u32, children: &[Child], separators: Block) -> Child {
        self.block_bytes += separators.capacity();
        let branch = &mut self.branches[node];
        let mut count = 0;
        for (slot, child) in children.iter().enumerate() {
            count += child.count;
            (branch.children[slot], branch.ends[slot]) = (child.node, count);
        }
        branch.ends[children.len()..].fill(count);
        let (up, hint) = (branch.up, separators.hint());
        (branch.len, branch.separators) = (children.len() as u32, separators);
        self.set_hint(up, hint);
        self.claim_children(node);
        Child { node, count }
    }

    fn claim_children(&mut self, parent: u32) {
        let Branch { height, len, children, .. } = self.branches[parent];
        for slot in 0..len {
            let link = Link { parent, slot };
            let (block, up) = self.node_mut(height - 1, children[slot as usize]);
            let hint = block.hint();
            *up = link;
            self.set_hint(link, hint);
        }
    }

    /// Fills a branch, and splits it if the children are too many.
    fn refill(&mut self, node: u32, children: &[Child], separators: Block) {
        if children.len() <= FANOUT {
            self.fill(node, children, separators);
            return;
        }
        let Branch { height, up, .. } = self.branches[node];
        let (half, view) = (children.len() / 2, separators.view());
        let part = |range| Block::pack(&[Run::Of(view, range)]);
        let left = self.fill(node, &children[..half], part(0..half - 1));
        let right = self.add_branch(height, &children[half..], part(half..view.count()));
        self.hang_halves(up, height, [left, right], &view.entry(half - 1));
    }

    /// Hangs the halves of a node of that `height` where it hung.
    fn hang_halves(&mut self, up: Link, height: u32, halves: [Child; 2], separator: &Entry) {
        if up.is_root() {
            self.root =
                self.add_branch(height + 1, &halves, Block::pack(&[Run::One(separator)])).node;
            return;
        }
        let (mut children, mut separators) = self.unpack(up.parent);
        let slot = up.slot as usize;
        children[slot] = halves[0];
        children.insert(slot + 1, halves[1]);
        separators.insert(slot, separator);
        self.refill(up.parent, &children, separators);
    }

    pub fn split_if_full(&mut self, leaf: u32) {
        if is_full(self.leaf(leaf)) {
            self.split(leaf);
        }
    }

    #[inline(never)]
    fn split(&mut self, leaf: u32) {
        let whole = self.edit_leaf(leaf, take);
        let view = whole.view();
        let half = view.count() / 2;
        self.edit_leaf(leaf, |block| *block = Block::pack(&[Run::Of(view, 0..half)]));
        let right = self.add_leaf(Block::pack(&[Run::Of(view, half..view.count())]));
        self.index.relabel_all(self.leaves[right.node].block.view(), leaf, right.node);
        let halves = [Child { node: leaf, count: half as u32 }, right];
        let separator = separator(&view.entry(half - 1), view.entry(half));
        self.hang_halves(self.leaves[leaf].up, 0, halves, &separator);
    }

    pub fn merge_if_sparse(&mut self, leaf: u32) {
        if is_sparse(self.leaf(leaf)) {
            self.merge(leaf);
        }
    }

    /// Joins a leaf and its neighbour, and splits them evenly if that is too much.
    #[inline(never)]
    fn merge(&mut self, leaf: u32) {
        let (left, right, _) = self.unhang_neighbour(self.leaves[leaf].up);
        let moved = self.edit_leaf(right, take);
        self.index.relabel_all(moved.view(), right, left);
        self.edit_leaf(left, |block| *block = Block::pack(&[block.run(), moved.run()]));
        self.release_leaf(right);
        let left = if left == self.leaves.len() { right } else { left };
        self.split_if_full(left);
        self.merge_branches(self.leaves[left].up.parent);
    }

    /// Merges sparse branches from `node` upwards, and drops a root that has only one branch.
    fn merge_branches(&mut self, mut node: u32) {
        while let Branch { up, len, .. } = self.branches[node]
            && !up.is_root()
            && (len as usize) < FANOUT / 4
        {
            let (left, right, between) = self.unhang_neighbour(up);
            let (mut children, first) = self.unpack(left);
            let (more, second) = self.unpack(right);
            children.extend(more);
            let separators = Block::pack(&[first.run(), Run::One(&between), second.run()]);
            self.refill(left, &children, separators);
            self.release_branch(right);
            let left = if left == self.branches.len() { right } else { left };
            node = self.branches[left].up.parent;
        }
        if let Branch { len: 1, height: 2.., children: [only, ..], .. } = self.branches[self.root] {
            self.branches[only].up = Link::ROOT;
            let old_root = std::mem::replace(&mut self.root, only);
            self.release_branch(old_root);
        }
    }

    /// Pairs the node at `up` with a neighbour, and has their parent count both as the left one.
    /// Returns left, right and the separator that stood between them.
    fn unhang_neighbour(&mut self, up: Link) -> (u32, u32, Entry<'static>) {
        let (mut children, mut separators) = self.unpack(up.parent);
        let slot = (up.slot as usize).saturating_sub(1);
        let right = children.remove(slot + 1);
        children[slot].count += right.count;
        let between = separators.view().entry(slot).into_owned();
        separators.remove(slot);
        self.fill(up.parent, &children, separators);
        (children[slot].node, right.node, between)
    }

    /// Frees an unhung leaf. The last leaf takes over its number.
    fn release_leaf(&mut self, number: u32) {
        self.leaves.swap_remove(number);
        let last = self.leaves.len();
        if number != last {
            let Leaf { block, up } = &self.leaves[number];
            self.branches[up.parent].children[up.slot as usize] = number;
            self.index.relabel_all(block.view(), last, number);
        }
    }

    /// Frees an unhung branch. The last branch takes over its number.
    fn release_branch(&mut self, number: u32) {
        self.branches.swap_remove(number);
        if number != self.branches.len() {
            match self.branches[number].up {
                up if up.is_root() => self.root = number,
                up => self.branches[up.parent].children[up.slot as usize] = number,
            }
            self.claim_children(number);
        }
    }
}
