//! Building a ranking a leaf at a time, which is how snapshots and imports load.

use super::fill::{MAX_ENTRIES, Role};
use super::hash::hash;
use super::page::{Page, Run};
use super::tree::{Tree, separator_between};
use super::{CheckedLeaf, Ranking, Shape};
use crate::engine::Trash;

#[derive(Default)]
pub struct Builder {
    pages: Vec<Page>,
}

impl Builder {
    pub fn push(&mut self, leaf: CheckedLeaf) {
        leaf.unpack(&mut self.pages);
    }

    /// `None` if the leaves are out of order, or a member has two entries.
    pub fn finish(self) -> Option<Ranking> {
        let count = self.pages.iter().map(Page::count).sum();
        let size = || self.pages.iter().map(|page| page.view().size()).sum();
        if self.pages.len() > 1 && (count > MAX_ENTRIES || !Role::OnlyLeaf.fits(count, size())) {
            return Some(Ranking(Shape::Tree(Tree::of_leaves(self.pages)?.into())));
        }
        self.pages
            .is_sorted_by(|left, right| separator_between(left, right).is_some())
            .then_some(())?;
        let page =
            Page::pack(&self.pages.iter().map(Page::run).collect::<Vec<_>>(), Role::OnlyLeaf);
        let view = page.view();
        let is_first = |(index, member)| view.find(member, hash(member)) == Some(index);
        let is_distinct = view.members(0..view.count()).enumerate().all(is_first);
        is_distinct.then_some(Ranking(Shape::Leaf(page)))
    }
}

impl Ranking {
    /// A copy of the first `count` entries, made a leaf at a time.
    pub fn first(&self, count: u64) -> Self {
        let pack = |(view, range)| Page::pack(&[Run::Of(view, range)], Role::Leaf);
        let pages = self.runs(0..count, false).map(pack).collect();
        Builder { pages }.finish().expect("a ranking's own leaves are sound")
    }

    /// Does [`Ranking::set`] for each entry of `leaf`. It is much quicker if they follow the last
    /// entry and their members are new.
    pub fn append(&mut self, leaf: CheckedLeaf, trash: &mut Trash) {
        let mut pages = Vec::new();
        leaf.unpack(&mut pages);
        for page in pages {
            let refused = match &mut self.0 {
                Shape::Tree(tree) => tree.push_leaf(page, trash).err(),
                Shape::Leaf(_) => Some(page),
            };
            if let Some(view) = refused.as_ref().map(Page::view) {
                (0..view.count()).for_each(|index| _ = self.set(&view.entry(index), trash));
            }
        }
    }
}
