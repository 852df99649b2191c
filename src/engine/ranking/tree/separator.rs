//! Choosing separators, and keeping the names of departed members out of them.
//!
//! A separator needs a member only between entries with equal words. It is then a copy of the key
//! of the entry to its right, and is renewed when that entry leaves or moves.

use super::Spot;
use super::{Link, Tree};
use crate::engine::ranking::page::{Page, View};
use crate::engine::ranking::row::Row;
use crate::engine::value::Entry;

/// A key that is greater than `left` and not greater than `right`.
fn separator(left: &Entry, right: Entry) -> Entry<'static> {
    let member = if left.words == right.words { &*right.member } else { &[] };
    Entry::new(right.words.clone(), member).into_owned()
}

/// The separator between two leaves, or `None` if they are out of order.
pub fn separator_between(left: &Page, right: &Page) -> Option<Entry<'static>> {
    let (left, right) = (left.view().entry(left.count() - 1), right.view().entry(0));
    (left.words.len() == right.words.len() && left < right).then(|| separator(&left, right))
}

impl Tree {
    /// The separator that holds a copy of the member at `spot`, if any.
    #[inline(always)]
    pub(super) fn separator_copied_from(&self, spot: Spot) -> Option<Box<Entry<'static>>> {
        if spot.index == 0 { self.named_separator_before(spot.leaf) } else { None }
    }

    #[cold]
    fn named_separator_before(&self, leaf: Link) -> Option<Box<Entry<'static>>> {
        let (_, separators, index) = self.separator_before(leaf)?;
        (!separators.member(index).is_empty()).then(|| separators.entry(index).into_owned().into())
    }

    /// The branch that has the separator just left of a leaf, its separators, and the index of that
    /// one. The first leaf has none.
    fn separator_before(&self, mut link: Link) -> Option<(u32, View<'_>, usize)> {
        while !link.is_root() {
            let up = self.branches[link.parent()].up;
            if let Some(index) = link.slot().checked_sub(1) {
                return Some((link.parent(), self.separators(up).view(), index));
            }
            link = up;
        }
        None
    }

    /// Replaces `stale`, if it is still a separator, with one that suits the entry now to its right.
    #[cold]
    pub(super) fn renew_separator(&mut self, stale: &Entry) {
        let leaf = self.descend(&Row::of(stale)).link;
        let Some((node, separators, index)) = self.separator_before(leaf) else { return };
        if separators.entry(index) == *stale {
            let fresh = separator(stale, self.page(leaf).view().entry(0));
            self.replace_separator(node, index, &fresh);
        }
    }
}
