//! The invariants of a tree, as a validator for tests.

use super::Spot;
use super::branch::FANOUT;
use super::{Link, Tree};
use crate::engine::ranking::hash::hash;
use crate::engine::ranking::page::{Checked, Page, ensure};
use crate::engine::value::Entry;

/// The separators to the left and to the right of a node.
type Bounds<'a> = (Option<&'a Entry<'a>>, Option<&'a Entry<'a>>);

/// What a walk over the tree has met.
#[derive(Default)]
struct Tally {
    leaves: u32,
    branches: u32,
    bytes: usize,
}

fn entries_within<'a>(page: &'a Page, (low, high): Bounds) -> Checked<Vec<Entry<'a>>> {
    let entries: Vec<_> = (0..page.count()).map(|index| page.view().entry(index)).collect();
    let within = |entry| low.is_none_or(|low| low <= entry) && high.is_none_or(|high| entry < high);
    ensure(entries.iter().all(within), "entries lie between their separators")?;
    Ok(entries)
}

impl Tree {
    pub fn check(&self) -> Checked {
        let mut tally = Tally::default();
        let len = self.check_branch(self.root, Link::ROOT, (None, None), &mut tally)?;
        let numbers = tally.leaves + self.leaves.unused().len() as u32;
        ensure(len == self.len, "the length counts every entry")?;
        ensure(numbers == self.leaves.len(), "every leaf hangs in the tree")?;
        ensure(
            self.leaves.unused().iter().all(|&leaf| self.leaves.link(leaf).is_root()),
            "unused numbers have no link",
        )?;
        ensure(tally.branches == self.branches.len(), "every branch hangs in the tree")?;
        // A clone has less spare capacity than it counts.
        ensure(self.sum_other_bytes() <= self.other_bytes, "all memory is counted")?;
        ensure(tally.bytes == self.page_bytes, "the byte count is exact")
    }

    fn check_branch(&self, node: u32, up: Link, bounds: Bounds, tally: &mut Tally) -> Checked<u32> {
        let (branch, page) = (&self.branches[node], self.separators(up));
        let len = usize::from(branch.len);
        page.check()?;
        let separators = entries_within(page, bounds)?;
        ensure(!page.view().has_payloads(), "separators have no payloads")?;
        ensure(branch.up == up, "a branch knows where it hangs")?;
        ensure(separators.len() + 1 == len, "separators stand between children")?;
        tally.branches += 1;
        tally.bytes += page.capacity();
        let mut count = 0;
        for (slot, &child) in branch.children[..len].iter().enumerate() {
            ensure(branch.starts[slot] == count, "a branch counts its children's entries")?;
            let link = Link::new(node, slot);
            let low = separators.get(slot.wrapping_sub(1)).or(bounds.0);
            let bounds = (low, separators.get(slot).or(bounds.1));
            count += if branch.height == 1 {
                self.check_leaf(child, link, bounds, tally)?
            } else {
                ensure(self.branches[child].height + 1 == branch.height, "leaves are level")?;
                self.check_branch(child, link, bounds, tally)?
            };
        }
        ensure(
            branch.starts[len..].iter().all(|&start| start == count),
            "unused slots have the total",
        )?;
        ensure(
            (len..FANOUT).all(|slot| branch.pages[slot].capacity() == 0),
            "unused slots have no page",
        )?;
        Ok(count)
    }

    fn check_leaf(
        &self,
        number: u32,
        leaf: Link,
        bounds: Bounds,
        tally: &mut Tally,
    ) -> Checked<u32> {
        let page = self.page(leaf);
        page.check_leaf()?;
        ensure(self.leaves.link(number) == leaf, "a leaf's number leads to it")?;
        ensure((number == 0) == (tally.leaves == 0), "leaf 0 is the first")?;
        let entries = entries_within(page, bounds)?;
        let is_current = bounds.0.is_none_or(|low| low.member.is_empty() || *low == entries[0]);
        ensure(is_current, "a separator names only the entry to its right")?;
        for (entry, index) in entries.iter().zip(0..) {
            let found = self.find(&entry.member, hash(&entry.member));
            ensure(found == Some(Spot { leaf, index }), "the index finds every member")?;
        }
        tally.leaves += 1;
        tally.bytes += page.capacity();
        Ok(page.count() as u32)
    }
}

#[test]
fn the_validator_names_what_is_broken() {
    use crate::engine::ranking::hash::hash;
    use crate::engine::ranking::{Ranking, Shape};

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
        broken(|tree| tree.branches[0].starts[1] += 1),
        "a branch counts its children's entries"
    );
    assert_eq!(
        broken(|tree| tree.leaves.set(1, Link(0), &Page::default())),
        "a leaf's number leads to it"
    );
    assert_eq!(broken(|tree| tree.index.remove(hash(&[0; 8]), 0)), "the index finds every member");
}
