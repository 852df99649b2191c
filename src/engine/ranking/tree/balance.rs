//! Changing the children of branches, and splitting and merging branches.

use std::mem::take;

use super::branch::{Branch, FANOUT};
use super::{Link, Tree};
use crate::engine::ranking::fill::Role;
use crate::engine::ranking::page::{Page, Run};
use crate::engine::ranking::row::Row;
use crate::engine::value::Entry;

/// A branch splits early if its separators, which may hold long members, take more than this.
pub const SEPARATOR_BYTES: usize = 16 << 10;

/// A node that does not hang in a branch just now.
pub struct Child {
    pub number: u32,
    pub count: u32,
    pub page: Page,
}

impl Tree {
    fn take_page(&mut self, link: Link) -> Page {
        let page = take(self.page_mut(link));
        self.page_bytes -= page.capacity();
        page
    }

    pub(super) fn take_leaf(&mut self, link: Link) -> Child {
        let page = self.take_page(link);
        Child { number: self.number(link), count: page.count() as u32, page }
    }

    pub(super) fn put_page(&mut self, link: Link, page: Page) {
        self.page_bytes += page.capacity();
        *self.page_mut(link) = page;
    }

    pub(super) fn add_branch(&mut self, height: u16, children: Vec<Child>, page: Page) -> Child {
        let number = self.branches.push(Branch::new(height));
        Child { number, count: self.fill(number, children), page }
    }

    pub(super) fn set_root(&mut self, root: Child) {
        self.root = root.number;
        self.branches[root.number].up = Link::ROOT;
        self.put_page(Link::ROOT, root.page);
    }

    /// Takes a branch's children and separators out, for [`Tree::refill`] to put back.
    pub(super) fn unpack(&mut self, node: u32) -> (Vec<Child>, Page) {
        (self.take_children(node), self.take_page(self.branches[node].up))
    }

    fn take_children(&mut self, node: u32) -> Vec<Child> {
        let branch = &mut self.branches[node];
        let mut children = Vec::with_capacity(FANOUT + 1);
        children.extend((0..usize::from(branch.len).min(FANOUT)).map(|slot| {
            let page = take(&mut branch.pages[slot]);
            self.page_bytes -= page.capacity();
            Child { number: branch.children[slot], count: branch.count(slot), page }
        }));
        children
    }

    /// Hangs `children` in a branch that has none. Returns the entries under them.
    fn fill(&mut self, node: u32, children: Vec<Child>) -> u32 {
        let (branch, len, mut total) = (&mut self.branches[node], children.len(), 0);
        for (slot, child) in children.into_iter().enumerate() {
            self.page_bytes += child.page.capacity();
            (branch.starts[slot], branch.children[slot]) = (total, child.number);
            branch.pages[slot] = child.page;
            total += child.count;
        }
        branch.starts[len..].fill(total);
        branch.len = len as u16;
        self.claim_children(node);
        total
    }

    /// Tells the children of a branch where they hang.
    fn claim_children(&mut self, parent: u32) {
        for slot in 0..usize::from(self.branches[parent].len).min(FANOUT) {
            let (branch, link) = (&self.branches[parent], Link::new(parent, slot));
            let child = branch.children[slot];
            if branch.height == 1 {
                self.leaves.set(child, link, &branch.pages[slot]);
            } else {
                self.branches[child].up = link;
            }
        }
    }

    /// Replaces one of a branch's separators.
    pub(super) fn replace_separator(&mut self, node: u32, index: usize, new: &Entry) {
        let up = self.branches[node].up;
        let mut separators = self.take_page(up);
        separators.replace_separator(index, &Row::of(new));
        if separators.capacity() <= SEPARATOR_BYTES {
            return self.put_page(up, separators);
        }
        let children = self.take_children(node);
        self.refill(node, children, separators);
        self.other_bytes = self.sum_other_bytes();
    }

    /// Fills an unpacked branch, and splits it if it is too full.
    pub(super) fn refill(&mut self, node: u32, mut children: Vec<Child>, separators: Page) {
        let (Branch { height, up, .. }, view) = (&self.branches[node], separators.view());
        let (height, up, len) = (*height, *up, children.len());
        if len <= FANOUT && (len < 4 || view.size() <= SEPARATOR_BYTES) {
            self.fill(node, children);
            return self.put_page(up, separators);
        }
        let half =
            (view.middle() + 1).clamp(len.saturating_sub(FANOUT).max(2), FANOUT.min(len - 2));
        let part = |range| Page::pack(&[Run::Of(view, range)], Role::Separators);
        let right = self.add_branch(height, children.split_off(half), part(half..len - 1));
        let left =
            Child { number: node, count: self.fill(node, children), page: part(0..half - 1) };
        self.hang_pair(up, height, [left, right], &view.entry(half - 1));
    }

    /// Hangs two nodes of that `height` in place of the one at `link`, whose page has been taken.
    fn hang_pair(&mut self, link: Link, height: u16, pair: [Child; 2], separator: &Entry) {
        let separator = Row::of(separator);
        if link.is_root() {
            let root = self.add_branch(
                height + 1,
                pair.into(),
                Page::pack(&[Run::One(separator)], Role::Separators),
            );
            return self.set_root(root);
        }
        let (mut children, mut separators) = self.unpack(link.parent());
        let [left, right] = pair;
        children[link.slot()] = left;
        children.insert(link.slot() + 1, right);
        separators.insert_separator(&separator);
        self.refill(link.parent(), children, separators);
    }

    /// Hangs a new leaf after the one at `link`, which already counts the new leaf's entries.
    pub(super) fn hang_after(&mut self, link: Link, right: Child, separator: &Entry) {
        let left = self.take_leaf(link);
        self.hang_pair(link, 0, [left, right], separator);
    }

    /// Merges sparse branches from `node` upwards, and drops a root that has only one branch.
    pub(super) fn merge_branches(&mut self, mut node: u32) {
        while let Branch { up, len, .. } = self.branches[node]
            && !up.is_root()
            && (len == 1
                || usize::from(len) < FANOUT / 4 && self.page(up).capacity() < SEPARATOR_BYTES / 4)
        {
            let (parent, slot) = (up.parent(), up.slot().saturating_sub(1));
            let (mut siblings, mut above) = self.unpack(parent);
            let right = siblings.remove(slot + 1);
            let between = above.view().entry(slot).into_owned();
            above.remove(slot, Role::Separators);
            siblings[slot].count += right.count;
            let left = siblings[slot].number;
            self.refill(parent, siblings, above);

            let (mut children, first) = self.unpack(left);
            children.extend(self.take_children(right.number));
            let runs = [first.run(), Run::One(Row::of(&between)), right.page.run()];
            self.refill(left, children, Page::pack(&runs, Role::Separators));
            self.release_branch(right.number);
            let left = if left == self.branches.len() { right.number } else { left };
            node = self.branches[left].up.parent();
        }
        if let Branch { len: 1, height: 2.., .. } = self.branches[self.root] {
            let old_root = self.root;
            let only = self.take_children(old_root).remove(0);
            self.set_root(only);
            self.release_branch(old_root);
        }
    }

    /// Frees a branch that no longer hangs in the tree. The last branch takes over its number.
    fn release_branch(&mut self, number: u32) {
        self.branches.swap_remove(number);
        if number != self.branches.len() {
            match self.branches[number].up {
                Link::ROOT => self.root = number,
                up => self.branches[up.parent()].children[up.slot()] = number,
            }
            self.claim_children(number);
        }
    }

    #[inline(always)]
    pub fn has_one_leaf(&self) -> bool {
        // Two leaves always have a separator between them.
        self.root_page.capacity() == 0
    }

    pub fn first_leaf(&self) -> &Page {
        self.page(self.leaves.link(0))
    }
}
