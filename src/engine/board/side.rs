//! Ranked entries and hidden ones.

/// Each period keeps the entries of hidden members apart from those that have a rank.
#[derive(Clone, Copy, PartialEq)]
pub enum Side {
    Ranked,
    Hidden,
}
