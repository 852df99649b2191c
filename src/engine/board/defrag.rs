//! A board's allocations, as the server's lazy freeing and its defragmenter need to see them.

use super::side::Side;
use super::state::Board;
use crate::engine::ranking::Ranking;
use crate::engine::schedule::{Kind, Period};

/// A cursor is 3 bits of kind, 29 of period index and 32 of allocation number. The index is biased
/// to make it positive, which also keeps the cursor from being 0.
const BIAS: i32 = 1 << 28;

impl Board {
    /// About how many allocations there are to free.
    pub fn allocations(&self) -> usize {
        self.bytes().div_ceil(1024).max(self.lookups_per_member())
    }

    /// Offers `relocate` the leaves and separators of the ranked entries, from `cursor` on, while it
    /// returns true. Returns the cursor to go on from, or 0 at the end. The board may be written
    /// between calls; then some allocations are missed, or offered twice.
    pub fn defragment(
        &mut self,
        cursor: u64,
        mut relocate: impl FnMut(&mut Box<[u8]>) -> bool,
    ) -> u64 {
        let kind = Kind::ALL.get((cursor >> 61) as usize).copied().unwrap_or(Kind::Total);
        let index = (cursor >> 32) as i32 & (2 * BIAS - 1);
        let mut next = Some(if kind == Kind::Total {
            Period::TOTAL
        } else {
            Period { kind, index: index - BIAS }
        });
        let mut from = cursor as u32;
        while let Some(period) = next {
            let paused = self.edit(period, Side::Ranked, |ranking: &mut Ranking| {
                (from..ranking.allocations()).find(|&number| !relocate(ranking.allocation(number)))
            });
            if let Some(number) = paused {
                return (period.kind as u64) << 61
                    | ((period.index + BIAS) as u64) << 32
                    | u64::from(number + 1);
            }
            next = self.stored_within(period.next()..).map(|[first, _]| first);
            from = 0;
        }
        self.shed_extras();
        0
    }
}
