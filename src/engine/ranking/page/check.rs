//! The invariants of a page, as a validator for tests.

use super::{Page, capacity_for, offset_mask_for, slots_at};
use crate::engine::ranking::field::Field;
use crate::engine::ranking::fill::MAX_ENTRIES;
use crate::engine::ranking::hash::hash;

pub type Checked<T = ()> = Result<T, &'static str>;

pub fn ensure(holds: bool, invariant: &'static str) -> Checked {
    holds.ok_or(invariant)
}

impl Page {
    pub fn check(&self) -> Checked {
        let view = self.view();
        let count = view.count();
        ensure((1..=MAX_ENTRIES).contains(&count), "a page is neither empty nor overfull")?;
        ensure(view.size() <= self.capacity(), "a page holds its records")?;
        ensure(self.capacity() == capacity_for(self.capacity()), "a page fills a size class")?;
        ensure(view.offset_mask() == offset_mask_for(self.capacity()), "offsets span the page")?;
        ensure(
            view.fields.iter().all(|field| Field::decode(field).is_sound()),
            "fields are sound",
        )?;
        let free = slots_at(view.fields.len()) + size_of_val(view.slots)..view.record_at(count - 1);
        ensure(view.bytes[free].iter().all(|&byte| byte == 0), "free bytes are zero")?;
        let entries = (0..count).map(|index| view.entry(index));
        ensure(entries.is_sorted_by(|a, b| a < b), "a page is in order")
    }

    /// Also checks the tags, which separators do not use.
    pub fn check_leaf(&self) -> Checked {
        self.check()?;
        let view = self.view();
        let is_found = |(index, member)| view.find(member, hash(member)) == Some(index);
        ensure(view.members(0..view.count()).enumerate().all(is_found), "tags find every member")
    }
}
