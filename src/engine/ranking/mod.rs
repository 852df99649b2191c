//! A ranking: entries in order, found by member, by key or by position.
//!
//! ```text
//!   member ──hash──▶ index               branch   counts, and the pages of its children
//!                      │ leaf number      ▲   ╲
//!                      ▼                 ╱     ▼
//!                  directory ────────────     leaf    a page of entries, members included
//! ```
//!
//! It is a counted B+ tree with a hash index. A rank is one probe of the index, one leaf, and a climb
//! through counts that are mostly in cache. An entry that moves a short way stays in its leaf, and
//! then neither the index nor any count changes. A ranking that fits in one leaf is just that leaf,
//! with no tree and no index.
//!
//! The rejected design is a sorted set's: a node for each member, which a hash table and an ordered
//! structure both point to. Its members never move, but the pointers alone take more memory than a
//! whole entry does here, and every step of a search is a cache miss. The price of packing members
//! into leaves is that the index must be told when they change leaves.
//!
//! A ranking knows keys as words and bytes, not as scores. All keys of one ranking, and those that
//! it is searched for, have equally many words. When an entry leaves, its bytes are overwritten.

mod batch;
mod build;
mod bytes;
mod field;
mod fill;
mod hash;
mod index;
mod page;
mod prefetch;
mod row;
mod scan;
mod stored;
mod tree;

use std::borrow::Cow;
use std::mem::take;
use std::ops::RangeInclusive;

pub use build::Builder;
use fill::Role;
pub use hash::Hashed;
use hash::hash;
use page::Page;
use row::Row;
pub use row::{MAX_MEMBER_BYTES, MAX_PAYLOAD_BYTES, MAX_WORDS};
pub use stored::CheckedLeaf;
pub use tree::{CACHED_ENTRIES, SIDE_BY_SIDE, Spot};
use tree::{Link, Tree};

use super::Trash;
use super::value::{Entry, Words};

#[derive(Clone, Default)]
pub struct Ranking(Shape);

#[derive(Clone)]
enum Shape {
    Leaf(Page),
    Tree(Box<Tree>),
}

const _: () = assert!(size_of::<Ranking>() == 16);

impl Default for Shape {
    fn default() -> Self {
        Self::Leaf(Page::default())
    }
}

impl Ranking {
    #[inline]
    pub fn len(&self) -> u64 {
        match &self.0 {
            Shape::Leaf(page) => page.count() as u64,
            Shape::Tree(tree) => tree.len().into(),
        }
    }

    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The heap memory that it holds.
    #[inline]
    pub fn bytes(&self) -> usize {
        match &self.0 {
            Shape::Leaf(page) => page.capacity(),
            Shape::Tree(tree) => tree.bytes(),
        }
    }

    #[inline(always)]
    fn tree(&self) -> Option<&Tree> {
        match &self.0 {
            Shape::Leaf(_) => None,
            Shape::Tree(tree) => Some(tree),
        }
    }

    #[inline(always)]
    fn page(&self, leaf: Link) -> &Page {
        match &self.0 {
            Shape::Leaf(page) => page,
            Shape::Tree(tree) => tree.page(leaf),
        }
    }

    #[inline(never)]
    pub fn find(&self, member: &[u8]) -> Option<Spot> {
        self.find_hashed(Hashed::new(member))
    }

    #[inline(always)]
    pub fn find_hashed(&self, Hashed { member, hash }: Hashed) -> Option<Spot> {
        match &self.0 {
            Shape::Leaf(page) => {
                Some(Spot { leaf: Link::ROOT, index: page.find(member, hash)? as u32 })
            }
            Shape::Tree(tree) => tree.find(member, hash),
        }
    }

    #[inline(always)]
    pub fn words(&self, spot: Spot) -> Words {
        self.page(spot.leaf).filled().words(spot.index as usize)
    }

    /// Puts an entry's words into `words`, which spares a move, and returns its payload.
    #[inline(always)]
    pub fn read(&self, spot: Spot, words: &mut Words) -> &[u8] {
        let (view, index) = (self.page(spot.leaf).filled(), spot.index as usize);
        *words = view.words(index);
        view.member_and_payload(index).1
    }

    #[inline(always)]
    pub fn words_and_payload(&self, spot: Spot) -> (Words, &[u8]) {
        let mut words = Words::new();
        let payload = self.read(spot, &mut words);
        (words, payload)
    }

    pub fn entry(&self, spot: Spot) -> Entry<'_> {
        self.page(spot.leaf).filled().entry(spot.index as usize)
    }

    /// The entry of `member`, which is at `spot`, in a form that outlasts changes to the ranking.
    #[inline(always)]
    pub fn copy_entry<'m>(&self, spot: Spot, member: &'m [u8]) -> Entry<'m> {
        let (words, payload) = self.words_and_payload(spot);
        let payload =
            if payload.is_empty() { Cow::Borrowed(&[][..]) } else { payload.to_vec().into() };
        Entry { words, member: member.into(), payload }
    }

    /// How many entries precede the one at `spot`.
    #[inline]
    pub fn position(&self, spot: Spot) -> u64 {
        self.tree().map_or(spot.index, |tree| tree.position(spot)).into()
    }

    /// The spot of the entry at `position`, which is below the length.
    pub fn spot_at(&self, position: u64) -> Spot {
        let index = position as u32;
        self.tree().map_or(Spot { leaf: Link::ROOT, index }, |tree| tree.spot_at(index))
    }

    pub fn at(&self, position: u64) -> Option<Entry<'_>> {
        (position < self.len()).then(|| self.entry(self.spot_at(position)))
    }

    /// How many entries are less than `key`.
    pub fn count_before(&self, key: &Entry) -> u64 {
        let key = &Row::of(key);
        match &self.0 {
            Shape::Leaf(page) => page.count_before(key),
            Shape::Tree(tree) => {
                let descent = tree.descend(key);
                u64::from(descent.passed) + descent.page.count_before(key)
            }
        }
    }

    /// Whether [`Ranking::count_before`] is among `counts`. If they are many, the leaf need not be read.
    pub fn is_count_before_within(&self, key: &Entry, counts: RangeInclusive<u64>) -> bool {
        let Some(tree) = self.tree() else { return counts.contains(&self.count_before(key)) };
        let key = &Row::of(key);
        let (leaf, positions) = tree.leaf_and_positions(key);
        let [first, end] = [positions.start, positions.end].map(u64::from);
        counts.contains(&first) && counts.contains(&end) || {
            leaf.prefetch_leaf();
            counts.contains(&(first + leaf.count_before(key)))
        }
    }

    /// Adds `entry` in place of the member's present one, which is at `old`. Returns its position.
    /// The entry is within [`MAX_WORDS`], [`MAX_MEMBER_BYTES`] and [`MAX_PAYLOAD_BYTES`].
    #[inline(always)]
    pub fn put(&mut self, old: Option<Spot>, entry: &Entry, trash: &mut Trash) -> u64 {
        let row = &Row::of(entry);
        let Shape::Tree(tree) = &mut self.0 else { return self.put_in_leaf(old, row, trash) };
        let position = match old {
            Some(old) => tree.replace(old, row, trash),
            None => tree.add(row, trash),
        };
        self.shed_tree();
        position.into()
    }

    #[inline(never)]
    fn put_in_leaf(&mut self, old: Option<Spot>, row: &Row, trash: &mut Trash) -> u64 {
        let Shape::Leaf(page) = &mut self.0 else { unreachable!("the caller has checked") };
        if let Some(old) = old.map(|old| old.index as usize) {
            if let Some(index) = page.try_replace(old, row, page.filled().probe(row.words)) {
                return index as u64;
            }
            page.remove(old, Role::OnlyLeaf);
        }
        match page.insert(row, hash(row.member), Role::OnlyLeaf) {
            Some(index) => index as u64,
            None => {
                // The leaf is too full for a tree as well, so adding the row splits it.
                let mut tree = Tree::of_leaves(vec![take(page)]).expect("members are distinct");
                let position = tree.add(row, trash);
                self.0 = Shape::Tree(tree.into());
                self.shed_tree();
                position.into()
            }
        }
    }

    /// Adds `entry` in place of any that the member has.
    pub fn set(&mut self, entry: &Entry, trash: &mut Trash) -> u64 {
        self.put(self.find(&entry.member), entry, trash)
    }

    pub fn remove(&mut self, spot: Spot, trash: &mut Trash) {
        match &mut self.0 {
            Shape::Leaf(page) => page.remove(spot.index as usize, Role::OnlyLeaf),
            Shape::Tree(tree) => tree.remove(spot, trash),
        }
        self.shed_tree();
    }

    /// Removes `member`, and returns the words that it had.
    pub fn take(&mut self, member: &[u8], trash: &mut Trash) -> Option<Words> {
        let spot = self.find(member)?;
        let words = self.words(spot);
        self.remove(spot, trash);
        Some(words)
    }

    /// Replaces a tree of one leaf with that leaf.
    #[inline(always)]
    fn shed_tree(&mut self) {
        #[cold]
        fn shed(shape: &mut Shape) {
            if let Shape::Tree(tree) = shape {
                *shape = Shape::Leaf(Page::pack(&[tree.first_leaf().run()], Role::OnlyLeaf));
            }
        }
        if self.tree().is_some_and(Tree::has_one_leaf) {
            shed(&mut self.0);
        }
    }

    /// How many allocations [`Ranking::allocation`] can give.
    pub fn allocations(&self) -> u32 {
        self.tree().map_or(1, Tree::allocations)
    }

    /// One of the small allocations, for the server's defragmenter to move. It may be empty. Its
    /// bytes must stay as they are, since pages are read without bounds checks.
    pub fn allocation(&mut self, number: u32) -> &mut Box<[u8]> {
        match &mut self.0 {
            Shape::Leaf(page) => &mut page.0,
            Shape::Tree(tree) => &mut tree.allocation(number).0,
        }
    }

    /// Names the first broken invariant. It is a validator for tests.
    pub fn check(&self) -> Result<(), &'static str> {
        match &self.0 {
            Shape::Leaf(page) if page.capacity() == 0 => Ok(()),
            Shape::Leaf(page) => page.check_leaf(),
            Shape::Tree(tree) => tree.check(),
        }
    }
}
