//! Ranges of ranks.

use std::ops::Range;

/// The ranks `from..=to` as users give them: 1 is the first, and -1 is the last.
#[derive(Clone, Copy, Debug)]
pub struct Span {
    pub from: i64,
    pub to: i64,
}

impl Span {
    pub const ALL: Self = Self { from: 1, to: -1 };

    /// Whether it means the same on a board of any size.
    pub fn is_from_top(self) -> bool {
        self.from >= 0 && self.to >= 0
    }

    /// Its 0-based positions among `len` entries.
    pub fn positions(self, len: u64) -> Range<u64> {
        let rank = |rank: i64| i128::from(rank) + if rank < 0 { i128::from(len) + 1 } else { 0 };
        let clip = |position: i128| position.clamp(0, len.into()) as u64;
        let start = clip(rank(self.from) - 1);
        start..clip(rank(self.to)).max(start)
    }
}
