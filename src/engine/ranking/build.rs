//! Building a ranking bottom-up from its leaves, which is how a snapshot loads.

use super::balance::{Child, LEAF_ENTRIES, separator};
use super::block::{Block, Run, View};
use super::index::Index;
use super::slab::Slab;
use super::tree::{FANOUT, Tree};
use super::{Ranking, Shape, Spot};
use crate::engine::value::Entry;

/// A stored leaf whose layout is sound and whose entries are valid and in order.
#[derive(Clone, Copy)]
pub struct CheckedLeaf<'a>(View<'a>);

impl<'a> CheckedLeaf<'a> {
    /// Reads what [`Ranking::save_leaf`] writes. Every leaf of format 1 is such a leaf too, so it
    /// needs no reader of its own.
    pub fn parse(bytes: &'a [u8], is_valid: impl Fn(&Entry) -> bool) -> Option<Self> {
        let leaf = Self(View::parse(bytes).filter(|view| view.count() <= LEAF_ENTRIES)?);
        let mut entries = leaf.entries();
        let first = entries.next().filter(&is_valid)?;
        entries
            .try_fold(first, |last, entry| (last < entry && is_valid(&entry)).then_some(entry))?;
        Some(leaf)
    }

    pub fn entries(self) -> impl Iterator<Item = Entry<'a>> {
        self.0.entries(0..self.0.count())
    }
}

#[derive(Default)]
pub struct Builder {
    leaves: Vec<Block>,
}

impl Builder {
    pub fn push(&mut self, leaf: CheckedLeaf) {
        self.leaves.push(leaf.0.to_block());
    }

    /// `None` if the leaves are out of order, or a member has two entries.
    pub fn finish(mut self) -> Option<Ranking> {
        if self.leaves.len() <= 1 {
            let block = self.leaves.pop().unwrap_or_default();
            let view = block.view();
            let is_first = |(index, member)| view.find(member) == Some(index);
            let unique =
                view.count() == 0 || view.members(0..view.count()).enumerate().all(is_first);
            return unique.then_some(Ranking(Shape::Leaf(block)));
        }
        let mut separators = Vec::with_capacity(self.leaves.len());
        for pair in self.leaves.windows(2) {
            let (left, right) =
                (pair[0].view().entry(pair[0].count() - 1), pair[1].view().entry(0));
            (left < right).then_some(())?;
            separators.push(separator(&left, right).into_owned());
        }
        let mut tree = Tree::of_leaves(self.leaves)?;
        tree.raise(separators);
        Some(Ranking(Shape::Tree(tree.into())))
    }
}

impl Tree {
    /// A tree with an index, but no branches yet. `None` if a member has two entries.
    pub fn of_leaves(blocks: Vec<Block>) -> Option<Self> {
        let len = blocks.iter().map(Block::count).sum::<usize>().try_into().ok()?;
        let index = Index::new(u64::from(len), blocks.len() as u32);
        let (leaves, branches) = (Slab::new(), Slab::new());
        let mut tree = Self { leaves, branches, root: 0, len, index, block_bytes: 0 };
        for block in blocks {
            let leaf = tree.add_leaf(block).node;
            let Self { leaves, index, .. } = &mut tree;
            let view = leaves[leaf].block.view();
            let members = || view.members(0..view.count());
            for ((member, hash), at) in members().zip(index.hash_all(members())).zip(0..) {
                let earlier = index.find(hash, |other| {
                    let spot = Spot {
                        leaf: other,
                        index: leaves[other].block.view().find(member)? as u32,
                    };
                    (spot != Spot { leaf, index: at }).then_some(spot)
                });
                earlier.is_none().then_some(())?;
                index.insert(hash, leaf);
            }
        }
        Some(tree)
    }

    /// Builds the branches over the leaves, given what separates each from the next.
    fn raise(&mut self, mut separators: Vec<Entry>) {
        let leaf = |node| Child { node, count: self.leaves[node].block.count() as u32 };
        let mut level: Vec<_> = (0..self.leaves.len()).map(leaf).collect();
        let mut height = 0;
        while level.len() > 1 {
            height += 1;
            // Some room is left, or the first writes after a load would all split branches.
            let groups = level.len().div_ceil(FANOUT * 7 / 8);
            let edge = |group| group * level.len() / groups;
            let parents = (0..groups).map(|group| {
                let (from, to) = (edge(group), edge(group + 1));
                let runs: Vec<_> = separators[from..to - 1].iter().map(Run::One).collect();
                self.add_branch(height, &level[from..to], Block::pack(&runs))
            });
            let parents = parents.collect();
            separators = (1..groups).map(|group| separators[edge(group) - 1].clone()).collect();
            level = parents;
        }
        self.root = level[0].node;
    }
}

impl Ranking {
    /// A copy of the first `count` entries, made a leaf at a time.
    pub fn first(&self, count: u64) -> Self {
        let pack = |(view, range)| Block::pack(&[Run::Of(view, range)]);
        let leaves = self.runs(0..count).map(pack).collect();
        Builder { leaves }.finish().expect("a ranking's own leaves are sound")
    }
}
