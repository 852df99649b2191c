//! Reading entries in order.

use std::ops::Range;

use super::page::View;
use super::{Ranking, Spot, stored};
use crate::engine::value::Entry;

impl Ranking {
    /// The leaves that hold the positions in `span`, each with its share of them.
    #[inline(always)]
    pub(super) fn runs(
        &self,
        span: Range<u64>,
        reversed: bool,
    ) -> impl Iterator<Item = (View<'_>, Range<usize>)> {
        let (mut rest, mut is_first) = (span.start..span.end.min(self.len()), true);
        std::iter::from_fn(move || {
            let prefetch = std::mem::take(&mut is_first);
            (!rest.is_empty()).then(|| self.take_run(&mut rest, reversed, prefetch))
        })
    }

    /// Takes the positions of one leaf from the start of `rest`, or from its end if `reversed`.
    fn take_run(
        &self,
        rest: &mut Range<u64>,
        reversed: bool,
        is_first: bool,
    ) -> (View<'_>, Range<usize>) {
        let Spot { leaf, index } = self.spot_at(if reversed { rest.end - 1 } else { rest.start });
        let (page, index, wanted) =
            (self.page(leaf), index as usize, (rest.end - rest.start) as usize);
        page.prefetch();
        let range = if reversed {
            (index + 1).saturating_sub(wanted)..index + 1
        } else {
            index..page.count().min(index + wanted)
        };
        if reversed {
            rest.end -= range.len() as u64;
        } else {
            rest.start += range.len() as u64;
        }
        if let Some(tree) = self.tree().filter(|_| is_first && wanted > range.len()) {
            tree.prefetch_beside(leaf, (wanted - range.len()) as u32, reversed);
        }
        (page.filled(), range)
    }

    /// Gives `visit` the words, member and payload of each entry at the positions in `span`, as far
    /// as there are any. If `reversed`, the last of them comes first.
    #[inline(always)]
    pub fn for_each_row(
        &self,
        span: Range<u64>,
        reversed: bool,
        mut visit: impl FnMut(&[u64], &[u8], &[u8]),
    ) {
        for (view, range) in self.runs(span, reversed) {
            view.for_each_row(
                range,
                reversed,
                #[inline(always)]
                |words, member, payload| visit(words, member, payload),
            );
        }
    }

    /// The entries at the positions in `span`, as far as there are any.
    pub fn entries(&self, span: Range<u64>) -> impl Iterator<Item = Entry<'_>> {
        self.runs(span, false).flat_map(|(view, range)| range.map(move |index| view.entry(index)))
    }

    pub fn members(&self, span: Range<u64>) -> impl Iterator<Item = &[u8]> {
        self.runs(span, false).flat_map(|(view, range)| view.members(range))
    }

    /// The memory of each leaf that holds a position in `span`, and the position that follows the
    /// leaf. Leaves with equal bytes have equal entries and payloads. The bytes are not for storing.
    pub fn leaves(&self, span: Range<u64>) -> impl Iterator<Item = (&[u8], u64)> {
        let (mut position, end) = (span.start, span.end.min(self.len()));
        // These leaves are read often and from start to end, so loading them ahead would only cost.
        std::iter::from_fn(move || {
            let spot = (position < end).then(|| self.spot_at(position))?;
            let page = self.page(spot.leaf);
            position += page.count() as u64 - u64::from(spot.index);
            Some((&page.0[..], position))
        })
    }

    /// Appends the stored form of the entries from `position`, which is below the length, to the end
    /// of their leaf: less than 64 KB. Returns the position after them.
    /// [`super::CheckedLeaf::parse`] reads it back.
    pub fn save_leaf(&self, position: u64, out: &mut Vec<u8>) -> u64 {
        let mut rest = position..self.len();
        let (view, range) = self.take_run(&mut rest, false, true);
        stored::save(view, range, out);
        rest.start
    }
}
