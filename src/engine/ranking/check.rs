//! The invariants of a ranking, as a validator for tests.

use super::balance::LEAF_ENTRIES;
use super::block::{Block, View};
use super::tree::{Link, Tree};
use super::{Ranking, Shape, Spot};
use crate::engine::value::Entry;

type Checked<T = ()> = Result<T, &'static str>;
type Bounds<'a> = (Option<&'a Entry<'a>>, Option<&'a Entry<'a>>);

fn ensure(holds: bool, invariant: &'static str) -> Checked {
    holds.then_some(()).ok_or(invariant)
}

/// What a walk over the tree has met.
#[derive(Default)]
struct Tally {
    leaves: u32,
    branches: u32,
    bytes: usize,
}

impl Ranking {
    /// Names the first broken invariant.
    pub fn check(&self) -> Checked {
        match &self.0 {
            Shape::Leaf(block) if block.count() == 0 => Ok(()),
            Shape::Leaf(block) => check_block(block, (None, None)).map(drop),
            Shape::Tree(tree) => {
                let mut tally = Tally::default();
                let len = tree.check_branch(tree.root, Link::ROOT, (None, None), &mut tally)?;
                ensure(len == tree.len, "the length counts every entry")?;
                ensure(tally.leaves == tree.leaves.len(), "every leaf hangs in the tree")?;
                ensure(tally.branches == tree.branches.len(), "every branch hangs in the tree")?;
                ensure(tally.bytes == tree.block_bytes, "the byte count is exact")
            }
        }
    }
}

fn check_block<'a>(block: &'a Block, (low, high): Bounds) -> Checked<Vec<Entry<'a>>> {
    let view = View::parse(block.view().bytes()).ok_or("a block is sound and not empty")?;
    let entries: Vec<_> = view.entries(0..view.count()).collect();
    ensure(entries.len() <= LEAF_ENTRIES, "a block is not overfull")?;
    ensure(entries.is_sorted_by(|a, b| a < b), "a block is in order")?;
    let within = |entry| low.is_none_or(|low| low <= entry) && high.is_none_or(|high| entry < high);
    ensure(entries.iter().all(within), "entries lie between their separators")?;
    Ok(entries)
}

impl Tree {
    fn check_branch(&self, node: u32, up: Link, bounds: Bounds, tally: &mut Tally) -> Checked<u32> {
        let branch = &self.branches[node];
        let separators = check_block(&branch.separators, bounds)?;
        ensure(branch.up == up, "a branch knows where it hangs")?;
        ensure(separators.len() + 1 == branch.len as usize, "separators stand between children")?;
        tally.branches += 1;
        tally.bytes += branch.separators.capacity();
        let mut count = 0;
        for (slot, &child) in branch.children[..branch.len as usize].iter().enumerate() {
            let up = Link { parent: node, slot: slot as u32 };
            let low = separators.get(slot.wrapping_sub(1)).or(bounds.0);
            let bounds = (low, separators.get(slot).or(bounds.1));
            count += if branch.height == 1 {
                self.check_leaf(child, up, bounds, tally)?
            } else {
                ensure(self.branches[child].height + 1 == branch.height, "leaves are level")?;
                self.check_branch(child, up, bounds, tally)?
            };
            ensure(branch.ends[slot] == count, "a branch counts its children's entries")?;
        }
        ensure(branch.total() == count, "unused slots repeat the total")?;
        Ok(count)
    }

    fn check_leaf(&self, leaf: u32, up: Link, bounds: Bounds, tally: &mut Tally) -> Checked<u32> {
        let block = &self.leaves[leaf].block;
        ensure(self.leaves[leaf].up == up, "a leaf knows where it hangs")?;
        ensure((leaf == 0) == (tally.leaves == 0), "leaf 0 is the first")?;
        for (entry, index) in check_block(block, bounds)?.iter().zip(0..) {
            let found = self.find(&entry.member);
            ensure(found == Some(Spot { leaf, index }), "the index finds every member")?;
        }
        tally.leaves += 1;
        tally.bytes += block.capacity();
        Ok(block.count() as u32)
    }
}

#[test]
fn the_validator_names_what_is_broken() {
    let broken = |damage: fn(&mut Tree)| {
        let mut ranking = Ranking::default();
        for number in 0..500_u64 {
            let member = number.to_be_bytes();
            ranking.set(&Entry::new([number][..].into(), &member), &mut Vec::new());
        }
        assert_eq!(ranking.check(), Ok(()));
        let Shape::Tree(tree) = &mut ranking.0 else { panic!("500 entries need a tree") };
        damage(tree);
        ranking.check().unwrap_err()
    };
    assert_eq!(
        broken(|tree| tree.branches[0].ends[0] += 1),
        "a branch counts its children's entries"
    );
    assert_eq!(broken(|tree| tree.leaves[1].up.slot += 1), "a leaf knows where it hangs");
    assert_eq!(
        broken(|tree| tree.index.remove(tree.index.hash(&[0; 8]), 0)),
        "the index finds every member"
    );
}
