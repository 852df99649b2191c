//! A ranking: entries in order, found by member, by key or by position.
//!
//! ```text
//!   member ──hash──▶ index               branch   counts and separators
//!                      │ leaf number      ▲   ╲
//!                      ▼                 ╱     ▼
//!                    leaf ───────────────     leaf    packed entries, members included
//! ```
//!
//! Cache misses decide the speed. A rank is one probe of the index, one leaf, and a climb through
//! counts that are mostly in cache. A sorted set instead keeps a node for each member, and chases
//! a pointer at every step of its skip list.
//!
//! A ranking that fits in one leaf is just that leaf, with no tree and no index.
//!
//! It knows keys as words and bytes, not as scores. All keys of one ranking, and those that it is
//! searched for, have equally many words.

mod balance;
mod block;
mod build;
mod check;
mod hint;
mod index;
mod slab;
mod table;
mod tree;

use std::mem::take;
use std::ops::Range;

use block::{Block, View};
pub use build::{Builder, CheckedLeaf};
use hint::prefetch;
use smallvec::SmallVec;
use tree::{ROWS, Tree};

use super::Trash;
use super::value::{Entry, Words};

#[derive(Clone, Default)]
pub struct Ranking(Shape);

#[derive(Clone)]
enum Shape {
    Leaf(Block),
    Tree(Box<Tree>),
}

const _: () = assert!(size_of::<Ranking>() == 16);

impl Default for Shape {
    fn default() -> Self {
        Self::Leaf(Block::default())
    }
}

/// Where an entry is. It holds until the ranking is next written.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Spot {
    leaf: u32,
    index: u32,
}

/// About as many searches as a core can wait for at once.
pub const SIDE_BY_SIDE: usize = 16;

impl Ranking {
    pub fn len(&self) -> u64 {
        match &self.0 {
            Shape::Leaf(block) => block.count() as u64,
            Shape::Tree(tree) => tree.len.into(),
        }
    }

    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The heap memory that it holds.
    pub fn bytes(&self) -> usize {
        match &self.0 {
            Shape::Leaf(block) => block.capacity(),
            Shape::Tree(tree) => tree.bytes(),
        }
    }

    fn tree(&self) -> Option<&Tree> {
        match &self.0 {
            Shape::Leaf(_) => None,
            Shape::Tree(tree) => Some(tree),
        }
    }

    fn block(&self, leaf: u32) -> &Block {
        match &self.0 {
            Shape::Leaf(block) => block,
            Shape::Tree(tree) => &tree.leaves[leaf].block,
        }
    }

    pub fn find(&self, member: &[u8]) -> Option<Spot> {
        match &self.0 {
            Shape::Leaf(block) => Some(Spot { leaf: 0, index: block.view().find(member)? as u32 }),
            Shape::Tree(tree) => tree.find(member),
        }
    }

    /// Starts loading what [`Ranking::find`] will need for each pair, so that the cache misses of
    /// all of them overlap.
    pub fn prepare_finds<'a>(pairs: impl Iterator<Item = (&'a Self, &'a [u8])>) {
        let hashed = pairs.filter_map(|(ranking, member)| {
            let tree = ranking.tree()?;
            let hash = tree.index.hash(member);
            tree.index.prefetch(hash);
            Some((tree, hash))
        });
        let hashed: SmallVec<[_; SIDE_BY_SIDE]> = hashed.collect();
        let leaves = hashed.iter().filter_map(|&(tree, hash)| {
            let leaf = tree.index.find(hash, Some)?;
            prefetch(&tree.leaves[leaf]);
            Some((tree, leaf))
        });
        for (tree, leaf) in leaves.collect::<SmallVec<[_; SIDE_BY_SIDE]>>() {
            tree.prefetch_leaf(leaf);
        }
    }

    pub fn words(&self, spot: Spot) -> Words {
        self.block(spot.leaf).view().words(spot.index as usize)
    }

    pub fn entry(&self, spot: Spot) -> Entry<'_> {
        self.block(spot.leaf).view().entry(spot.index as usize)
    }

    pub fn payload(&self, _spot: Spot) -> &[u8] {
        &[]
    }

    /// Gives `visit` the words, member and payload of each entry at the positions in `span`, as far
    /// as there are any. If `reversed`, the last of them comes first.
    pub fn for_each_row(
        &self,
        span: Range<u64>,
        reversed: bool,
        mut visit: impl FnMut(&[u64], &[u8], &[u8]),
    ) {
        let visit = |entry: Entry| visit(&entry.words, &entry.member, &entry.payload);
        if reversed {
            (span.start..span.end.min(self.len()))
                .rev()
                .filter_map(|at| self.at(at))
                .for_each(visit);
        } else {
            self.entries(span).for_each(visit);
        }
    }

    /// Appends the stored form of the entries from `position`, which is below the length, to the end
    /// of their leaf. Returns the position after them. [`CheckedLeaf::parse`] reads it back.
    pub fn save_leaf(&self, position: u64, out: &mut Vec<u8>) -> u64 {
        let (view, range) = self.runs(position..u64::MAX).next().expect("a position of an entry");
        let end = position + range.len() as u64;
        out.extend_from_slice(Block::pack(&[block::Run::Of(view, range)]).view().bytes());
        end
    }

    /// Does [`Ranking::set`] for each entry of `leaf`.
    pub fn append(&mut self, leaf: CheckedLeaf, trash: &mut Trash) {
        leaf.entries().for_each(|entry| _ = self.set(&entry, trash));
    }

    /// Starts loading the leaf that [`Ranking::put`] will need for an entry with these words, for
    /// each pair, so that the cache misses of all of them overlap.
    pub fn prepare_puts<'a>(pairs: impl Iterator<Item = (&'a Self, &'a [u64])>) {
        for (tree, words) in pairs.filter_map(|(ranking, words)| Some((ranking.tree()?, words))) {
            tree.descend(&Entry::new(words.into(), &[]), tree::WHOLE);
        }
    }

    /// How many entries precede the one at `spot`.
    pub fn position(&self, spot: Spot) -> u64 {
        self.tree().map_or(spot.index, |tree| tree.position(spot)).into()
    }

    /// The spot of the entry at `position`, which is below the length.
    pub fn spot_at(&self, position: u64) -> Spot {
        let index = position as u32;
        self.tree().map_or(Spot { leaf: 0, index }, |tree| tree.spot_at(index))
    }

    pub fn at(&self, position: u64) -> Option<Entry<'_>> {
        (position < self.len()).then(|| self.entry(self.spot_at(position)))
    }

    /// How many entries are less than `key`.
    pub fn count_before(&self, key: &Entry) -> u64 {
        match &self.0 {
            Shape::Leaf(block) => block.view().search(key).unwrap_or_else(|index| index) as u64,
            Shape::Tree(tree) => tree.count_before(tree.descend(key, ROWS), key).into(),
        }
    }

    /// [`Ranking::count_before`] for each of `rankings`. The trees are descended side by side, so
    /// that their cache misses overlap.
    pub fn count_before_each(rankings: &[&Self], key: &Entry, mut report: impl FnMut(u64)) {
        for group in rankings.chunks(SIDE_BY_SIDE) {
            let trees = group.iter().filter_map(|ranking| ranking.tree());
            let mut walks: SmallVec<[_; SIDE_BY_SIDE]> =
                trees.map(|tree| (tree, tree.start_descent(ROWS))).collect();
            walks.iter().for_each(|(tree, _)| tree.branches[tree.root].separators.prefetch());
            let mut moving = true;
            while take(&mut moving) {
                walks.iter_mut().for_each(|(tree, descent)| moving |= tree.step(descent, key));
            }
            let mut counts = walks.iter().map(|&(tree, descent)| tree.count_before(descent, key));
            for ranking in group {
                report(match ranking.tree().and_then(|_| counts.next()) {
                    Some(count) => count.into(),
                    None => ranking.count_before(key),
                });
            }
        }
    }

    /// The leaves that hold the positions in `span`, each with its share of them.
    fn runs(&self, span: Range<u64>) -> impl Iterator<Item = (View<'_>, Range<usize>)> {
        let (mut position, end) = (span.start, span.end.min(self.len()));
        std::iter::from_fn(move || {
            let Spot { leaf, index } = (position < end).then(|| self.spot_at(position))?;
            let block = self.block(leaf);
            block.prefetch();
            let count = (block.count() - index as usize).min((end - position) as usize);
            let is_first = position == span.start;
            position += count as u64;
            if let Some(tree) = self.tree().filter(|_| is_first) {
                tree.prefetch_following(leaf, (end - position) as u32);
            }
            Some((block.view(), index as usize..index as usize + count))
        })
    }

    /// The entries at the positions in `span`, as far as there are any.
    pub fn entries(&self, span: Range<u64>) -> impl Iterator<Item = Entry<'_>> {
        self.runs(span).flat_map(|(view, range)| view.entries(range))
    }

    pub fn members(&self, span: Range<u64>) -> impl Iterator<Item = &[u8]> {
        self.runs(span).flat_map(|(view, range)| view.members(range))
    }

    /// The stored form of each leaf that holds a position in `span`, and the position that follows
    /// the leaf.
    pub fn leaves(&self, span: Range<u64>) -> impl Iterator<Item = (&[u8], u64)> {
        let mut end = span.start;
        self.runs(span).map(move |(view, range)| {
            end += (view.count() - range.start) as u64;
            (view.bytes(), end)
        })
    }

    /// Adds `entry` in place of the member's present one, which is at `old`. Returns its position.
    pub fn put(&mut self, old: Option<Spot>, entry: &Entry, trash: &mut Trash) -> u64 {
        let position = match &mut self.0 {
            Shape::Tree(tree) => tree.put(old, entry, trash).into(),
            Shape::Leaf(block) => {
                if let Some(old) = old {
                    block.remove(old.index as usize);
                }
                let (Ok(index) | Err(index)) = block.view().search(entry);
                block.insert(index, entry);
                index as u64
            }
        };
        self.reshape();
        position
    }

    /// Adds `entry` in place of any that the member has.
    pub fn set(&mut self, entry: &Entry, trash: &mut Trash) -> u64 {
        self.put(self.find(&entry.member), entry, trash)
    }

    pub fn remove(&mut self, spot: Spot, trash: &mut Trash) {
        match &mut self.0 {
            Shape::Leaf(block) => block.remove(spot.index as usize),
            Shape::Tree(tree) => tree.remove(spot, trash),
        }
        self.reshape();
    }

    /// Removes `member`, and returns the words that it had.
    pub fn take(&mut self, member: &[u8], trash: &mut Trash) -> Option<Words> {
        let spot = self.find(member)?;
        let words = self.words(spot);
        self.remove(spot, trash);
        Some(words)
    }

    fn reshape(&mut self) {
        match &mut self.0 {
            Shape::Leaf(block) if balance::is_full(block.view()) => {
                let mut tree = Tree::of_leaves(vec![take(block)]).expect("members are unique");
                tree.split_if_full(0);
                self.0 = Shape::Tree(tree.into());
            }
            Shape::Tree(tree) if tree.leaves.len() == 1 => {
                self.0 = Shape::Leaf(tree.edit_leaf(0, take))
            }
            _ => {}
        }
    }

    /// How many allocations [`Ranking::allocation`] can give.
    pub fn allocations(&self) -> u32 {
        self.tree().map_or(1, |tree| tree.leaves.len() + tree.branches.len())
    }

    /// One of the small allocations, for the server's defragmenter to move. Its bytes must stay as
    /// they are.
    pub fn allocation(&mut self, number: u32) -> &mut Box<[u8]> {
        let block = match &mut self.0 {
            Shape::Leaf(block) => block,
            Shape::Tree(tree) => match number.checked_sub(tree.leaves.len()) {
                None => &mut tree.leaves[number].block,
                Some(branch) => &mut tree.branches[branch].separators,
            },
        };
        &mut block.0
    }
}
