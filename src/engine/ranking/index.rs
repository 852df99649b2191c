//! The member index: a [`Table`] that is replaced, a few leaves at a time, when its size no longer
//! suits.
//!
//! Slots hold too little of a hash to be moved between tables, so a new table is filled from the
//! leaves. While that goes on, a leaf's number says which table has its members.

use std::hash::{BuildHasher, Hasher};

use foldhash::quality::RandomState;
use smallvec::SmallVec;

use super::block::View;
use super::table::{Blank, Table};
use crate::engine::Trash;

/// Loads, in percent: a new table's, and those at which it is replaced.
const FRESH: u64 = 60;
const FULL: u64 = 85;
const SPARSE: u64 = 35;
/// Members moved by one write. At this pace neither table can fill before the move is over.
const STEP: usize = 128;
/// Bytes of the next table that one write clears: enough for about 18 full leaves.
const CLEARED: usize = 8 << 10;
/// A table smaller than this is quicker to free than to hand to another thread.
const TRASH_BYTES: usize = 1 << 20;

#[derive(Clone)]
pub struct Index {
    hasher: RandomState,
    table: Table,
    /// What will replace `table`, once it is cleared.
    next: Option<Box<Blank>>,
    /// The table being emptied. It has the members of the leaves numbered below `unmoved`.
    old: Option<Box<Table>>,
    unmoved: u32,
}

fn blank_for(members: u64) -> Blank {
    Blank::new(members * 100 / FRESH + 16)
}

fn table_from(blank: Blank, leaves: u32) -> Table {
    // A write adds at most one leaf and moves at least two, so the leaves cannot double meanwhile.
    blank.into_table(2 * u64::from(leaves) + 4)
}

impl Index {
    pub fn new(members: u64, leaves: u32) -> Self {
        Self {
            hasher: RandomState::default(),
            table: table_from(blank_for(members), leaves),
            next: None,
            old: None,
            unmoved: 0,
        }
    }

    pub fn bytes(&self) -> usize {
        self.table.bytes()
            + self.next.as_ref().map_or(0, |next| next.bytes())
            + self.old.as_ref().map_or(0, |old| old.bytes())
    }

    pub fn hash(&self, member: &[u8]) -> u64 {
        let mut hasher = self.hasher.build_hasher();
        hasher.write(member);
        hasher.finish()
    }

    /// Hashes `members` and starts loading their buckets.
    pub fn hash_all<'a>(&self, members: impl Iterator<Item = &'a [u8]>) -> SmallVec<[u64; 64]> {
        members.map(|member| self.hash(member)).inspect(|&hash| self.prefetch(hash)).collect()
    }

    pub fn prefetch(&self, hash: u64) {
        self.table.prefetch(hash);
        if let Some(old) = &self.old {
            old.prefetch(hash);
        }
    }

    /// See [`Table::find`].
    pub fn find<T>(&self, hash: u64, mut confirm: impl FnMut(u32) -> Option<T>) -> Option<T> {
        let Some(old) = &self.old else {
            return self.table.find(hash, confirm);
        };
        old.prefetch(hash);
        self.table.find(hash, &mut confirm).or_else(|| old.find(hash, confirm))
    }

    fn table_of(&mut self, leaf: u32) -> &mut Table {
        match &mut self.old {
            Some(old) if leaf < self.unmoved => old,
            _ => &mut self.table,
        }
    }

    pub fn insert(&mut self, hash: u64, leaf: u32) {
        self.table_of(leaf).insert(hash, leaf);
    }

    pub fn remove(&mut self, hash: u64, leaf: u32) {
        self.table_of(leaf).remove(hash, leaf);
    }

    pub fn relabel(&mut self, hash: u64, from: u32, to: u32) {
        if (from < self.unmoved) == (to < self.unmoved) {
            self.table_of(from).relabel(hash, from, to);
        } else {
            self.remove(hash, from);
            self.insert(hash, to);
        }
    }

    /// Notes that all of `block` has gone from one leaf to another.
    pub fn relabel_all(&mut self, block: View, from: u32, to: u32) {
        if block.count() > 0 {
            for hash in self.hash_all(block.members(0..block.count())) {
                self.relabel(hash, from, to);
            }
        }
    }

    /// Leaves room for the leaves that can be added while the next table is cleared.
    fn suits(&self, members: u64, leaves: u32) -> bool {
        let (load, slots) = (members * 100, self.table.slots());
        let sparse = load < SPARSE * slots && slots > 128;
        !sparse && load <= FULL * slots && leaves + leaves / 16 < self.table.leaves()
    }

    /// Starts or continues a change of size. Must follow every write.
    pub fn resize<'a>(
        &mut self,
        members: u64,
        leaves: u32,
        leaf: impl Fn(u32) -> View<'a>,
        trash: &mut Trash,
    ) {
        if self.old.is_none() {
            if self.next.is_none() && !self.suits(members, leaves) {
                self.next = Some(blank_for(members).into());
            }
            let Some(next) = self.next.take_if(|next| next.clear(CLEARED)) else { return };
            self.old = Some(std::mem::replace(&mut self.table, table_from(*next, leaves)).into());
            self.unmoved = leaves;
        }
        self.unmoved = self.unmoved.min(leaves);
        let mut moved = 0;
        while moved < STEP && self.unmoved > 0 {
            let number = self.unmoved - 1;
            let block = leaf(number);
            let hashes = self.hash_all(block.members(0..block.count()));
            hashes.iter().for_each(|&hash| self.remove(hash, number));
            self.unmoved = number;
            hashes.iter().for_each(|&hash| self.insert(hash, number));
            moved += hashes.len();
        }
        let emptied = self.old.take_if(|_| self.unmoved == 0);
        if let Some(old) = emptied.filter(|old| old.bytes() >= TRASH_BYTES) {
            trash.push(old);
        }
    }
}
