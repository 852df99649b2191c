//! How large a page is, and how full it may be.
//!
//! Unless its entries are long, the leaves of a tree all have one size, and are kept full by moving entries between neighbours.
//! Leaves that fit their contents would use a little less memory, but they pass through the
//! allocator's size classes as they drain, and leave each class full of holes. That kept 51 bytes a
//! member resident where 31 were in use.

/// The size of a tree's leaves. A lookup loads the whole leaf, and a write moves up to all of it.
pub const LEAF_BYTES: usize = 1024;
pub const MAX_ENTRIES: usize = 96;
/// Entries of over 30 bytes may take a page up to this size. Its own cost is then shared by more of
/// them, and its size follows theirs, which leaves less free room than a page of a fixed size has.
pub const LONG_BYTES: usize = 8192;
const LONG_ENTRIES: usize = 32;

/// What a page is used for.
#[derive(Clone, Copy, PartialEq)]
pub enum Role {
    Leaf,
    /// A ranking's only leaf grows larger than others, since a tree and an index have a fixed cost.
    OnlyLeaf,
    Separators,
}

impl Role {
    #[inline(always)]
    pub fn least_capacity(self) -> usize {
        if self == Self::Leaf { LEAF_BYTES } else { 0 }
    }

    /// The size up to which a page may hold [`MAX_ENTRIES`].
    #[inline(always)]
    pub fn usual_bytes(self) -> usize {
        match self {
            Self::Leaf => LEAF_BYTES,
            Self::OnlyLeaf => 2 * LEAF_BYTES,
            // A branch splits after it has taken a separator.
            Self::Separators => usize::MAX,
        }
    }

    /// Whether a page may hold `count` entries that take `size` bytes.
    #[inline(always)]
    pub fn fits(self, count: usize, size: usize) -> bool {
        if size <= self.usual_bytes() {
            count <= MAX_ENTRIES
        } else {
            count <= if size <= LONG_BYTES { LONG_ENTRIES } else { 2 }
        }
    }
}
