//! Building a tree from whole leaves, and adding whole leaves at its end.

use super::Tree;
use super::balance::{Child, SEPARATOR_BYTES};
use super::branch::FANOUT;
use super::directory::Directory;
use super::separator::separator_between;
use crate::engine::Trash;
use crate::engine::ranking::fill::Role;
use crate::engine::ranking::index::Index;
use crate::engine::ranking::page::{Page, Run};
use crate::engine::ranking::row::Row;
use crate::engine::value::Entry;

impl Tree {
    /// `None` if the pages are out of order, or a member has two entries. None of them is empty.
    pub fn of_leaves(pages: Vec<Page>) -> Option<Self> {
        let separators = pages.array_windows().map(|[left, right]| separator_between(left, right));
        let separators = separators.collect::<Option<_>>()?;
        let len = pages.iter().map(Page::count).sum::<usize>().try_into().ok()?;
        let mut tree = Self {
            leaves: Directory::near(&pages[0]),
            branches: Default::default(),
            root: 0,
            root_page: Page::default(),
            len,
            index: index_of(&pages, len)?,
            page_bytes: 0,
            other_bytes: 0,
        };
        let leaf = |page: Page| Child {
            number: tree.leaves.new_number(),
            count: page.count() as u32,
            page,
        };
        let leaves = pages.into_iter().map(leaf).collect();
        tree.raise(leaves, separators);
        tree.other_bytes = tree.sum_other_bytes();
        Some(tree)
    }

    /// Builds the branches over `level`, given what separates each node from the next.
    fn raise(&mut self, mut level: Vec<Child>, mut separators: Vec<Entry>) {
        for height in 1.. {
            let (mut parents, mut above) = (Vec::new(), Vec::new());
            let (mut nodes, mut rest) = (level.into_iter(), &separators[..]);
            while nodes.len() > 0 {
                let (inner, outer) = rest.split_at(branch_len(rest) - 1);
                let runs: Vec<_> = inner.iter().map(|key| Run::One(Row::of(key))).collect();
                let children = nodes.by_ref().take(inner.len() + 1).collect();
                parents.push(self.add_branch(
                    height,
                    children,
                    Page::pack(&runs, Role::Separators),
                ));
                above.extend(outer.first().cloned());
                rest = outer.get(1..).unwrap_or_default();
            }
            if parents.len() == 1 {
                return self.set_root(parents.remove(0));
            }
            (level, separators) = (parents, above);
        }
    }

    /// Adds `page` as the last leaf. Gives it back unless its entries follow all others and their
    /// members are new and distinct.
    pub fn push_leaf(&mut self, page: Page, trash: &mut Trash) -> Result<(), Page> {
        let (view, last) = (page.view(), self.spot_at(self.len - 1).leaf);
        let hashes = self.index.hash_leaf(view);
        let is_new = |(index, &hash)| {
            let member = view.member(index);
            let holds = |leaf| self.page(self.leaves.link(leaf)).view().find(member, hash);
            view.find(member, hash) == Some(index) && self.index.find(hash, holds).is_none()
        };
        let Some(separator) = separator_between(self.page(last), &page)
            .filter(|_| self.index.has_room_for_leaf() && hashes.iter().enumerate().all(is_new))
        else {
            return Err(page);
        };
        let (number, count) = (self.leaves.new_number(), hashes.len());
        hashes.iter().for_each(|&hash| self.index.insert(hash, number));
        self.count(last, count as i32);
        self.hang_after(last, Child { number, count: count as u32, page }, &separator);
        self.other_bytes = self.sum_other_bytes();
        // The index must keep ahead of the new members.
        (0..count.div_ceil(2)).for_each(|_| self.resize_index(trash));
        Ok(())
    }
}

/// How many children the next branch takes, of the nodes that `separators` stand between. Some room
/// is left, or the first writes after a load would all split branches.
fn branch_len(separators: &[Entry]) -> usize {
    let nodes = separators.len() + 1;
    let mut bytes = 0;
    let short = separators.iter().take(FANOUT).take_while(|separator| {
        bytes += separator.member.len();
        bytes < SEPARATOR_BYTES / 2
    });
    let len = nodes.div_ceil(nodes.div_ceil(FANOUT * 7 / 8)).min(short.count().max(1) + 1);
    // A single node cannot make a branch of its own.
    if len + 1 == nodes { nodes } else { len }
}

/// The index of leaves that are numbered in order, or `None` if a member has two entries.
fn index_of(pages: &[Page], len: u32) -> Option<Index> {
    let mut index = Index::new(len.into(), pages.len() as u32);
    for (page, number) in pages.iter().zip(0..) {
        let view = page.view();
        for (at, &hash) in index.hash_leaf(view).iter().enumerate() {
            let earlier = index.find(hash, |other| {
                let found = pages[other as usize].view().find(view.member(at), hash)?;
                ((other, found) != (number, at)).then_some(())
            });
            earlier.is_none().then(|| index.insert(hash, number))?;
        }
    }
    Some(index)
}
