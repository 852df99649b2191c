//! The member index: a [`Table`] that is replaced, a few leaves at a time, when its size no longer
//! suits.
//!
//! Slots hold too little of a hash to be moved between tables, so a new table is filled from the
//! leaves. While that goes on, a leaf's number says which table has its members.

mod table;

use std::ops::Range;

use arrayvec::ArrayVec;
use table::{Blank, Table};

use super::fill::MAX_ENTRIES;
use super::hash::hash;
use super::page::View;
use crate::engine::Trash;

/// Loads, in percent: a new table's, and those at which it is replaced.
const FRESH: u64 = 73;
const FULL: u64 = 91;
const SPARSE: u64 = 35;
/// Members that one write copies to the new table. Until all are, both tables take memory.
const STEP: usize = 128;
/// The same for a table that outgrows the cache, where a batch of writes would otherwise stall.
const LARGE_STEP: usize = 32;
const LARGE_MEMBERS: u64 = 1 << 21;
/// Bytes of the next table that one write clears. In a virtual machine, a fresh page can take 50 µs.
const CLEARED: usize = 1 << 10;
/// More slots and leaf numbers than one write can take. If a table has fewer left, its replacement
/// cannot wait. At the pace above, that happens only to small tables.
const SLOT_RESERVE: u64 = 8 * MAX_ENTRIES as u64;
const LEAF_RESERVE: u32 = 16;
/// A table smaller than this is quicker to free than to hand to another thread.
const TRASH_BYTES: usize = 1 << 20;

#[derive(Clone)]
pub struct Index {
    table: Table,
    /// What will replace `table`, once it is cleared.
    next: Option<Box<Blank>>,
    /// The table being replaced. It counts only for the leaves numbered below `uncopied`.
    old: Option<Box<Table>>,
    uncopied: u32,
    /// The numbers of members that `table` suits. It is empty while the table is being replaced.
    suits: Range<u64>,
}

fn blank_for(members: u64) -> Blank {
    Blank::new(members * 100 / FRESH + 16)
}

fn table_from(blank: Blank, leaves: u32) -> Table {
    blank.into_table(2 * u64::from(leaves + LEAF_RESERVE))
}

fn members_for(table: &Table) -> Range<u64> {
    let least = if table.slots() > 128 { SPARSE * table.slots() / 100 } else { 0 };
    least..FULL * table.slots() / 100 + 1
}

impl Index {
    pub fn new(members: u64, leaves: u32) -> Self {
        let table = table_from(blank_for(members), leaves);
        Self { suits: members_for(&table), table, next: None, old: None, uncopied: 0 }
    }

    pub fn bytes(&self) -> usize {
        self.table.bytes()
            + self.next.as_ref().map_or(0, |next| next.bytes())
            + self.old.as_ref().map_or(0, |old| old.bytes())
    }

    /// Adds the hashes of the members in `range` of a leaf, and starts loading their buckets.
    #[inline(always)]
    pub fn hash_all<const MOST: usize>(
        &self,
        leaf: View,
        range: Range<usize>,
        hashes: &mut ArrayVec<u64, MOST>,
    ) {
        let first = hashes.len();
        leaf.for_each_member(
            range,
            #[inline(always)]
            |member| hashes.push(hash(member)),
        );
        hashes[first..].iter().for_each(|&hash| self.prefetch(hash));
    }

    /// [`Index::hash_all`] for a whole leaf.
    pub fn hash_leaf(&self, leaf: View) -> ArrayVec<u64, MAX_ENTRIES> {
        let mut hashes = ArrayVec::new();
        self.hash_all(leaf, 0..leaf.count(), &mut hashes);
        hashes
    }

    #[inline(always)]
    pub fn prefetch(&self, hash: u64) {
        self.table.prefetch(hash);
        if let Some(old) = &self.old {
            old.prefetch(hash);
        }
    }

    /// See [`Table::find`].
    #[inline(always)]
    pub fn find<T>(&self, hash: u64, mut confirm: impl FnMut(u32) -> Option<T>) -> Option<T> {
        match &self.old {
            None => self.table.find(hash, u32::MAX, &mut confirm),
            Some(old) => self.find_in_both(old, hash, confirm),
        }
    }

    #[cold]
    fn find_in_both<T>(
        &self,
        old: &Table,
        hash: u64,
        mut confirm: impl FnMut(u32) -> Option<T>,
    ) -> Option<T> {
        old.prefetch(hash);
        let mut tables = [(&self.table, u32::MAX), (old, self.uncopied)].into_iter();
        tables.find_map(|(table, leaves)| table.find(hash, leaves, &mut confirm))
    }

    #[inline(always)]
    fn table_of(&mut self, leaf: u32) -> &mut Table {
        match &mut self.old {
            Some(old) if leaf < self.uncopied => old,
            _ => &mut self.table,
        }
    }

    pub fn insert(&mut self, hash: u64, leaf: u32) {
        self.table_of(leaf).insert(hash, leaf);
    }

    pub fn remove(&mut self, hash: u64, leaf: u32) {
        self.table_of(leaf).remove(hash, leaf);
    }

    /// Notes that a member has gone from one leaf to another.
    #[inline(always)]
    pub fn relabel(&mut self, hash: u64, from: u32, to: u32) {
        if (from < self.uncopied) == (to < self.uncopied) {
            self.table_of(from).relabel(hash, from, to);
        } else {
            self.remove(hash, from);
            self.insert(hash, to);
        }
    }

    /// Notes that the members with these hashes have gone from one leaf to another.
    pub fn relabel_all(&mut self, hashes: &[u64], from: u32, to: u32) {
        if self.old.is_none() {
            hashes.iter().for_each(|&hash| self.table.relabel(hash, from, to));
        } else {
            hashes.iter().for_each(|&hash| self.relabel(hash, from, to));
        }
    }

    /// Whether a whole leaf of new members can be added in one write.
    pub fn has_room_for_leaf(&self) -> bool {
        self.table.free_slots() > SLOT_RESERVE
    }

    /// Whether [`Index::resize`] has work to do.
    #[inline(always)]
    pub fn needs_resize(&self, members: u32, leaves: u32) -> bool {
        !self.suits.contains(&members.into())
            || leaves + leaves / 8 + LEAF_RESERVE > self.table.leaves()
    }

    /// About the leaves that [`Index::resize`] will read next.
    pub fn next_to_copy(&self) -> Range<u32> {
        const LEAVES_IN_A_STEP: u32 = 4;
        self.uncopied.saturating_sub(LEAVES_IN_A_STEP)..self.uncopied
    }

    /// Starts or continues a change of size. `leaves` is the count of leaf numbers, and `leaf` gives
    /// the leaf that has a number, if any.
    #[cold]
    pub fn resize<'a>(
        &mut self,
        members: u32,
        leaves: u32,
        leaf: impl Fn(u32) -> Option<View<'a>>,
        trash: &mut Trash,
    ) {
        loop {
            self.step(members.into(), leaves, &leaf, trash);
            let is_done = self.old.is_none() && self.next.is_none();
            self.suits = if is_done { members_for(&self.table) } else { 0..0 };
            let is_urgent = leaves + LEAF_RESERVE > self.table.leaves()
                || self.table.free_slots() < SLOT_RESERVE
                || self.old.as_ref().is_some_and(|old| old.free_slots() < SLOT_RESERVE);
            if !(is_urgent && self.needs_resize(members, leaves)) {
                return;
            }
        }
    }

    fn step<'a>(
        &mut self,
        members: u64,
        leaves: u32,
        leaf: impl Fn(u32) -> Option<View<'a>>,
        trash: &mut Trash,
    ) {
        if self.old.is_none() {
            self.next.get_or_insert_with(|| blank_for(members).into());
            let Some(next) = self.next.take_if(|next| next.clear(CLEARED)) else { return };
            self.old = Some(std::mem::replace(&mut self.table, table_from(*next, leaves)).into());
            self.uncopied = leaves;
        }
        self.uncopied = self.uncopied.min(leaves);
        let mut hashes = ArrayVec::<_, { STEP + MAX_ENTRIES }>::new();
        let mut ends = ArrayVec::<_, STEP>::new();
        let step = if members < LARGE_MEMBERS { STEP } else { LARGE_STEP };
        while hashes.len() < step && self.uncopied > 0 && !ends.is_full() {
            self.uncopied -= 1;
            if let Some(view) = leaf(self.uncopied) {
                view.for_each_member(
                    0..view.count(),
                    #[inline(always)]
                    |member| hashes.push(hash(member)),
                );
            }
            ends.push((hashes.len(), self.uncopied));
        }
        hashes.iter().for_each(|&hash| self.table.prefetch(hash));
        let mut start = 0;
        for (end, number) in ends {
            self.table.insert_all(&hashes[start..end], number);
            start = end;
        }
        let replaced = self.old.take_if(|_| self.uncopied == 0);
        if let Some(old) = replaced.filter(|old| old.bytes() >= TRASH_BYTES) {
            trash.push(old);
        }
    }
}
