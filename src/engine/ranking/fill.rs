//! How full a page may be.

/// The size at which the leaves of a tree split. A lookup loads the whole leaf, and a write moves
/// up to all of it.
pub const LEAF_BYTES: usize = 1024;
/// A ranking's only leaf may be larger, since a tree and an index have a fixed cost.
pub const ONLY_LEAF_BYTES: usize = 2048;
pub const MAX_ENTRIES: usize = 96;
/// Long entries may take a page to this size, so that a leaf's own cost is shared by a few.
const LONG_BYTES: usize = 8192;
const LONG_ENTRIES: usize = 16;

/// Whether `count` entries that take `size` bytes may share a leaf that splits at `limit`.
#[inline(always)]
pub fn fits(count: usize, size: usize, limit: usize) -> bool {
    if size <= limit {
        count <= MAX_ENTRIES
    } else {
        count <= if size <= LONG_BYTES { LONG_ENTRIES } else { 2 }
    }
}
